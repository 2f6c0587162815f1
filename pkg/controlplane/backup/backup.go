package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/storage/storagebackend"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/etcd"
)

// Source is a hub, running or not, by the flags that it is started with.
type Source struct {
	DataDir string
	// PKIDir, if set, holds the keys in place of the data folder.
	PKIDir string
	// Etcd is an external etcd. With no servers, the data folder has one.
	Etcd storagebackend.TransportConfig
}

// AddFlags registers those flags of a hub that say where its state is.
func (s *Source) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.DataDir, "data-dir", "", "The hub's data folder. Required, unless both --pki-dir and --etcd-servers are given.")
	flags.StringVar(&s.PKIDir, "pki-dir", "", "The hub's --pki-dir, if it has one.")
	flags.StringSliceVar(&s.Etcd.ServerList, "etcd-servers", nil, "URLs of the hub's external etcd. The first that answers gives the snapshot.")
	flags.StringVar(&s.Etcd.TrustedCAFile, "etcd-cafile", "", "Certificate authority of the external etcd.")
	flags.StringVar(&s.Etcd.CertFile, "etcd-certfile", "", "Client certificate for the external etcd.")
	flags.StringVar(&s.Etcd.KeyFile, "etcd-keyfile", "", "Key of --etcd-certfile.")
}

func (s Source) external() bool { return len(s.Etcd.ServerList) > 0 }

// format checks the flags, and returns the format of the data folder.
func (s Source) format() (int, error) {
	switch {
	case !s.external() && s.Etcd.TrustedCAFile+s.Etcd.CertFile+s.Etcd.KeyFile != "":
		return 0, errors.New("--etcd-cafile, --etcd-certfile and --etcd-keyfile need --etcd-servers")
	case (s.Etcd.CertFile == "") != (s.Etcd.KeyFile == ""):
		return 0, errors.New("--etcd-certfile and --etcd-keyfile must be given together")
	case s.DataDir == "" && s.external() && s.PKIDir != "":
		return datadir.Format, nil
	case s.DataDir == "":
		return 0, errors.New("--data-dir is required")
	}
	format, err := datadir.ReadFormat(s.DataDir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%s is not the data folder of a hub", s.DataDir)
	}
	return format, err
}

// Write writes an archive of the hub to out.
func (s Source) Write(ctx context.Context, out io.Writer) (Manifest, error) {
	m := Manifest{Version: version, ExternalEtcd: s.external()}
	var err error
	if m.DataFormat, err = s.format(); err != nil {
		return m, err
	}
	if !m.ExternalEtcd {
		endpoint, stop, err := s.embedded(ctx)
		if err != nil {
			return m, err
		}
		defer stop()
		s.Etcd.ServerList = []string{endpoint}
	}
	m.Created = time.Now().UTC().Truncate(time.Second)
	snapshot, err := openSnapshot(ctx, s.Etcd)
	if err != nil {
		return m, err
	}
	defer snapshot.close()
	// Keys are read after the snapshot is taken, since a new one is there before anything is encrypted with it.
	files, err := s.files(m.DataFormat)
	if err != nil {
		return m, err
	}

	contents := map[string]io.Reader{datadir.SnapshotFile: snapshot}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		m.Files, contents[name] = append(m.Files, File{name, int64(len(files[name]))}), bytes.NewReader(files[name])
	}
	m.Files, m.Revision = append(m.Files, File{datadir.SnapshotFile, snapshot.size}), snapshot.revision
	if err := m.validate(); err != nil {
		return m, fmt.Errorf("this backup could not be restored: %w", err)
	}
	return m, write(out, m, contents)
}

// files returns all that is backed up besides etcd.
func (s Source) files(format int) (map[string][]byte, error) {
	files := map[string][]byte{datadir.FormatFile: fmt.Appendln(nil, format)}
	keys := cmp.Or(s.PKIDir, filepath.Join(s.DataDir, datadir.PKIFolder))
	for _, name := range keyFiles {
		var err error
		if files[name], err = os.ReadFile(filepath.Join(keys, path.Base(name))); err != nil {
			return nil, fmt.Errorf("cannot read the hub's keys, which are in its --pki-dir if it has one: %w", err)
		}
	}
	if s.DataDir == "" {
		return files, nil
	}
	// The rest can be made again, but keeps the administrator's kubeconfig as it was.
	for _, name := range []string{datadir.Kubeconfig, path.Join(datadir.PKIFolder, "admin.pem")} {
		if content, err := os.ReadFile(filepath.Join(s.DataDir, name)); err == nil {
			files[name] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// embedded returns the address of the running hub's etcd, or runs the etcd of a stopped hub until stop is called.
// Its file alone would lack the last writes before a crash, which are in its log.
func (s Source) embedded(ctx context.Context) (endpoint string, stop func(), err error) {
	dataDir, runDir := filepath.Join(s.DataDir, datadir.EtcdFolder), filepath.Join(s.DataDir, datadir.RunFolder)
	info, err := os.Stat(dataDir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil, fmt.Errorf("%s has no embedded etcd: give the hub's --etcd-servers and its other --etcd flags", s.DataDir)
	} else if err != nil {
		return "", nil, err
	}
	dir, err := datadir.Open(s.DataDir)
	if errors.Is(err, datadir.ErrInUse) {
		// The hub may be starting.
		if wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, dialTimeout, true, func(context.Context) (bool, error) {
			endpoint, err = etcd.EndpointIn(runDir)
			return err == nil, nil
		}) != nil {
			return "", nil, fmt.Errorf("%s is in use, but its etcd cannot be reached: %w", s.DataDir, cmp.Or(ctx.Err(), err))
		}
		return endpoint, func() {}, nil
	} else if err != nil {
		return "", nil, err
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Geteuid() {
		dir.Close()
		return "", nil, fmt.Errorf("the hub is stopped, so etcd has to be run on its files: do that as their owner, user %d", owner)
	}
	store, err := etcd.StartPlain(ctx, dir.Path(datadir.EtcdFolder), dir.Path(datadir.RunFolder))
	if err != nil {
		dir.Close()
		return "", nil, err
	}
	return store.Endpoint(), func() { store.Close(); dir.Close() }, nil
}

// Save writes an archive to a private file, which is there whole or not at all.
func (s Source) Save(ctx context.Context, file string, overwrite bool) (Manifest, error) {
	errExists := fmt.Errorf("%s exists: choose another name, or give --overwrite", file)
	if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
		return Manifest{}, fmt.Errorf("%s is not a regular file: name a file, or - for standard output", file)
	} else if err == nil && !overwrite {
		return Manifest{}, errExists
	}
	draft, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file)+".*.tmp")
	if err != nil {
		return Manifest{}, fmt.Errorf("cannot write %s: %w", file, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	m, err := s.Write(ctx, draft)
	if err = cmp.Or(err, draft.Sync(), draft.Close()); errors.Is(err, syscall.ENOSPC) {
		return m, fmt.Errorf("cannot write %s: the disk is full", file)
	} else if err != nil {
		return m, err
	}
	// A link fails if the name has been taken meanwhile. Not every file system has links, so the rename follows anyway.
	if !overwrite && errors.Is(os.Link(draft.Name(), file), fs.ErrExist) {
		return m, errExists
	}
	return m, datadir.Rename(draft.Name(), file)
}
