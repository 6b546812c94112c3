package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/promql/executor"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/verify"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

type verifyFlags struct {
	rewriteFlags
	data                                            verify.Options
	tsdb                                            string
	runtime, rawRetained, ingestionState, keptState bool
}

func verifyCommand(fs *flag.FlagSet) cli.Action {
	f := &verifyFlags{}
	f.register(fs)
	f.input.RegisterTargets(fs)
	fs.BoolVar(&f.runtime, "runtime", false,
		"run the whole plan in the reference runtime; the default where there is no rule file")
	fs.BoolVar(&f.rawRetained, "raw-retained", true, "for the runtime: raw samples are stored, and queries can scan them")
	fs.BoolVar(&f.ingestionState, "ingestion-state", true, "for the runtime: state can be built as data arrives")
	fs.BoolVar(&f.keptState, "kept-state", true, "for the runtime: state can be kept from one evaluation to the next")
	fs.StringVar(&f.tsdb, "tsdb", "", "use the newest data in this Prometheus data `folder`, read-only, in place of generated data")
	fs.Func("history", "the most data before the first evaluation, as a `duration` (default 3d; 6h for rules with no long window)", workload.PositiveDuration(&f.data.History))
	fs.IntVar(&f.data.Evaluations, "evaluations", verify.DefaultEvaluations, "how many intervals to compare")
	return f.run
}

func (f *verifyFlags) run(ctx context.Context, env cli.Env, args []string) (err error) {
	if f.data.Evaluations < 1 || f.data.Evaluations > verify.MaxEvaluations {
		return cli.Usagef("--evaluations must be from 1 to %d", verify.MaxEvaluations)
	}
	w, costs, err := loadWorkload(ctx, &f.input, args)
	if err != nil {
		return err
	}
	f.data.ScrapeInterval = f.input.ScrapeInterval
	if f.tsdb != "" {
		if f.data.TSDB, err = verify.OpenTSDB(f.tsdb); err != nil {
			return cli.BadInput(err)
		}
		defer func() { err = errors.Join(err, f.data.TSDB.Close()) }()
	}
	realize := f.rules
	if f.runtime || !f.options.Dashboards && !slices.ContainsFunc(w.Queries, (*workload.Query).IsRule) {
		realize = f.plan
	}
	report, err := realize(ctx, env, w, costs)
	if errors.Is(err, verify.ErrNoData) {
		return cli.BadInput(err)
	} else if err != nil {
		return err
	}
	if f.search.JSON {
		err = cli.WriteJSON(env.Stdout, report)
	} else {
		report.Write(env.Stdout)
	}
	if wrong := report.Count(verify.Wrong); err == nil && wrong > 0 {
		return fmt.Errorf("%d of %d answers are wrong", wrong, len(report.Checks))
	}
	return err
}

func (f *verifyFlags) rules(ctx context.Context, _ cli.Env, w *workload.Workload, costs workload.Costs) (*verify.Report, error) {
	approximate := slices.ContainsFunc(w.Queries, func(q *workload.Query) bool { return q.IsRule() && q.Accuracy != nil })
	if approximate || f.input.AssumeAligned || !f.rawRetained || !f.ingestionState || !f.keptState {
		return nil, cli.Usagef("stock Prometheus has no sketches, shared clock or state of its own; add --runtime to verify such a plan")
	}
	res, err := f.rewrite(ctx, w, costs)
	if err != nil {
		return nil, err
	}
	return verify.Rules(ctx, res, f.data)
}

func (f *verifyFlags) plan(ctx context.Context, env cli.Env, w *workload.Workload, costs workload.Costs) (*verify.Report, error) {
	if !reflect.ValueOf(f.options).IsZero() || len(f.limits) > 0 {
		return nil, cli.Usagef("the options of the rules command are for rewritten rule files, not for the runtime")
	}
	start := time.Now()
	opts, err := f.search.Options()
	if err != nil {
		return nil, err
	}
	p := verify.Plan{Workload: w, EvaluationInterval: f.input.EvaluationInterval}
	p.Catalog, err = planner.Build(ctx, w, costs,
		planner.Options{NoRawData: !f.rawRetained, NoIngestion: !f.ingestionState, NoKeptState: !f.keptState})
	switch {
	case errors.Is(err, planner.ErrNoData):
		return nil, fmt.Errorf("%w: %w", coplan.ErrInfeasible, err)
	case errors.Is(err, planner.ErrTooLarge):
		return nil, cli.BadInput(err)
	case err != nil:
		return nil, err
	}
	opts.Realizer = executor.Realizer(p.Catalog)
	if p.Selection, err = f.search.Select(ctx, env, start, p.Catalog.Memo, opts); err != nil {
		return nil, err
	}
	return verify.Runtime(ctx, p, f.data)
}
