package tests_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/coplan/coplan/tests/testenv"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// runAsImporter runs a program in a module of its own, outside the checkout, and returns what it prints.
func runAsImporter(t *testing.T, program string) string {
	t.Helper()
	const goMod = `module example.com/importer
go 1.24.0
require github.com/coplan/coplan v0.0.0
replace github.com/coplan/coplan => %q
`
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	files := map[string]string{"go.mod": fmt.Sprintf(goMod, checkout), "go.sum": readText(t, "../go.sum"), "main.go": program}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var stderr strings.Builder
	run := exec.CommandContext(t.Context(), "go", "run", "-mod=mod", ".")
	run.Dir, run.Stderr = dir, &stderr
	out, err := run.Output()
	if err != nil {
		t.Fatalf("%v:\n%s", err, &stderr)
	}
	return string(out)
}

func TestTheReadmeExampleRuns(t *testing.T) {
	t.Parallel()
	pattern := regexp.MustCompile("(?s)```go\n(package main.*?// Output: (.*?\n).*?)```")
	example := pattern.FindStringSubmatch(readText(t, "../README.md"))
	if example == nil {
		t.Fatal("README.md has no example")
	}
	if got := runAsImporter(t, example[1]); got != example[2] {
		t.Errorf("got %q, want %q", got, example[2])
	}
}

func TestAnImporterAddsRowsAndSolvesOnTwoBackEnds(t *testing.T) {
	t.Parallel()
	// Without its rows the plan would cost 70, with views in both databases.
	const want = ": optimal at 210, bound 210: [orders_scan refunds_scan visits_view clicks_scan]\n"
	got := runAsImporter(t, readText(t, "../examples/ownrow/main.go"))
	if !strings.HasPrefix(got, "start: 240: [orders_view refunds_view visits_scan clicks_scan]\n") {
		t.Errorf("got:\n%s", got)
	}
	for _, solver := range []string{"builtin", "highs"} {
		t.Run(solver, func(t *testing.T) {
			testenv.Solver(t, solver)
			if !strings.Contains(got, solver+want) {
				t.Errorf("got:\n%s", got)
			}
		})
	}
}
