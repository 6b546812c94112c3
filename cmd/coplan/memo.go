package main

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/internal/jsonfile"
	"github.com/coplan/coplan/internal/textfile"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// maxPlanBytes is the size limit of a memo too.
const maxPlanBytes = 512 << 20

// memoFlags pose the problem of a memo: its goal, and the candidates that are decided or favoured.
type memoFlags struct {
	goal            *cli.Goal
	from            string
	require, forbid []string
}

func newMemoFlags(fs *flag.FlagSet) *memoFlags {
	f := &memoFlags{goal: cli.GoalFlags(fs)}
	fs.StringVar(&f.from, "from", "", "plan again from this plan `file`, as --json wrote it: its state counts as deployed")
	fs.Func("require", "the plan must run this `candidate`; may be repeated", addTo(&f.require))
	fs.Func("forbid", "the plan must not run this `candidate`; may be repeated", addTo(&f.forbid))
	return f
}

// addTo is the value of a flag that may be repeated.
func addTo(ids *[]string) func(string) error {
	return func(id string) error {
		*ids = append(*ids, id)
		return nil
	}
}

// read reads the one memo that args name, and applies the flags to it and to opts.
func (f *memoFlags) read(ctx context.Context, env cli.Env, args []string, opts *coplan.Options) (*memo.Memo, error) {
	if len(args) != 1 {
		return nil, cli.Usagef("expected one memo file, but got %d arguments", len(args))
	}
	m, err := cli.Read(ctx, args[0], func() (*memo.Memo, error) { return readMemo(args[0], env.Stdin, f.goal) })
	opts.RequireAll, opts.Forbid = f.require, f.forbid
	if err == nil && f.from != "" {
		opts.From, err = readFile(ctx, f.from, nil, readPlan)
	}
	return m, err
}

func readMemo(path string, stdin io.Reader, goal *cli.Goal) (m *memo.Memo, err error) {
	if path == "-" {
		m, err = memo.Read(stdin)
	} else {
		m, err = memo.ReadFile(path)
	}
	if err != nil {
		return nil, err
	}
	if err := goal.Apply(m); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func readPlan(r io.Reader) (*coplan.Selection, error) {
	data, err := textfile.ReadAll(r, maxPlanBytes)
	if err != nil {
		return nil, cli.BadInput(err)
	}
	s := new(coplan.Selection)
	switch err := jsonfile.Unmarshal(data, s); {
	case s.Format != "" && s.Format != plan.Format:
		return nil, cli.Usagef("the format is %q, but a plan's is %q", s.Format, plan.Format)
	case err != nil:
		return nil, cli.Usagef("%w; a plan file is what coplan select --json writes", err)
	case s.Nodes == nil || s.Outputs == nil:
		return nil, cli.Usagef("this is no plan: expected an object with nodes and outputs")
	}
	return s, cli.BadInput(s.Validate())
}
