package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeFormat(draft string) error {
	return WriteFile(filepath.Join(draft, FormatFile), []byte("1\n"))
}

func TestFillThatFailsLeavesNothing(t *testing.T) {
	parent, failure := t.TempDir(), errors.New("no good")
	for _, root := range []string{parent, filepath.Join(parent, "a", "b")} {
		if err := Fill(root, func(draft string) error { return errors.Join(writeFormat(draft), failure) }); !errors.Is(err, failure) {
			t.Errorf("Fill(%s) = %v", root, err)
		}
		if left, err := os.ReadDir(parent); err != nil || len(left) > 0 {
			t.Errorf("Fill(%s) left %v, %v", root, left, err)
		}
	}
}

func TestFillAfterACrash(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{lockFile, "lost+found/x", draftFolder + "/x", PKIFolder + "/x", "notes"} {
		if err := WriteFile(filepath.Join(root, name), []byte("x")); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Open(root); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("Open = %v", err)
	}
	if err := Fill(root, writeFormat); err == nil || Missing(filepath.Join(root, "notes")) {
		t.Errorf("Fill over someone's file = %v", err)
	}
	if err := errors.Join(os.Remove(filepath.Join(root, "notes")), Fill(root, writeFormat)); err != nil {
		t.Fatal(err)
	}
	if !Missing(filepath.Join(root, PKIFolder)) || Missing(filepath.Join(root, "lost+found", "x")) {
		t.Error("Fill cleared the wrong entries")
	}
	if err := Fill(root, writeFormat); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("a second Fill = %v", err)
	}
	dir, err := Open(root)
	if err != nil {
		t.Fatal(err)
	}
	dir.Close()
}
