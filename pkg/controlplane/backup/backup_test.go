package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/etcd"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/pki"
)

const hubKey = "/custom/namespaces/karmada-system"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve holds a data folder and runs its etcd, as a hub does.
func serve(t *testing.T, root string) (client *clientv3.Client, stop func()) {
	t.Helper()
	dir := must(datadir.Open(root))
	must(pki.Keys(dir.Path(datadir.PKIFolder)).Ensure("hub", time.Now()))
	store := must(etcd.Start(t.Context(), dir.Path(datadir.EtcdFolder), dir.Path(datadir.RunFolder), 0))
	client = must(clientv3.New(clientv3.Config{Endpoints: []string{store.Endpoint()}, Logger: zap.NewNop()}))
	return client, func() { _ = client.Close(); store.Close(); dir.Close() }
}

func archiveOf(t *testing.T, root string) []byte {
	t.Helper()
	var archive bytes.Buffer
	must(Source{DataDir: root}.Write(t.Context(), &archive))
	return archive.Bytes()
}

func TestRevisionsNeverGoBack(t *testing.T) {
	// The socket of so long a path is elsewhere.
	root := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	client, stop := serve(t, root)
	lease := must(client.Grant(t.Context(), 3600))
	must(client.Put(t.Context(), hubKey, "before", clientv3.WithLease(lease.ID)))
	archive := archiveOf(t, root)
	seen := must(client.Put(t.Context(), hubKey, "after")).Header.Revision
	stop()

	// The same backup twice, the second time for an external etcd, and then a backup of the restored and stopped hub.
	for round, external := range []bool{false, true, false} {
		if round == 2 {
			archive = archiveOf(t, root)
		}
		root = t.TempDir()
		restored := must(Target{DataDir: root, Hold: restore.Removals, ExternalEtcd: &external}.Restore(t.Context(), bytes.NewReader(archive)))
		if external {
			if err := etcd.Restore(restored.Snapshot, filepath.Join(root, datadir.EtcdFolder), restored.Bump); err != nil {
				t.Fatal(err)
			}
		}
		client, stop := serve(t, root)
		if got := must(client.Get(t.Context(), hubKey)); string(got.Kvs[0].Value) != "before" || got.Header.Revision <= seen {
			t.Errorf("round %d: got %v after revision %d", round, got, seen)
		}
		if _, err := client.Get(t.Context(), hubKey, clientv3.WithRev(seen)); !errors.Is(err, rpctypes.ErrCompacted) {
			t.Errorf("round %d: a read at the old revision got %v", round, err)
		}
		mark := must(client.Get(t.Context(), "/custom/configmaps/karmada-system/flotilla-restore"))
		if mark.Count != 1 || !bytes.Contains(mark.Kvs[0].Value, []byte(`"hold":"removals"`)) {
			t.Errorf("round %d: the mark is %v", round, mark.Kvs)
		}
		seen = must(client.Put(t.Context(), "/later", "x")).Header.Revision
		stop()
	}
}

type entry struct {
	*tar.Header
	content []byte
}

func entriesOf(archive []byte) (entries []entry) {
	reader := tar.NewReader(must(gzip.NewReader(bytes.NewReader(archive))))
	for header, err := reader.Next(); err == nil; header, err = reader.Next() {
		entries = append(entries, entry{header, must(io.ReadAll(reader))})
	}
	return entries
}

// repacked changes an archive's entries, and leaves its checksums.
func repacked(archive []byte, change func([]entry) []entry) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	writer := tar.NewWriter(zipped)
	for _, e := range change(entriesOf(archive)) {
		e.Size = int64(len(e.content))
		must(0, writer.WriteHeader(e.Header))
		must(writer.Write(e.content))
	}
	must(0, errors.Join(writer.Close(), zipped.Close()))
	return out.Bytes()
}

// forged replaces a file, with the right size and checksum.
func forged(archive []byte, name string, content []byte) []byte {
	m, contents := must(Verify(bytes.NewReader(archive))), map[string]io.Reader{}
	for _, e := range entriesOf(archive) {
		contents[e.Name] = bytes.NewReader(e.content)
	}
	contents[name] = bytes.NewReader(content)
	m.Files[slices.IndexFunc(m.Files, func(f File) bool { return f.Path == name })].Size = int64(len(content))
	var out bytes.Buffer
	must(0, write(&out, m, contents))
	return out.Bytes()
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestBadArchivesLeaveNothing(t *testing.T) {
	root := t.TempDir()
	client, stop := serve(t, root)
	defer stop()
	noHub := archiveOf(t, root)
	must(client.Put(t.Context(), hubKey, "x"))
	good := archiveOf(t, root)
	if _, err := (Source{DataDir: root}).Write(t.Context(), fullDisk{}); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a backup to a full disk = %v", err)
	}

	manifest := func(old, edited string) []byte {
		return repacked(good, func(e []entry) []entry {
			e[0].content = bytes.Replace(e[0].content, []byte(old), []byte(edited), 1)
			return e
		})
	}
	flipped := bytes.Clone(good)
	flipped[len(flipped)-6] ^= 1
	for name, test := range map[string]struct {
		archive []byte
		want    string
	}{
		"empty":          {nil, "not a Flotilla backup"},
		"text":           {[]byte("apiVersion: v1\nkind: List\n"), "not a Flotilla backup"},
		"another tar":    {repacked(good, func(e []entry) []entry { return e[1:] }), "not a Flotilla backup"},
		"half":           {good[:len(good)/2], "truncated"},
		"all but a byte": {good[:len(good)-1], "truncated"},
		"no checksums":   {repacked(good, func(e []entry) []entry { return e[:len(e)-1] }), "truncated"},
		"a flipped bit":  {flipped, "corrupt"},
		"an edited key":  {repacked(good, func(e []entry) []entry { e[2].content[40]++; return e }), "do not match their checksums"},
		"one more file":  {repacked(good, func(e []entry) []entry { return append(e, e[1]) }), "does not list"},
		"a renamed file": {repacked(good, func(e []entry) []entry { e[1].Name = "../format"; return e }), `"../format" is not the file`},
		"a link": {repacked(good, func(e []entry) []entry {
			e[1].Typeflag, e[1].Linkname, e[1].content = tar.TypeSymlink, "..", nil
			return e
		}), "is not the file"},
		"a newer archive":   {manifest(`"version": 1`, `"version": 2, "files": 3`), "version 2, which is newer"},
		"newer data":        {manifest(`"dataFormat": 1`, `"dataFormat": 2`), "format 2, which is newer"},
		"a path that leads": {manifest(`"pki/ca.crt"`, `"pki/../../ca.crt"`), "no part of a data folder"},
		"an absolute path":  {manifest(`"pki/ca.crt"`, `"/pki/ca.crt"`), "no part of a data folder"},
		"a missing key":     {manifest(`"pki/ca.key"`, `"pki/other"`), "lacks pki/ca.key"},
		"a path twice":      {manifest(`"pki/ca.key"`, `"pki/ca.crt"`), "twice"},
		"an absurd size":    {manifest(`"size": `, `"size": 99999999999999`), "the limit is"},
		"a negative size":   {manifest(`"size": `, `"size": -`), "the limit is"},
		"no database":       {forged(good, datadir.SnapshotFile, bytes.Repeat([]byte("x"), 64<<10+32)), "not a sound etcd database"},
		"an empty database": {forged(good, datadir.SnapshotFile, nil), "not a sound etcd database"},
		"no encryption":     {forged(good, encryptionFile, []byte("{")), "not a valid EncryptionConfiguration"},
		"no hub":            {noHub, "the objects of 0 hubs"},
	} {
		parent := t.TempDir()
		_, err := Target{DataDir: filepath.Join(parent, "hub"), Hold: restore.Removals}.Restore(t.Context(), bytes.NewReader(test.archive))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
		if left := must(os.ReadDir(parent)); len(left) > 0 {
			t.Errorf("%s: left %v", name, left)
		}
	}
}
