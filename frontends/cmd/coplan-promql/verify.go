package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/promql/executor"
	"github.com/coplan/coplan/frontends/internal/promql/verify"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

type verifyFlags struct {
	rewriteFlags
	memo    memoFlags
	data    verify.Options
	tsdb    string
	runtime bool
}

func verifyCommand(fs *flag.FlagSet) cli.Action {
	f := &verifyFlags{}
	f.register(fs)
	f.input.registerTargets(fs)
	fs.BoolVar(&f.runtime, "runtime", false,
		"run the whole plan in the reference runtime; the default where there is no rule file")
	f.memo.register(fs, "for the runtime: ")
	// Of the goal's flags, only this one bears on a plan's answers.
	goal := flag.NewFlagSet("", flag.ContinueOnError)
	f.memo.goal = cli.GoalFlags(goal)
	budget := goal.Lookup("error-budget")
	fs.Var(budget.Value, budget.Name, "for the runtime: "+budget.Usage)
	fs.StringVar(&f.tsdb, "tsdb", "", "use the newest data in this Prometheus data `folder`, read-only, in place of generated data")
	fs.Func("history", "the most data before the first evaluation, as a `duration` (default 3d; 6h for rules with no long window)", positiveDuration(&f.data.History))
	fs.IntVar(&f.data.Evaluations, "evaluations", verify.DefaultEvaluations, "how many intervals to compare")
	return f.run
}

func (f *verifyFlags) run(ctx context.Context, env cli.Env, args []string) (err error) {
	if f.data.Evaluations < 1 || f.data.Evaluations > verify.MaxEvaluations {
		return cli.Usagef("--evaluations must be from 1 to %d", verify.MaxEvaluations)
	}
	w, err := f.input.load(ctx, args)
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
	report, err := realize(ctx, env, w)
	if errors.Is(err, verify.ErrNoData) {
		return cli.BadInput(err)
	} else if err != nil {
		return err
	}
	err = show(env, f.search, report)
	if wrong := report.Count(verify.Wrong); err == nil && wrong > 0 {
		return fmt.Errorf("%d of %d answers are wrong", wrong, len(report.Checks))
	}
	return err
}

func (f *verifyFlags) rules(ctx context.Context, _ cli.Env, w *workload.Workload) (*verify.Report, error) {
	approximate := slices.ContainsFunc(w.Queries, func(q *workload.Query) bool { return q.IsRule() && q.Accuracy != nil })
	if approximate || f.memo.goal.ErrorBudget != "" || f.input.AssumeAligned || !f.memo.rawRetained || !f.memo.ingestionState || !f.memo.keptState {
		return nil, cli.Usagef("stock Prometheus has no sketches, shared clock or state of its own; add --runtime to verify such a plan")
	}
	res, err := f.rewrite(ctx, w)
	if err != nil {
		return nil, err
	}
	return verify.Rules(ctx, res, f.data)
}

func (f *verifyFlags) plan(ctx context.Context, env cli.Env, w *workload.Workload) (*verify.Report, error) {
	if !reflect.ValueOf(f.options).IsZero() || len(f.limits) > 0 {
		return nil, cli.Usagef("the options of the rules command are for rewritten rule files, not for the runtime")
	}
	start := time.Now()
	opts, err := f.search.Options()
	if err != nil {
		return nil, err
	}
	p := verify.Plan{Workload: w}
	if p.Catalog, err = f.memo.build(ctx, w, f.input.costs); err != nil {
		return nil, err
	}
	opts.Realizer = executor.Realizer(p.Catalog)
	if p.Selection, err = f.search.Select(ctx, env, start, p.Catalog.Memo, opts); err != nil {
		return nil, err
	}
	return verify.Runtime(ctx, p, f.data)
}
