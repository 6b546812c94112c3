package planner_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
)

// randomExprs draws from a small grammar, so that the expressions have much in common.
func randomExprs(seed uint64, n int) []string {
	r := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	function := pick("rate", "sum_over_time", "avg_over_time", "last_over_time", "max_over_time")
	leaf := func() string {
		selector := "x" + pick("", "", `{a="0"}`, `{a=~"0|1"}`, `{a!="2"}`, `{b="1",a="0"}`, `{c=""}`, `{c=~".+"}`, `{a=~"0"}`)
		return fmt.Sprintf(pick("%[2]s", "%s(%s[2m])", "%s(%s[2m])", "%s(%s[2m] offset 1m)", "quantile_over_time(0.5, %[2]s[2m])"), function, selector)
	}
	aggregation := func() string {
		clause := pick("", "by (a)", "by (b)", "by (b, a)", "by (c)", "by (__name__, a)", "without (a)", "without (a, c)", "without ()")
		return fmt.Sprintf("%s %s (%s)", pick("sum", "sum", "avg", "count", "min", "max", "group"), clause, leaf())
	}
	exprs := make([]string, n)
	for i := range exprs {
		exprs[i] = pick(leaf(), aggregation(), aggregation(), aggregation(),
			fmt.Sprintf("(%s) %s (-(%s) ^ 2 - (1 - 3))", aggregation(), pick("/", "-", "^", "or", "unless", "> bool"), aggregation()))
	}
	return exprs
}

// awkwardData has NaN, counter resets, gaps, series that go stale, and a label that some series lack.
func awkwardData(t *testing.T) *memstore.Store {
	r, store := rand.New(rand.NewPCG(7, 0)), memstore.New()
	for i := range 27 {
		series := labels.FromStrings("__name__", "x", "a", fmt.Sprint(i%3), "b", fmt.Sprint(i/3%3), "c", []string{"", "p", "q"}[i/9]).WithoutEmpty()
		for at, total := int64(0), 0.0; at <= 600_000; at += 15_000 {
			total += r.Float64()*10 - 2
			v := total
			switch {
			case i == 5 && at > 400_000:
				v = math.NaN()
			case i%7 == 3 && at == 540_000:
				v = math.Float64frombits(value.StaleNaN)
			case i%7 == 3 && at > 540_000, r.IntN(5) == 0:
				continue
			}
			if err := store.Add(series, at, v, nil); err != nil {
				t.Fatal(err)
			}
		}
	}
	return store
}

// Each candidate that is PromQL over other results must give what its group's
// first expression, and the query as typed, give in Prometheus's engine.
func TestRewritesKeepTheAnswer(t *testing.T) {
	engine, data := memstore.NewEngine(time.Minute), awkwardData(t)
	ask := func(store *memstore.Store, expr string) promql.Vector {
		q, err := engine.NewInstantQuery(t.Context(), store, nil, expr, time.Unix(600, 0))
		if err != nil {
			t.Fatalf("%s: %v", expr, err)
		}
		vector, err := q.Exec(t.Context()).Vector()
		if err != nil {
			t.Fatalf("%s: %v", expr, err)
		}
		return vector
	}
	same := func(what string, want, got promql.Vector) {
		if diff := cmp.Diff(byLabels(want), byLabels(got), cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-9, 1e-9)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
	checked := map[planner.Kind]int{}
	for seed := range uint64(8) {
		exprs := randomExprs(seed, 30)
		c := build(t, each("", exprs...), planner.Options{NoIngestion: true, NoKeptState: true})
		results := map[string]promql.Vector{}
		for _, g := range c.Memo.Groups {
			if expr := c.Ops[g.Candidates[0].ID].Expr; expr != nil {
				results[g.ID] = ask(data, expr.String())
			}
		}
		for i, expr := range exprs {
			same(expr, ask(data, expr), results[rootOf(c, i)])
		}
		for _, g := range c.Memo.Groups {
			for _, candidate := range g.Candidates[1:] {
				op := c.Ops[candidate.ID]
				if candidate.Shareable() {
					continue
				}
				var inputs []promql.Vector
				for _, in := range candidate.Inputs {
					inputs = append(inputs, filter(results[in.Group], op))
				}
				got := inputs[0]
				if op.Kind != planner.Filter {
					got = ask(storeOf(t, inputs), op.Template(inputName).String())
				}
				same(g.Label+" by "+candidate.Label, results[g.ID], got)
				checked[op.Kind]++
			}
		}
	}
	if checked[planner.Filter] < 50 || checked[planner.RollUp] < 50 || checked[planner.Evaluate] < 10 {
		t.Errorf("too few rewrites were checked: %v", checked)
	}
}

func inputName(i int) parser.Expr { return &parser.VectorSelector{Name: fmt.Sprint("input", i)} }

func storeOf(t *testing.T, inputs []promql.Vector) *memstore.Store {
	store := memstore.New()
	for i, vector := range inputs {
		for _, s := range vector {
			if err := store.Add(labels.NewBuilder(s.Metric).Set("__name__", inputName(i).String()).Labels(), s.T, s.F, nil); err != nil {
				t.Fatal(err)
			}
		}
	}
	return store
}

func filter(vector promql.Vector, op *planner.Op) (kept promql.Vector) {
	for _, s := range vector {
		if labels.Selector(op.Selector).Matches(s.Metric) {
			kept = append(kept, s)
		}
	}
	return kept
}

func byLabels(vector promql.Vector) map[string]float64 {
	values := map[string]float64{}
	for _, s := range vector {
		values[s.Metric.String()] = s.F
	}
	return values
}

func TestWhatIsNotRewritten(t *testing.T) {
	for _, exprs := range [][]string{
		{`stddev by (a, b) (x)`, `stddev by (a) (x)`},
		{`sum by (a, b) (x)`, `max by (a) (x)`},
		{`sum by (a, b) (x)`, `sum by (a) (x offset 1m)`},
		{`absent(x)`, `absent(x{a="1"})`},
		{`absent_over_time(x[5m])`, `absent_over_time(x{a="1"}[5m])`},
		{`x{a="1"}`, `x{a=~"1"}`},
		{`rate({__name__=~"x|y"}[5m])`, `rate({__name__=~"x|y",a="1"}[5m])`},
		{`rate(x[5m] @ 100)`, `rate(x[5m] offset -1m)`, `rate(x[5m] anchored)`, `rate(x[5m:])`, `irate(x[5m])`, `delta(x[5m])`},
		{`quantile_over_time(1.5, x[5m])`, `quantile_over_time(scalar(y), x[5m])`, `bottomk(3, stddev_over_time(x[5m]))`},
	} {
		for id, op := range build(t, each("max_error: 0.1, error_kind: any", exprs...), planner.Options{}).Ops {
			if op.Kind != planner.Scan && op.Kind != planner.Evaluate {
				t.Errorf("%q: %s is offered", exprs, id)
			}
		}
	}
}
