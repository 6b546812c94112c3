package planner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/internal/human"
	_ "github.com/coplan/coplan/tests/testenv" // finds the solvers
)

// dense is data on which summaries pay.
const dense = `
data:
  x: {series: 1000, sample_interval: 10ms, type: gauge, non_negative: true, labels: {a: 5, b: 10, c: 20}}
  y: {series: 1000, sample_interval: 10ms, type: gauge, non_negative: true}
  z: {series: 1000, sample_interval: 10ms, type: gauge, non_negative: true}
  signed: {series: 1000, sample_interval: 10ms, type: gauge}
`

// each writes a workload of the expressions, all with the same settings, over dense data.
func each(settings string, exprs ...string) string {
	text := "queries:\n"
	for _, expr := range exprs {
		text += fmt.Sprintf("  - {expr: %q, %s}\n", expr, settings)
	}
	return text + dense
}

func fixedCosts(t testing.TB) workload.Costs {
	t.Helper()
	costs, err := workload.ReadCosts("testdata/costs.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return costs
}

func parse(t testing.TB, text string, opts workload.Options) *workload.Workload {
	t.Helper()
	w, err := workload.Parse("test.yaml", []byte(text), opts)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func buildFrom(t testing.TB, w *workload.Workload, opts planner.Options) *planner.Catalog {
	t.Helper()
	c, err := planner.Build(t.Context(), w, fixedCosts(t), opts)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func build(t testing.TB, text string, opts planner.Options) *planner.Catalog {
	t.Helper()
	return buildFrom(t, parse(t, text, workload.Options{}), opts)
}

func solve(t testing.TB, c *planner.Catalog, opts coplan.Options) *coplan.Selection {
	t.Helper()
	s, err := coplan.Select(t.Context(), c.Memo, opts)
	if err != nil {
		t.Fatal(err)
	}
	if s.Status != coplan.Optimal {
		t.Fatalf("the plan is %s", s.Status)
	}
	return s
}

// nodes returns the plan's nodes of one kind.
func nodes(c *planner.Catalog, s *coplan.Selection, kind planner.Kind) []coplan.Node {
	return slices.DeleteFunc(slices.Clone(s.Nodes), func(n coplan.Node) bool { return c.Ops[n.Candidate].Kind != kind })
}

// offered lists, without repeats, what describe says of the candidates of one kind.
func offered(c *planner.Catalog, kind planner.Kind, describe func(*planner.Op) string) string {
	var all []string
	for _, op := range c.Ops {
		if op.Kind == kind {
			all = append(all, describe(op))
		}
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " ")
}

func family(op *planner.Op) string    { return string(op.State.Family) }
func paneWidth(op *planner.Op) string { return human.Span(op.PaneMS) }

func rootOf(c *planner.Catalog, query int) string { return c.Memo.Queries[query].Outputs[0].Group }
