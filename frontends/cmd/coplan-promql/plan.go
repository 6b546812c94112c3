package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/promql/explain"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/recording"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/frontends/internal/whynot"
	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/internal/suggest"
	"github.com/coplan/coplan/report/page"
)

type planFlags struct {
	input                                  workload.Flags
	search                                 *cli.Search
	goal                                   *cli.Goal
	rawRetained, ingestionState, keptState bool
	lookback                               time.Duration
	all, candidates                        bool
	memoPath, htmlPath, whyNot             string
}

func planCommand(fs *flag.FlagSet) cli.Action {
	f := &planFlags{search: cli.SearchFlags(fs, 1e-3, 30*time.Second), goal: cli.GoalFlags(fs)}
	f.input.Register(fs)
	f.input.RegisterCosts(fs)
	f.input.RegisterTargets(fs)
	fs.BoolVar(&f.rawRetained, "raw-retained", true, "raw samples are stored, and queries can scan them")
	fs.BoolVar(&f.ingestionState, "ingestion-state", true, "state can be built as data arrives")
	fs.BoolVar(&f.keptState, "kept-state", true, "state can be kept from one evaluation to the next")
	fs.Func("lookback-delta", "how long an instant selector looks back, as a `duration` (default 5m)",
		workload.PositiveDuration(&f.lookback))
	fs.BoolVar(&f.all, "all", false, "show every query, shared result and assumption in full")
	fs.BoolVar(&f.candidates, "candidates", false, "also list every candidate, with the id that --why-not takes")
	fs.StringVar(&f.memoPath, "emit-memo", "", "also write the memo to this `file`")
	fs.StringVar(&f.htmlPath, "html", "", "also write the plan as a web page to this `file`")
	fs.StringVar(&f.whyNot, "why-not", "",
		"also solve with this `candidate` forced, and say what that costs or what forbids it")
	return f.run
}

func (f *planFlags) run(ctx context.Context, env cli.Env, args []string) error {
	start := time.Now()
	opts, err := f.search.Options()
	if err != nil {
		return err
	}
	report, costs, err := f.build(ctx, args)
	if err != nil {
		return err
	}
	m := report.Catalog.Memo
	if f.memoPath != "" {
		if err := atomicfile.Write(f.memoPath, m.Write); err != nil {
			return err
		}
	}
	if written, err := report.Catalog.AsWritten(); err != nil {
		return fmt.Errorf("costing the queries as written: %w", err)
	} else if written != nil {
		report.AsWritten = written.Cost
	}
	if report.Selection, err = f.search.Select(ctx, env, start, m, opts); err != nil {
		return err
	}
	f.priceRules(ctx, start, report, recording.Options{Costs: costs, Select: opts})
	why, err := whynot.Ask(f.whyNot, report.Selection, func() (*coplan.Selection, error) {
		opts.RequireAll = []string{f.whyNot}
		return f.search.Select(ctx, env, time.Now(), m, opts) // with a deadline of its own
	})
	if err != nil {
		return err
	}
	if f.search.JSON {
		err = writePlanJSON(env.Stdout, *report, why)
	} else {
		err = whynot.WriteText(env.Stdout, report, f.candidates, why)
	}
	if err != nil || f.htmlPath == "" {
		return err
	}
	return page.WriteFile(f.htmlPath, m, report.Selection, page.Options{
		Dollars: true, AsWritten: report.AsWritten, Table: recording.Cells(report.Options),
		Notes: slices.Concat(prefixed("assumed: ", report.Assumptions()), report.Workload.Skipped()),
	})
}

// build reads the input and makes the memo.
func (f *planFlags) build(ctx context.Context, args []string) (*explain.Report, workload.Costs, error) {
	w, costs, err := loadWorkload(ctx, &f.input, args, f.memoPath, f.htmlPath)
	if err != nil {
		return nil, costs, err
	}
	if f.search.Deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.search.Deadline)
		defer cancel()
	}
	c, err := planner.Build(ctx, w, costs, planner.Options{
		NoRawData: !f.rawRetained, NoIngestion: !f.ingestionState, NoKeptState: !f.keptState, Lookback: f.lookback,
	})
	switch {
	case errors.Is(err, planner.ErrNoData):
		return nil, costs, fmt.Errorf("%w: %w", coplan.ErrInfeasible, err)
	case errors.Is(err, planner.ErrTooLarge):
		return nil, costs, cli.BadInput(err)
	case err != nil && ctx.Err() != nil:
		return nil, costs, fmt.Errorf("%w in time: %w", coplan.ErrNoPlan, err)
	case err != nil:
		return nil, costs, err
	case f.whyNot != "" && c.Ops[f.whyNot] == nil:
		return nil, costs, cli.Usagef("there is no candidate %q%s; --candidates lists them", f.whyNot,
			suggest.Hint(f.whyNot, slices.Sorted(maps.Keys(c.Ops))))
	}
	if err := f.goal.Apply(c.Memo); err != nil {
		return nil, costs, cli.BadInput(err)
	}
	c.Memo.Label = human.Count(len(w.Files), "file", "files")
	if len(w.Files) == 1 {
		c.Memo.Label = filepath.Base(w.Files[0].Path)
	}
	c.Memo.Label = human.Count(len(w.Queries), "query", "queries") + " of " + c.Memo.Label
	return &explain.Report{Workload: w, Catalog: c, PriceList: costs.PriceList, All: f.all}, costs, nil
}

// loadWorkload reads the files that args name, none of which may be an output.
func loadWorkload(ctx context.Context, input *workload.Flags, args []string, outputs ...string) (*workload.Workload, workload.Costs, error) {
	if len(args)+len(input.QueryLogs) == 0 {
		return nil, workload.Costs{}, cli.Usagef("name at least one rule file, dashboard, workload or folder")
	}
	w, costs, err := input.Load(ctx, args)
	switch {
	case ctx.Err() != nil:
		return nil, costs, ctx.Err()
	case errors.As(err, new(workload.InvalidError)) && !input.SkipInvalid:
		return nil, costs, cli.Usagef("%w\n--skip-invalid goes on without such expressions", err)
	case err != nil:
		return nil, costs, cli.BadInput(err)
	}
	return w, costs, cli.CheckOutputs(input.Paths(w), outputs...)
}

// priceRules adds what could be deployed on stock Prometheus, in the time that is
// left. That is only a remark beside the plan, so a failure is one too.
func (f *planFlags) priceRules(ctx context.Context, start time.Time, report *explain.Report, opts recording.Options) {
	if !f.rawRetained {
		return
	}
	if f.search.Deadline > 0 {
		opts.Deadline = start.Add(f.search.Deadline)
	}
	ctx, cancel := f.search.Within(ctx, start)
	defer cancel()
	w := report.Workload
	opts.EvaluationInterval = f.input.EvaluationInterval
	opts.Select.Strategy, opts.Select.Formulation = coplan.Exact, coplan.Flow
	result, err := recording.Rewrite(ctx, w, opts)
	if err = cmp.Or(ctx.Err(), err); err == nil {
		known := len(result.Notes)
		report.Options, err = result.Compare(ctx)
		w.Notes = append(w.Notes, result.Notes[known:]...)
	}
	if err != nil {
		w.Notes = append(w.Notes, fmt.Sprintf("what coplan-promql rules would save is not known: %v", err))
		return
	}
	if len(result.Original) > 0 {
		before, after := result.Predict(recording.Data{})
		report.Rules = &explain.Change{Before: before.Dollars, After: after.Dollars}
	}
}

func writePlanJSON(w io.Writer, report explain.Report, why *whynot.Answer) error {
	report.All = true
	return cli.WriteJSON(w, struct {
		*coplan.Selection
		AsWritten   float64            `json:"as_written_cost_per_second,omitempty"`
		Rules       *explain.Change    `json:"rules,omitempty"`
		Options     []recording.Choice `json:"options,omitempty"`
		Assumptions []string           `json:"assumptions,omitempty"`
		Notes       []string           `json:"notes,omitempty"`
		WhyNot      *whynot.Answer     `json:"why_not,omitempty"`
	}{report.Selection, report.AsWritten, report.Rules, report.Options, report.Assumptions(),
		report.Workload.Skipped(), why})
}

func prefixed(prefix string, lines []string) []string {
	for i := range lines {
		lines[i] = prefix + lines[i]
	}
	return lines
}
