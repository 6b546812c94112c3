package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/internal/cli"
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
	addTo := func(ids *[]string) func(string) error {
		return func(id string) error {
			*ids = append(*ids, id)
			return nil
		}
	}
	fs.StringVar(&c.from, "from", "", "plan again from this plan `file`, as --json wrote it: its state counts as deployed")
	fs.Func("require", "the plan must run this `candidate`; may be repeated", addTo(&c.require))
	fs.Func("forbid", "the plan must not run this `candidate`; may be repeated", addTo(&c.forbid))
	return c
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
	err = json.Unmarshal(data, s)
	var syntax *json.SyntaxError
	var wrongType *json.UnmarshalTypeError
	switch {
	case errors.As(err, &syntax):
		return nil, cli.Usagef("%s:%s: %w; a plan file is what coplan select --json writes", path, place(data, syntax.Offset), err)
	case s.Format != "" && s.Format != plan.Format:
		return nil, cli.Usagef("%s: the format is %q, but a plan's is %q", path, s.Format, plan.Format)
	case errors.As(err, &wrongType) && wrongType.Field != "":
		return nil, cli.Usagef("%s:%s: %s: unexpected %s", path, place(data, wrongType.Offset), wrongType.Field, wrongType.Value)
	case err != nil || s.Nodes == nil || s.Outputs == nil:
		return nil, cli.Usagef("%s: this is no plan: expected an object with nodes and outputs", path)
	}
	if err := s.Validate(); err != nil {
		return nil, cli.Usagef("%s: %w", path, err)
	}
	return s, nil
}

// place is the line and column of the last of so many bytes.
func place(data []byte, read int64) string {
	before := data[:max(read-1, 0)]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("%d:%d", 1+bytes.Count(before, []byte("\n")), 1+len(bytes.Runes(line)))
}
