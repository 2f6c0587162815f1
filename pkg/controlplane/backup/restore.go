package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/etcd"
)

// fallbackBump is for a clock that is behind the snapshot's revision.
const fallbackBump = 1_000_000_000

// Target is a data folder to make.
type Target struct {
	DataDir string
	// ExternalEtcd leaves a snapshot file in place of an embedded etcd. If nil, it is as the hub had it.
	ExternalEtcd *bool
	Hold         restore.Hold
}

// Restored is what a restore has made.
type Restored struct {
	Manifest
	// Snapshot is the file for an external etcd, or empty. Bump is for etcdutl's --bump-revision.
	Snapshot string
	Bump     uint64
}

// Restore makes the data folder from an archive. If it fails, the folder is as it was.
func (t Target) Restore(ctx context.Context, in io.Reader) (Restored, error) {
	archive, err := newReader(in)
	if err != nil {
		return Restored{}, err
	}
	result, external := Restored{Manifest: archive.Manifest}, archive.ExternalEtcd
	if t.ExternalEtcd != nil {
		external = *t.ExternalEtcd
	}
	if external {
		result.Snapshot = filepath.Join(t.DataDir, datadir.SnapshotFile)
	}
	err = datadir.Fill(t.DataDir, func(draft string) error {
		// etcd's libraries end the process when a write fails.
		needed := archive.size() + markOverhead
		if !external {
			needed += archive.size() + etcd.RestoreOverhead
		}
		if free := datadir.Free(draft); free < needed {
			return fmt.Errorf("the disk of %s is too full: it has %s free, and this restore needs %s", t.DataDir, datadir.Size(free), datadir.Size(needed))
		}
		if err := unpack(archive, draft); err != nil {
			return err
		}
		snapshot, now := filepath.Join(draft, datadir.SnapshotFile), time.Now()
		if err := checkSnapshot(snapshot, external); err != nil {
			return err
		}
		revision, err := writeMark(ctx, snapshot, filepath.Join(draft, encryptionFile), restore.Mark(t.Hold, archive.Created, now))
		if err != nil {
			return err
		}
		if result.Bump = bumpAt(revision, now); external {
			return ctx.Err()
		}
		return errors.Join(etcd.Restore(snapshot, filepath.Join(draft, datadir.EtcdFolder), result.Bump), os.Remove(snapshot), ctx.Err())
	})
	return result, err
}

// Verify reads an archive to its end, and writes nothing.
func Verify(in io.Reader) (Manifest, error) {
	archive, err := newReader(in)
	if err != nil {
		return Manifest{}, err
	}
	return archive.Manifest, archive.extract(func(string) (io.WriteCloser, error) { return discard{io.Discard}, nil })
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }

func unpack(archive *reader, draft string) error {
	if err := os.Mkdir(filepath.Join(draft, datadir.PKIFolder), 0o700); err != nil {
		return err
	}
	if err := archive.extract(func(path string) (io.WriteCloser, error) {
		return os.OpenFile(filepath.Join(draft, path), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	}); err != nil {
		return err
	}
	if format, err := datadir.ReadFormat(draft); err != nil || format != archive.DataFormat {
		return damaged(errors.New("its format file contradicts its manifest"))
	}
	return nil
}

// bumpAt takes the revision to the time in microseconds. No etcd counts that fast, so it is past all that clients have
// seen, also of an earlier restore of the same backup, which a fixed amount would not be.
func bumpAt(revision int64, now time.Time) uint64 {
	if ahead := now.UnixMicro() - revision; ahead > 0 {
		return uint64(ahead)
	}
	return fallbackBump
}
