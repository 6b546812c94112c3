package decode_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/memo"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// threeReports is a model whose best plan has three views.
func threeReports(t *testing.T) *formulation.Model {
	t.Helper()
	workload, err := memo.ReadFile("../examples/limits/memo.json")
	must(t, err)
	space, err := contexts.Build(t.Context(), workload, contexts.Options{})
	must(t, err)
	m, err := formulation.Build(t.Context(), space, formulation.Options{Names: true})
	must(t, err)
	must(t, costterms.Add(t.Context(), m))
	return m
}

func solve(t *testing.T, m *lp.Model) *lp.Result {
	t.Helper()
	res, err := lp.Solve(t.Context(), m, builtin.New(), lp.Options{})
	must(t, err)
	return res
}

// The row is written by name, as one would without Go.
func TestARowAddedToAnMPSFileHoldsInThePlan(t *testing.T) {
	m := threeReports(t)
	for _, view := range []string{"sales-view", "stock-view", "visits-view"} {
		m.Runs(view)
	}
	var file bytes.Buffer
	must(t, mpsfile.Write(&file, m.LP.Problem().Scaled(nil)))
	read, err := mpsfile.Read(&file)
	must(t, err)

	elsewhere := read.Model()
	var views lp.Expr
	for _, name := range []string{"x(sales_view)", "x(stock_view)", "x(visits_view)"} {
		views = views.Plus(elsewhere.Var(slices.Index(read.VarNames, name)))
	}
	elsewhere.LE("one_view", views, lp.Const(1))
	p, err := decode.Plan(m, solve(t, elsewhere).Point)
	must(t, err)

	var got []string
	for _, node := range p.Plan().Nodes {
		got = append(got, node.Candidate)
	}
	if want := []string{"sales-view", "scan-stock", "scan-visits"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPlanRefusesWhatIsNoSolution(t *testing.T) {
	m := threeReports(t)
	solution := solve(t, m.LP).Point
	best, err := decode.Plan(m, solution)
	must(t, err)
	decode.Exclude(m, best.Graph, m.Space.IDs())
	for name, c := range map[string]struct {
		point lp.Point
		want  string
	}{
		"none":            {nil, "there is no point"},
		"too short":       {solution[1:], "does not solve the model"},
		"all zero":        {make(lp.Point, len(solution)), "does not solve the model"},
		"of fewer rows":   {solution, "excluded"},
		"with no numbers": {m.LP.NewPoint(), "does not solve the model"},
	} {
		_, err := decode.Plan(m, c.point)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
