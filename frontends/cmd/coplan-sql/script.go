package main

import (
	"context"
	"flag"
	"fmt"
	"slices"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/sql/report"
	"github.com/coplan/coplan/frontends/internal/sql/script"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/internal/human"
)

func scriptCommand(fs *flag.FlagSet) cli.Action {
	f := newPlanning(fs)
	output := fs.String("o", "", "write the script to this `file`, and the plan to standard output")
	return func(ctx context.Context, env cli.Env, args []string) error {
		if f.search.JSON && *output == "" {
			return cli.Usagef("--json needs -o, since the script would go to standard output")
		}
		s, r, err := f.script(ctx, env, args, *output)
		if err != nil {
			return err
		}
		if *output == "" {
			for _, note := range r.Notes { // As comments, they do no harm where both streams go to psql.
				fmt.Fprintln(env.Stderr, "--", human.Plain(note))
			}
			return s.Write(env.Stdout)
		}
		if err := atomicfile.Write(*output, s.Write); err != nil {
			return err
		}
		if slices.ContainsFunc(r.Queries, func(q *space.Query) bool { return q.Accuracy != nil }) {
			r.Notes = append(r.Notes, "the script is exact for every query, since PostgreSQL has no sketches")
		}
		if f.search.JSON {
			return writeJSON(env.Stdout, r, nil)
		}
		return r.Write(env.Stdout)
	}
}

// script plans the batch for PostgreSQL itself.
func (p *planning) script(ctx context.Context, env cli.Env, args []string, output string) (script.Script, *report.Report, error) {
	p.options.Script = true
	if err := p.build(ctx, env, args, output); err != nil {
		return nil, nil, err
	}
	r, err := p.solve(ctx, env)
	if err != nil {
		return nil, nil, err
	}
	s, err := script.New(p.space.Queries, r.Roots)
	return s, r, err
}
