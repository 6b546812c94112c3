package main

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/report"
	"github.com/coplan/coplan/report/page"
)

func tradeoffCommand(fs *flag.FlagSet) cli.Action {
	search := cli.SearchFlags(fs, lp.DefaultGap, time.Minute)
	fs.Lookup("json").Usage = "print the amounts and their plans as JSON, and nothing else"
	html := fs.String("html", "", "also plot the trade-off as a web page in this `file`")
	var amounts []float64
	fs.Func("amounts", "the `amounts` to try between the least and no limit, as in 1GiB,2GiB; by default, some evenly spread", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			amount, err := cli.ParseAmount(strings.TrimSpace(text))
			if err != nil {
				return err
			}
			amounts = append(amounts, amount)
		}
		return nil
	})
	input := newMemoFlags(fs)
	return func(ctx context.Context, env cli.Env, args []string) error {
		if len(args) != 2 {
			return cli.Usagef("expected a memo file and a resource, such as memory_bytes, but got %d arguments", len(args))
		}
		opts, err := search.Options()
		if err != nil {
			return err
		}
		if err := cli.CheckOutputs([]string{args[0], input.from}, *html); err != nil {
			return err
		}
		ctx, cancel := search.Within(ctx, time.Now())
		defer cancel()
		m, err := input.read(ctx, env, args[:1], &opts)
		if err != nil {
			return err
		}
		erase := cli.ShowProgress(env, &opts)
		curve, err := coplan.Tradeoff(ctx, m, args[1], amounts, opts)
		erase()
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if *html != "" {
			if err := page.WriteCurveFile(*html, m, curve); err != nil {
				return err
			}
		}
		if search.JSON {
			return cli.WriteJSON(env.Stdout, curve)
		}
		return report.CurveText(env.Stdout, curve)
	}
}
