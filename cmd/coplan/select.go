package main

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/internal/textfile"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/report"
	"github.com/coplan/coplan/report/page"
)

func selectCommand(fs *flag.FlagSet) cli.Action {
	search := cli.SearchFlags(fs, lp.DefaultGap, time.Minute)
	html := fs.String("html", "", "also write the plan as a web page to this `file`")
	solution := fs.String("solution", "",
		"do not search: decode this solution `file` of the exported model, as highs or cbc wrote it")
	goal := cli.GoalFlags(fs)
	choices := choiceFlags(fs)
	return func(ctx context.Context, env cli.Env, args []string) error {
		start := time.Now()
		opts, err := search.Options()
		if err != nil {
			return err
		}
		if err := cli.CheckOutputs(append([]string{*solution, choices.from}, args...), *html); err != nil {
			return err
		}
		reading, cancel := search.Within(ctx, start)
		defer cancel()
		m, err := readMemo(reading, env, args, goal)
		if err != nil {
			return err
		}
		if err := choices.apply(reading, &opts); err != nil {
			return err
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

// readMemo reads the one memo that args name, and applies the goal's flags to it.
func readMemo(ctx context.Context, env cli.Env, args []string, goal *cli.Goal) (*memo.Memo, error) {
	if len(args) != 1 {
		return nil, cli.Usagef("expected one memo file, but got %d arguments", len(args))
	}
	path := args[0]
	return cli.Read(ctx, path, func() (m *memo.Memo, err error) {
		if path == "-" {
			m, err = memo.Read(env.Stdin)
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
	})
}

func decodeSolution(ctx context.Context, m *memo.Memo, opts coplan.Options, path string) (*coplan.Selection, error) {
	model, err := coplan.Export(ctx, m, opts)
	if err != nil {
		return nil, err
	}
	x, err := cli.Read(ctx, path, func() (lp.Point, error) { return readSolution(path, model.Problem()) })
	if err != nil {
		return nil, err
	}
	return model.Decode(ctx, x)
}

func readSolution(path string, p *lp.Problem) (lp.Point, error) {
	f, err := textfile.Open(path)
	if err != nil {
		return nil, cli.BadInput(err)
	}
	defer f.Close() //nolint:errcheck // only read
	x, err := mpsfile.ReadSolution(f, p)
	if err != nil {
		return nil, cli.Usagef("%s: %w (it must solve the export of this memo, with the same flags)", path, err)
	}
	return x, nil
}
