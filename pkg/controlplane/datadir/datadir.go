package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Format is the newest layout of a data folder that this build understands.
const Format = 1

// The entries of a data folder.
const (
	FormatFile = "format"
	Kubeconfig = "admin.kubeconfig"
	PKIFolder  = "pki"
	EtcdFolder = "etcd"
	RunFolder  = "run"
	// SnapshotFile is what a restore leaves for an external etcd.
	SnapshotFile = "etcd-snapshot.db"

	lockFile = "lock"
)

// ErrInUse says that a server holds the folder.
var ErrInUse = errors.New("is in use by another process")

// Dir is a data folder that this process holds until Close, or until it ends.
type Dir struct {
	root string
	lock *os.File
}

// Open creates the folder if needed, locks it and checks its format.
func Open(path string) (*Dir, error) {
	root, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := create(root); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}
	dir, err := lock(root)
	if err != nil {
		return nil, err
	}
	if err := dir.check(); err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

// create leaves the mode of a folder with content alone: others may rely on it.
func create(root string) error {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(root)
	if err != nil || len(entries) > 0 {
		return err
	}
	// A mounted volume may belong to another user. What goes into it is private anyway.
	if err := os.Chmod(root, 0o700); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func lock(root string) (*Dir, error) {
	file, err := os.OpenFile(filepath.Join(root, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	}
	dir := &Dir{root: root, lock: file}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return dir, nil
	}
	dir.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fmt.Errorf("data folder %s %w", root, ErrInUse)
	}
	return nil, fmt.Errorf("cannot lock the data folder %s: %w", root, err)
}

func (d *Dir) check() error {
	if !Missing(d.Path(draftFolder)) {
		return fmt.Errorf("a restore into %s was cut short: run it again", d.root)
	}
	if Missing(d.Path(FormatFile)) {
		return WriteFile(d.Path(FormatFile), fmt.Appendln(nil, Format))
	}
	_, err := ReadFormat(d.root)
	return err
}

// ReadFormat returns the format of a data folder, if it is one that this build understands.
func ReadFormat(root string) (int, error) {
	path := filepath.Join(root, FormatFile)
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(content)))
	if err != nil || format < 1 {
		return 0, fmt.Errorf("%s does not hold a format number", path)
	}
	if format > Format {
		return 0, fmt.Errorf("data folder %s has format %d, which is newer than this flotilla's format %d: upgrade flotilla", root, format, Format)
	}
	return format, nil
}

// Path returns the absolute path of an entry of the folder.
func (d *Dir) Path(elements ...string) string {
	return filepath.Join(d.root, filepath.Join(elements...))
}

// Close releases the folder.
func (d *Dir) Close() {
	// Nothing was written to the lock, so nothing can be lost.
	_ = d.lock.Close()
}

// Free returns how many more bytes an unprivileged process can write to the file system of path.
func Free(path string) int64 {
	var disk syscall.Statfs_t
	if syscall.Statfs(path, &disk) != nil || disk.Blocks == 0 {
		// Some network file systems do not tell. A write that fails there reports its own error.
		return math.MaxInt64 / 2
	}
	return int64(disk.Bavail * uint64(disk.Bsize))
}

// Size returns a number of bytes for a person to read.
func Size(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}
