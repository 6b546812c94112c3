package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/coplan/coplan/cmd/cli"
)

func runWith(ctx context.Context, stdin io.Reader, args string) (code int, output string) {
	var out strings.Builder
	code = cli.Run(ctx, cli.Env{Stdin: stdin, Stdout: &out, Stderr: &out}, "coplan", commands, strings.Fields(args))
	return code, out.String()
}

func TestAStalledInputHeedsTheDeadlineAndCtrlC(t *testing.T) {
	stalled, writer := io.Pipe()
	defer writer.Close() //nolint:errcheck // never fails
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for args, ctx := range map[string]context.Context{
		"select - --deadline 10ms": t.Context(),
		"select - --deadline 0":    interrupted,
	} {
		code, output := runWith(ctx, stalled, args)
		if code != cli.ExitNoPlan || !strings.Contains(output, "still reading standard input") {
			t.Errorf("%s: exit %d, %q", args, code, output)
		}
	}
}

func TestOutputsAreCheckedFirst(t *testing.T) {
	t.Chdir(t.TempDir())
	const input = "not even a memo"
	if err := errors.Join(os.WriteFile("m.json", []byte(input), 0o600), os.Link("m.json", "m.mps")); err != nil {
		t.Fatal(err)
	}
	stdin, err := os.Open("m.json")
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close() //nolint:errcheck // only read
	defer func(old *os.File) { os.Stdin = old }(os.Stdin)
	os.Stdin = stdin
	for args, says := range map[string]string{
		"select m.json --html ./m.json":                     "is an input",
		"select - --html m.json":                            "is an input",
		"select other.json --solution m.json --html m.json": "is an input",
		"export m.json -o m.mps":                            "is an input",
		"export m.json -o missing/m.mps":                    "writing missing/m.mps",
		"select m.json --html .":                            "is a folder",
		"select m.json --html fine.html":                    "expected an object",
	} {
		code, output := runWith(t.Context(), stdin, args)
		if code != cli.ExitBadInput || !strings.Contains(output, says) {
			t.Errorf("%s: exit %d, %q; want %q", args, code, output, says)
		}
	}
	if cli.CheckFolder("new/rules") != nil || cli.CheckFolder("m.json/rules") == nil {
		t.Error("a new folder is refused, or one under a file is not")
	}
	left, _ := os.ReadDir(".")
	if kept, _ := os.ReadFile("m.json"); string(kept) != input || len(left) != 2 {
		t.Errorf("the input holds %q, and the folder %v", kept, left)
	}
	if err := cli.CheckOutputs(nil, "new.html", "./new.html"); err == nil {
		t.Error("two outputs may be one file")
	}
}

func TestVersion(t *testing.T) {
	for _, args := range []string{"version", "--version"} {
		code, output := runWith(t.Context(), nil, args)
		if code != 0 || !strings.HasPrefix(output, "coplan ") || !strings.Contains(output, "(go") {
			t.Errorf("%s: exit %d, %q", args, code, output)
		}
	}
}
