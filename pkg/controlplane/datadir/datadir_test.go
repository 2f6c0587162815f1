package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if got := info.Mode().Perm(); got != want {
		t.Errorf("%s has mode %o, want %o", path, got, want)
	}
}

func TestOneHolderAtATime(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a", "b")
	first, err := Open(root)
	must(t, err)
	if _, err := Open(root); err == nil || !strings.Contains(err.Error(), "in use by another process") {
		t.Errorf("second Open: %v, want a refusal", err)
	}
	first.Close()
	second, err := Open(root)
	must(t, err)
	second.Close()
}

func TestUnknownFormatIsRefusedAndKept(t *testing.T) {
	for content, want := range map[string]string{"2\n": "upgrade flotilla", "0": "format number", "": "format number", "one": "format number"} {
		root := t.TempDir()
		file := filepath.Join(root, FormatFile)
		must(t, os.WriteFile(file, []byte(content), 0o600))
		if _, err := Open(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("format %q: %v, want an error with %q", content, err, want)
		}
		if after, _ := os.ReadFile(file); string(after) != content {
			t.Errorf("format %q became %q", content, after)
		}
	}
}

func TestOnlyAnEmptyFolderIsMadePrivate(t *testing.T) {
	empty, shared := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(shared, "notes"), nil, 0o600))
	for root, want := range map[string]fs.FileMode{empty: 0o700, shared: 0o755} {
		must(t, os.Chmod(root, 0o755))
		dir, err := Open(root)
		must(t, err)
		dir.Close()
		wantMode(t, root, want)
	}
}

func TestWriteFileIgnoresWhatACrashLeft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys", "key")
	must(t, WriteFile(path, []byte("old")))
	must(t, os.WriteFile(path+".tmp", []byte("half of something long"), 0o600))
	must(t, WriteFile(path, []byte("new")))

	if got, _ := os.ReadFile(path); string(got) != "new" {
		t.Errorf("content is %q, want new", got)
	}
	if !Missing(path + ".tmp") {
		t.Error("the temporary file is still there")
	}
	wantMode(t, path, 0o600)
	wantMode(t, filepath.Dir(path), 0o700)
}

func TestReadOrCreateGeneratesOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	failure := errors.New("no entropy")
	if _, err := ReadOrCreate(path, func() ([]byte, error) { return nil, failure }); !errors.Is(err, failure) || !Missing(path) {
		t.Fatalf("a failed generation gave %v; missing: %t", err, Missing(path))
	}
	for _, offer := range []string{"first", "second"} {
		got, err := ReadOrCreate(path, func() ([]byte, error) { return []byte(offer), nil })
		if err != nil || string(got) != "first" {
			t.Errorf("offered %s: got %q, %v, want first", offer, got, err)
		}
	}
}
