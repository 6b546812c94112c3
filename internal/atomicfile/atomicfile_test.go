package atomicfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/coplan/coplan/internal/atomicfile"
)

func text(s string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, failed := io.WriteString(w, s)
		return errors.Join(failed, err)
	}
}

func holds(t *testing.T, path, want string, files int) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Errorf("the file holds %.20q, %v; want %q", got, err, want)
	}
	if all, err := os.ReadDir(filepath.Dir(path)); err != nil || len(all) != files {
		t.Errorf("the folder holds %v, %v", all, err)
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan")
	if err := atomicfile.Write(path, text("old", nil)); err != nil {
		t.Fatal(err)
	}
	if err := atomicfile.Write(path, text(strings.Repeat("new", 1<<16), io.ErrNoProgress)); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("got %v", err)
	}
	holds(t, path, "old", 1)
}

func TestLinkAndPermissionsSurvive(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "plan"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Symlink(path, link)); err != nil {
		t.Skipf("no symbolic links here: %v", err)
	}
	if err := atomicfile.Write(link, text("new", nil)); err != nil {
		t.Fatal(err)
	}
	holds(t, path, "new", 2)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestErrorNamesTheFileAskedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "plan")
	err := atomicfile.Write(path, text("new", nil))
	if !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), "writing "+path+": ") || strings.Contains(err.Error(), "partial") {
		t.Errorf("got %v", err)
	}
}

func TestDanglingLinksAreWrittenThrough(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(os.Symlink("second", in("first")), os.Symlink("plan", in("second")), os.Symlink("loop", in("loop"))); err != nil {
		t.Skipf("no symbolic links here: %v", err)
	}
	if err := atomicfile.Write(in("first"), text("new", nil)); err != nil {
		t.Fatal(err)
	}
	if err := atomicfile.Write(in("loop"), text("new", nil)); err == nil {
		t.Error("a link to itself was replaced")
	}
	holds(t, in("plan"), "new", 4)
}

func TestWriteWithinNeverWidensPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no such permissions here")
	}
	path := filepath.Join(t.TempDir(), "rules")
	for _, c := range [][2]fs.FileMode{{0o666, 0o666}, {0o640, 0o640}, {0o644, 0o640}} {
		if err := atomicfile.WriteWithin(path, c[0], text("new", nil)); err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(path); err != nil || info.Mode() != c[1] {
			t.Errorf("within %v: want %v, got %v, %v", c[0], c[1], info, err)
		}
	}
}
