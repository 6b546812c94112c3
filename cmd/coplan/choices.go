package main

import (
	"context"
	"flag"
	"os"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/internal/jsonfile"
	"github.com/coplan/coplan/internal/textfile"
	"github.com/coplan/coplan/plan"
)

// maxPlanBytes is the size limit of a memo too.
const maxPlanBytes = 512 << 20

// choices holds the flags that decide or favour some candidates.
type choices struct {
	from            string
	require, forbid []string
}

// choiceFlags declares --from, --require and --forbid.
func choiceFlags(fs *flag.FlagSet) *choices {
	c := new(choices)
	fs.StringVar(&c.from, "from", "", "plan again from this plan `file`, as --json wrote it: its state counts as deployed")
	fs.Func("require", "the plan must run this `candidate`; may be repeated", addTo(&c.require))
	fs.Func("forbid", "the plan must not run this `candidate`; may be repeated", addTo(&c.forbid))
	return c
}

// addTo is the value of a flag that may be repeated.
func addTo(ids *[]string) func(string) error {
	return func(id string) error {
		*ids = append(*ids, id)
		return nil
	}
}

func (c *choices) apply(ctx context.Context, opts *coplan.Options) (err error) {
	opts.RequireAll, opts.Forbid = c.require, c.forbid
	if c.from != "" {
		opts.From, err = cli.Read(ctx, c.from, func() (*coplan.Selection, error) { return readPlan(c.from) })
	}
	return err
}

func readPlan(path string) (*coplan.Selection, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, cli.BadInput(err)
	}
	defer f.Close() //nolint:errcheck // only read
	data, err := textfile.ReadAll(f, maxPlanBytes)
	if err != nil {
		return nil, cli.Usagef("%s: %w", path, err)
	}
	s := new(coplan.Selection)
	switch err := jsonfile.Unmarshal(data, s); {
	case s.Format != "" && s.Format != plan.Format:
		return nil, cli.Usagef("%s: the format is %q, but a plan's is %q", path, s.Format, plan.Format)
	case err != nil:
		return nil, cli.Usagef("%s:%w; a plan file is what coplan select --json writes", path, err)
	case s.Nodes == nil || s.Outputs == nil:
		return nil, cli.Usagef("%s: this is no plan: expected an object with nodes and outputs", path)
	}
	if err := s.Validate(); err != nil {
		return nil, cli.Usagef("%s: %w", path, err)
	}
	return s, nil
}
