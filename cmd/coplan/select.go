package main

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/internal/cli"
	"github.com/coplan/coplan/internal/report"
	"github.com/coplan/coplan/internal/report/page"
	"github.com/coplan/coplan/internal/textfile"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/memo"
)

func selectCommand(fs *flag.FlagSet) cli.Action {
	search := cli.SearchFlags(fs, lp.DefaultGap, time.Minute)
	html := fs.String("html", "", "also write the plan as a web page to this `file`")
	solution := fs.String("solution", "", "do not search: decode this solution `file` of the exported model, as highs or cbc wrote it")
	goal := cli.GoalFlags(fs)
	return func(ctx context.Context, env cli.Env, args []string) error {
		start := time.Now()
		opts, err := search.Options()
		if err != nil {
			return err
		}
		m, err := readMemo(env, args)
		if err != nil {
			return err
		}
		if err := goal.Apply(m); err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		var s *coplan.Selection
		if *solution != "" {
			s, err = decodeSolution(ctx, m, opts, *solution)
		} else {
			s, err = search.Select(ctx, env, start, m, opts)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if *html != "" {
			if err := page.WriteFile(*html, m, s, page.Options{}); err != nil {
				return err
			}
		}
		if search.JSON {
			return cli.WriteJSON(env.Stdout, s)
		}
		return report.Text(env.Stdout, m, s)
	}
}

func readMemo(env cli.Env, args []string) (*memo.Memo, error) {
	switch {
	case len(args) != 1:
		return nil, cli.Usagef("expected one memo file, but got %d arguments", len(args))
	case args[0] == "-":
		return memo.Read(env.Stdin)
	}
	return memo.ReadFile(args[0])
}

func decodeSolution(ctx context.Context, m *memo.Memo, opts coplan.Options, path string) (*coplan.Selection, error) {
	f, err := textfile.Open(path)
	if err != nil {
		return nil, cli.BadInput(err)
	}
	defer f.Close() //nolint:errcheck // only read
	model, err := coplan.Export(ctx, m, opts)
	if err != nil {
		return nil, err
	}
	x, err := mpsfile.ReadSolution(f, model.Problem())
	if err != nil {
		return nil, cli.Usagef("%s: %w (it must solve the export of this memo, with the same --formulation)", path, err)
	}
	return model.Decode(ctx, x)
}
