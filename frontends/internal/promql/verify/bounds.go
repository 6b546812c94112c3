package verify

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/executor"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/summary"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/memo"
)

// sameValues reports whether the answers differ only in which of equal series they have.
func sameValues(want, got answer) bool {
	for name, w := range want.series {
		if g, both := got.series[name]; both && !w.same(g) {
			return false
		}
	}
	values := func(a answer) (all []float64) {
		for _, r := range a.series {
			all = append(all, r.f)
		}
		slices.Sort(all)
		return all
	}
	return want.err == nil && got.err == nil && slices.EqualFunc(values(want), values(got), near)
}

// form is a query as the planner spells it.
func (c *comparison) form(query int) parser.Expr {
	q := c.Workload.Queries[query]
	return canon.Form(q.Expr, q.Schedule.Step, q.Schedule.Span)
}

// checkApproximate measures an answer's error, in the kind that was promised.
func (c *comparison) checkApproximate(ctx context.Context, query int, promise memo.Error, want, got answer) {
	t := &c.tallies[query]
	t.exercised = t.exercised || len(want.series)+len(got.series) > 0
	observed := relativeError(want, got)
	if promise.Kind != workload.Relative {
		observed = c.sketchError(ctx, query, promise, got)
	}
	t.worst = max(t.worst, min(observed, 1))
	t.checked++
	if observed > promise.Bound*(1+tolerance)+tolerance {
		t.beyond++
		if t.firstBeyond == "" {
			t.firstBeyond = fmt.Sprintf("at %s, %s", want.at.UTC().Format(time.RFC3339), difference(want, got))
		}
	}
}

// relativeError is that of the worst series, and infinite if the series differ.
func relativeError(want, got answer) (worst float64) {
	for name, w := range want.series {
		switch g, ok := got.series[name]; {
		case ok && w.same(g):
		case ok && finite(w.f) && finite(g.f):
			worst = max(worst, math.Abs(g.f-w.f)/math.Abs(w.f))
		default:
			return math.Inf(1)
		}
	}
	if len(got.series) != len(want.series) {
		return math.Inf(1)
	}
	return worst
}

// sketchError is for the kinds that have a meaning only where the sketch is read.
// It measures each estimate there, and requires the rest of the query, given the
// estimates, to be exact.
func (c *comparison) sketchError(ctx context.Context, query int, promise memo.Error, got answer) (worst float64) {
	var estimates []promql.Vector
	var texts []string
	for _, n := range c.Selection.Nodes {
		op := c.Catalog.Ops[n.Candidate]
		if op.Kind != planner.Estimate || !slices.Contains(n.Queries, c.Workload.Queries[query].ID) {
			continue
		}
		estimate := c.estimates[[2]int64{int64(n.ID), got.at.UnixMilli()}]
		estimates, texts = append(estimates, estimate), append(texts, op.Expr.String())
		if op.State.Family == planner.CountMin {
			worst = max(worst, c.streamError(ctx, op, estimate, got.at))
		} else {
			worst = max(worst, c.rankError(ctx, op, answerOf(got.at, estimate, nil), promise.Bound))
		}
	}
	rest := canon.Replace(c.form(query), func(e parser.Expr) parser.Expr {
		if i := slices.Index(texts, e.String()); i >= 0 {
			return executor.Argument(i, parser.ValueTypeVector)
		}
		return nil
	})
	vector, _, err := instant(ctx, c.engine, executor.Arguments(estimates, c), rest.String(), got.at)
	if difference(answerOf(got.at, vector, err), got) != "" {
		return math.Inf(1)
	}
	return worst
}

// parameter is the quantile, or the k, that an estimated expression asks for.
func parameter(e parser.Expr) *parser.NumberLiteral {
	for child := range parser.ChildrenIter(e) {
		if n, ok := child.(*parser.NumberLiteral); ok {
			return n
		}
	}
	return &parser.NumberLiteral{Val: math.NaN()}
}

// rankError is the least of some fractions of the bound for which every
// estimate lies between the engine's quantiles that far below and above.
func (c *comparison) rankError(ctx context.Context, op *planner.Op, got answer, bound float64) float64 {
	phi := parameter(op.Expr)
	quantile := func(shift float64) answer {
		shifted := canon.Replace(op.Expr, func(e parser.Expr) parser.Expr {
			if e == phi {
				return &parser.NumberLiteral{Val: min(max(phi.Val+shift, 0), 1)}
			}
			return nil
		})
		vector, _, err := instant(ctx, c.engine, c, shifted.String(), got.at)
		return answerOf(got.at, vector, err)
	}
	for _, fraction := range []float64{0, 0.25, 0.5, 1, 2, 4} {
		low, high := quantile(-fraction*bound), quantile(fraction*bound)
		outside := func(name string) bool {
			x, l, h := got.series[name].f, low.series[name].f, high.series[name].f
			_, known := low.series[name]
			// NaN sorts first.
			return !known || !near(x, l) && !near(x, h) && (math.IsNaN(x) || math.IsNaN(h) || x < l || x > h)
		}
		if len(low.series) == len(got.series) && !slices.ContainsFunc(slices.Collect(maps.Keys(got.series)), outside) {
			return fraction * bound
		}
	}
	return math.Inf(1)
}

// streamError is, as a share of its group's whole weight, the most by which an
// estimate is off, or by which an item left out outweighs one that is in.
func (c *comparison) streamError(ctx context.Context, op *planner.Op, got promql.Vector, at time.Time) (worst float64) {
	top, ok := op.Expr.(*parser.AggregateExpr)
	if !ok {
		return math.Inf(1)
	}
	items, _, err := instant(ctx, c.engine, c, top.Expr.String(), at)
	if err != nil {
		return math.Inf(1)
	}
	group := func(s promql.Sample) string { return summary.Group(s.Metric, op.State.Grouping).String() }
	weight, members, returned, lightest := map[string]float64{}, map[string]int{}, map[string]int{}, map[string]float64{}
	for _, s := range got {
		returned[group(s)]++
		if returned[group(s)] == 1 || s.F < lightest[group(s)] {
			lightest[group(s)] = s.F
		}
	}
	for _, s := range items {
		members[group(s)]++
		if finite(s.F) {
			weight[group(s)] += s.F
		}
	}
	estimates, found := answerOf(at, got, nil), 0
	for _, s := range items {
		g := group(s)
		off := s.F - lightest[g]
		if estimate, in := estimates.series[s.Metric.String()]; in {
			found++
			off = math.Abs(estimate.f - s.F)
			if near(estimate.f, s.F) {
				continue
			} else if math.IsNaN(off) {
				return math.Inf(1)
			}
		}
		if returned[g] != min(members[g], int(parameter(top).Val)) {
			return math.Inf(1)
		} else if off > 0 {
			worst = max(worst, off/weight[g])
		}
	}
	if found != len(got) {
		return math.Inf(1)
	}
	return worst
}

// implausible is the chance below which so many misses are not taken for bad luck.
const implausible = 1e-3

func (c *comparison) judge(check Check, query int) Check {
	t, promise := &c.tallies[query], c.Selection.Queries[query].Accuracy
	check = t.verdict(check)
	if promise == nil || check.Outcome != Same {
		return check
	}
	check.Outcome, check.Observed, check.Promised, check.ErrorKind = WithinBound, t.worst, promise.Bound, promise.Kind
	if t.beyond > 0 {
		check.Detail = fmt.Sprintf("%d of %d evaluations are beyond the bound, each with a promised chance of %g; %s",
			t.beyond, t.checked, promise.FailureProbability, t.firstBeyond)
		if binomialTail(t.checked, t.beyond, promise.FailureProbability) < implausible {
			check.Outcome = Wrong
		}
	}
	return check
}

// binomialTail is the chance of at least k misses in n tries.
func binomialTail(n, k int, p float64) (tail float64) {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	for i := k; i <= n; i++ {
		tail += math.Exp(logFactorial(n) - logFactorial(i) - logFactorial(n-i) + float64(i)*math.Log(p) + float64(n-i)*math.Log1p(-p))
	}
	return tail
}
