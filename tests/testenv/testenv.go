// Package testenv finds the solvers and programs that tests need.
//
// Importing it puts the repository's .tools/*/bin first on PATH, for the test
// and its child processes; libraries are found beside their programs. A test
// that lacks a tool is skipped, or fails if COPLAN_REQUIRE_TOOLS=1.
package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/backends"
)

func init() {
	if dirs := toolDirs(); len(dirs) > 0 {
		path := strings.Join(append(dirs, os.Getenv("PATH")), string(os.PathListSeparator))
		if err := os.Setenv("PATH", path); err != nil {
			panic(err)
		}
	}
}

// toolDirs returns the bin folders under .tools at the repository's root.
func toolDirs() []string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "tests", "testenv")); err != nil {
			continue
		}
		envs, _ := os.ReadDir(filepath.Join(dir, ".tools")) // none until a script installs something
		var dirs []string
		for _, env := range envs {
			dirs = append(dirs, filepath.Join(dir, ".tools", env.Name(), "bin"))
		}
		return dirs
	}
	return nil
}

// Solver returns the back end of that name; "" is the default one.
func Solver(t testing.TB, name string) lp.Solver {
	t.Helper()
	solver, err := backends.ByName(name)
	if errors.Is(err, lp.ErrUnavailable) {
		missing(t, name, err)
	} else if err != nil {
		t.Fatal(err)
	}
	return solver
}

// Program returns the path of a program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, name, err)
	}
	return path
}

func missing(t testing.TB, name string, cause error) {
	t.Helper()
	if os.Getenv("COPLAN_REQUIRE_TOOLS") == "1" {
		t.Fatalf("%s is required (COPLAN_REQUIRE_TOOLS=1): %v", name, cause)
	}
	t.Skipf("%s is not installed: %v", name, cause)
}
