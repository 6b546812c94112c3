package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/egraph"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/report"
)

func extractCommand(fs *flag.FlagSet) cli.Action {
	search := cli.SearchFlags(fs, lp.DefaultGap, time.Minute)
	fs.Lookup("json").Usage = "print the node of each class as JSON, and nothing else"
	var roots []string
	fs.Func("root", "extract this `class`, and not the file's roots; may be repeated", addTo(&roots))
	return func(ctx context.Context, env cli.Env, args []string) error {
		opts, err := search.Options()
		if err != nil {
			return err
		}
		ctx, cancel := search.Within(ctx, time.Now())
		defer cancel()
		g, err := readInput(ctx, env, args, egraph.Read)
		if err != nil {
			return blameEGraph(err)
		}
		if roots != nil {
			g.Roots = roots
		}
		var greedy *egraph.Extraction
		if !search.JSON {
			greedy = extractGreedily(ctx, g, opts.Threads)
		}
		erase := cli.ShowProgress(env, &opts)
		e, err := egraph.Extract(ctx, g, opts)
		erase()
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], blameEGraph(err))
		}
		s := &coplan.Selection{Status: e.Status, Cost: e.Cost, LowerBound: e.LowerBound, Search: e.Search}
		if err := search.ShowWorkers(env, s); err != nil {
			return err
		}
		if search.JSON {
			return cli.WriteJSON(env.Stdout, e)
		}
		return printExtraction(env.Stdout, g, e, greedy, report.StatusLine(s))
	}
}

func blameEGraph(err error) error {
	if errors.Is(err, egraph.ErrInvalid) {
		return cli.BadInput(err)
	}
	return err
}

// extractGreedily is for comparison only, so it gets a small share of the time, and is nil unless it finishes.
func extractGreedily(ctx context.Context, g *egraph.Graph, threads int) *egraph.Extraction {
	const greedyWork, timeShare = 2, 4
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/timeShare)
		defer cancel()
	}
	greedy, err := egraph.Extract(ctx, g, coplan.Options{Strategy: coplan.SetGreedy, Work: greedyWork, Threads: threads})
	if err != nil || greedy.Status != coplan.Feasible {
		return nil
	}
	return greedy
}

func printExtraction(w io.Writer, g *egraph.Graph, e, greedy *egraph.Extraction, status string) error {
	text := fmt.Sprintf("Chosen   %d of %s; --json lists them\nCost     %.10g\n", len(e.Choices), human.Count(len(g.Nodes), "node", "nodes"), e.Cost)
	if greedy != nil {
		text += fmt.Sprintf("Greedy   %.10g; this saves %s\n", greedy.Cost, human.Percent(greedy.Cost-e.Cost, greedy.Cost))
	}
	for _, warning := range e.Warnings {
		text += "Warning  " + human.Plain(warning) + "\n"
	}
	_, err := io.WriteString(w, text+"Status   "+status+"\n")
	return err
}
