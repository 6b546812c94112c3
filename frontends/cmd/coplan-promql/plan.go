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

// memoFlags shape the memo, for plan and for verify's runtime.
type memoFlags struct {
	rawRetained, ingestionState, keptState bool
	lookback                               time.Duration
	goal                                   *cli.Goal
}

func (f *memoFlags) register(fs *flag.FlagSet, prefix string) {
	fs.BoolVar(&f.rawRetained, "raw-retained", true, prefix+"raw samples are stored, and queries can scan them")
	fs.BoolVar(&f.ingestionState, "ingestion-state", true, prefix+"state can be built as data arrives")
	fs.BoolVar(&f.keptState, "kept-state", true, prefix+"state can be kept from one evaluation to the next")
}

func (f *memoFlags) build(ctx context.Context, w *workload.Workload, costs workload.Costs) (*planner.Catalog, error) {
	c, err := planner.Build(ctx, w, costs, planner.Options{
		NoRawData: !f.rawRetained, NoIngestion: !f.ingestionState, NoKeptState: !f.keptState, Lookback: f.lookback,
	})
	switch {
	case errors.Is(err, planner.ErrNoData):
		return nil, fmt.Errorf("%w: %w", coplan.ErrInfeasible, err)
	case errors.Is(err, planner.ErrTooLarge):
		return nil, cli.BadInput(err)
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("%w in time: %w", coplan.ErrNoPlan, err)
	case err != nil:
		return nil, err
	}
	return c, cli.BadInput(f.goal.Apply(c.Memo))
}

type planFlags struct {
	input                      inputFlags
	memo                       memoFlags
	search                     *cli.Search
	all, candidates            bool
	memoPath, htmlPath, whyNot string
}

func planCommand(fs *flag.FlagSet) cli.Action {
	f := &planFlags{search: cli.SearchFlags(fs, 1e-3, 30*time.Second), memo: memoFlags{goal: cli.GoalFlags(fs)}}
	f.input.register(fs)
	f.input.registerCosts(fs)
	f.input.registerTargets(fs)
	f.memo.register(fs, "")
	fs.Func("lookback-delta", "how long an instant selector looks back, as a `duration` (default 5m)",
		positiveDuration(&f.memo.lookback))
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
	report, err := f.build(ctx, args)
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
	f.priceRules(ctx, start, report, opts)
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
	var notes []string
	for _, text := range report.Assumptions() {
		notes = append(notes, "assumed: "+text)
	}
	return page.WriteFile(f.htmlPath, m, report.Selection, page.Options{
		Dollars: true, AsWritten: report.AsWritten, Table: recording.Cells(report.Options),
		Notes: append(notes, report.Workload.Skipped()...),
	})
}

// build reads the input and makes the memo.
func (f *planFlags) build(ctx context.Context, args []string) (*explain.Report, error) {
	w, err := f.input.load(ctx, args, f.memoPath, f.htmlPath)
	if err != nil {
		return nil, err
	}
	ctx, cancel := f.search.Within(ctx, time.Now())
	defer cancel()
	c, err := f.memo.build(ctx, w, f.input.costs)
	if err != nil {
		return nil, err
	}
	if f.whyNot != "" && c.Ops[f.whyNot] == nil {
		return nil, cli.Usagef("there is no candidate %q%s; --candidates lists them", f.whyNot,
			suggest.Hint(f.whyNot, slices.Sorted(maps.Keys(c.Ops))))
	}
	c.Memo.Label = human.Count(len(w.Files), "file", "files")
	if len(w.Files) == 1 {
		c.Memo.Label = filepath.Base(w.Files[0].Path)
	}
	c.Memo.Label = human.Count(len(w.Queries), "query", "queries") + " of " + c.Memo.Label
	return &explain.Report{Workload: w, Catalog: c, PriceList: f.input.costs.PriceList, All: f.all}, nil
}

// priceRules adds what could be deployed on stock Prometheus, in the time that is
// left. That is only a remark beside the plan, so a failure is one too.
func (f *planFlags) priceRules(ctx context.Context, start time.Time, report *explain.Report, search coplan.Options) {
	if !f.memo.rawRetained {
		return
	}
	ctx, cancel := f.search.Within(ctx, start)
	defer cancel()
	search.Strategy, search.Formulation = coplan.Exact, coplan.Flow
	w, opts := report.Workload, recording.Options{Costs: f.input.costs, EvaluationInterval: f.input.EvaluationInterval, Select: search}
	opts.Deadline, _ = ctx.Deadline()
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
