package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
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
	input := newMemoFlags(fs)
	return func(ctx context.Context, env cli.Env, args []string) error {
		start := time.Now()
		opts, err := search.Options()
		if err != nil {
			return err
		}
		if err := cli.CheckOutputs(append([]string{*solution, input.from}, args...), *html); err != nil {
			return err
		}
		reading, cancel := search.Within(ctx, start)
		defer cancel()
		m, err := input.read(reading, env, args, &opts)
		if err != nil {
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

func decodeSolution(ctx context.Context, m *memo.Memo, opts coplan.Options, path string) (*coplan.Selection, error) {
	model, err := coplan.Export(ctx, m, opts)
	if err != nil {
		return nil, err
	}
	x, err := readFile(ctx, path, nil, func(r io.Reader) (lp.Point, error) {
		x, err := mpsfile.ReadSolution(r, model.Problem())
		if err != nil {
			return nil, cli.Usagef("%w (it must solve the export of this memo, with the same flags)", err)
		}
		return x, nil
	})
	if err != nil {
		return nil, err
	}
	return model.Decode(ctx, x)
}
