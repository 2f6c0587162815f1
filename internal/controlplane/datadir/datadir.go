// Package datadir guards the folder in which a server keeps its state: one
// process at a time, a known format, private modes and no half-written file.
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Format is the newest layout of a data folder that this build understands.
const Format = 1

const (
	formatFile = "format"
	lockFile   = "lock"
)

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
	lock, err := os.OpenFile(filepath.Join(root, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	}
	dir := &Dir{root: root, lock: lock}
	if err := dir.claim(); err != nil {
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

func (d *Dir) claim() error {
	err := syscall.Flock(int(d.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return fmt.Errorf("data folder %s is in use by another process", d.root)
	}
	if err != nil {
		return fmt.Errorf("cannot lock the data folder %s: %w", d.root, err)
	}

	content, err := ReadOrCreate(d.Path(formatFile), func() ([]byte, error) {
		return fmt.Appendln(nil, Format), nil
	})
	if err != nil {
		return err
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(content)))
	if err != nil || format < 1 {
		return fmt.Errorf("%s does not hold a format number", d.Path(formatFile))
	}
	if format > Format {
		return fmt.Errorf("data folder %s has format %d, which is newer than this flotilla's format %d: upgrade flotilla", d.root, format, Format)
	}
	return nil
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
