package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
)

func TestCtrlCWhileReading(t *testing.T) {
	t.Chdir(t.TempDir())
	stalled, writer := io.Pipe()
	defer writer.Close() //nolint:errcheck // never fails
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for args, want := range map[string]string{
		"solve -": "no solver has run", "compare -": "no solver has run", "export - -o m.mps": "m.mps was not written",
	} {
		if code, output := runWith(ctx, stalled, args); code != cli.ExitNoPlan || output != "coplan: interrupted: "+want+"\n" {
			t.Errorf("%s: exit %d, %q", args, code, output)
		}
	}
}

func TestCtrlCWhileExportWritesKeepsTheOldFile(t *testing.T) {
	defer func() { modelWriters[".mps"] = mpsfile.Write }()
	for _, name := range []string{"m.mps", "m.mps.gz"} {
		ctx, cancel := context.WithCancel(t.Context())
		modelWriters[".mps"] = func(w io.Writer, p *lp.Problem) error {
			cancel()
			return mpsfile.Write(w, p)
		}
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
			t.Fatal(err)
		}
		code, output := runWith(ctx, nil, "export ../../examples/running/memo.json -o "+path)
		text, _ := os.ReadFile(path)
		files, _ := os.ReadDir(filepath.Dir(path))
		if code != cli.ExitNoPlan || !strings.HasSuffix(output, name+" was not written\n") || string(text) != "old" || len(files) != 1 {
			t.Errorf("exit %d, %q; the file has %.20q, and the folder %v", code, output, text, files)
		}
	}
}

// impatient is a back end during whose solve Ctrl-C comes.
type impatient struct{ cancel context.CancelFunc }

func (impatient) Name() string { return "impatient" }

func (s impatient) Solve(ctx context.Context, _ *lp.Problem, _ lp.Options) (*lp.Result, error) {
	s.cancel()
	return &lp.Result{Status: lp.StopStatus(ctx), Bound: -lp.Inf}, nil
}

func TestCtrlCEndsAComparison(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := comparison{flags: &solveFlags{json: true}, solvers: []lp.Solver{careless{}, impatient{cancel}, careless{}}}
	if err := c.read(ctx, strings.NewReader(smallMPS), "-", ""); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := c.run(ctx, &out); !errors.Is(err, coplan.ErrNoPlan) || err.Error() != "interrupted: the comparison ended at solver 2 of 3" {
		t.Errorf("got %v", err)
	}
	var got struct{ Solvers []answerJSON }
	if err := json.Unmarshal(out.Bytes(), &got); err != nil || len(got.Solvers) != 2 || got.Solvers[1].Status != "interrupted" {
		t.Errorf("got %v in\n%s", err, &out)
	}
}
