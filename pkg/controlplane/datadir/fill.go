package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// draftFolder exists for as long as Fill has not finished. It is inside the data folder, which may be a mount point.
const draftFolder = "restoring"

// Fill gives a missing or empty data folder the entries that write puts in draft: all of them, or none. After a crash
// no server opens the folder, and the next Fill starts afresh.
func Fill(path string, write func(draft string) error) (err error) {
	root, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if err := checkEmpty(root); err != nil {
		return err
	}
	var made []string
	for folder := root; Missing(folder); folder = filepath.Dir(folder) {
		made = append(made, folder)
	}
	defer func() {
		for _, folder := range made {
			if err != nil {
				// This fails only if someone else has put something there.
				_ = os.Remove(folder)
			}
		}
	}()
	if err := create(root); err != nil {
		return fmt.Errorf("cannot create the data folder: %w", err)
	}
	dir, err := lock(root)
	if err != nil {
		return err
	}
	defer dir.Close()
	// A server may have come and gone since the first look.
	if err := checkEmpty(root); err != nil {
		return err
	}
	if err = dir.fill(write); err != nil {
		return errors.Join(err, dir.clear(), os.Remove(dir.Path(lockFile)))
	}
	return nil
}

func (d *Dir) fill(write func(draft string) error) error {
	draft := d.Path(draftFolder)
	if err := d.clear(); err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(draft, 0o700), syncPath(d.root)); err != nil {
		return err
	}
	if err := write(draft); err != nil {
		return err
	}
	err := filepath.WalkDir(draft, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, syncPath(path))
	})
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(draft)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := Rename(filepath.Join(draft, entry.Name()), d.Path(entry.Name())); err != nil {
			return err
		}
	}
	return errors.Join(os.Remove(draft), syncPath(d.root))
}

// clear removes what an unfinished Fill has left, and the sign of it last.
func (d *Dir) clear() error {
	names, err := content(d.root)
	if err != nil {
		return err
	}
	for _, name := range names {
		if name != draftFolder {
			if err := os.RemoveAll(d.Path(name)); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(d.Path(draftFolder))
}

// checkEmpty returns nil if the folder holds nothing but what an unfinished Fill has left.
func checkEmpty(root string) error {
	names, err := content(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Only a Fill makes a draft beside a lock, and only these entries.
	unfinished := slices.Contains(names, draftFolder) && !Missing(filepath.Join(root, lockFile))
	own := []string{draftFolder, FormatFile, Kubeconfig, PKIFolder, EtcdFolder, SnapshotFile}
	for _, name := range names {
		if !unfinished || !slices.Contains(own, name) {
			return fmt.Errorf("%s is not empty (it has %q): restore into a missing or empty folder", root, name)
		}
	}
	return nil
}

// content leaves out the lock, and the folder that a new volume comes with.
func content(root string) ([]string, error) {
	entries, err := os.ReadDir(root)
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); name != lockFile && name != "lost+found" {
			names = append(names, name)
		}
	}
	return names, err
}
