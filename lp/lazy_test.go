package lp_test

import (
	"context"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
)

// lazyKnapsack is knapsack with its one row kept back.
func lazyKnapsack() (m *lp.Model, separate func(lp.Point)) {
	m = lp.NewModel("lazy knapsack")
	x := m.Binaries("take", 3)
	m.Maximize(lp.Sum(x[0].Times(4), x[1].Times(5), x[2].Times(6)))
	weight := lp.Sum(x[0].Times(3), x[1].Times(4), x[2].Times(5))
	return m, func(at lp.Point) {
		if at.Value(weight) > 8 {
			m.LE("weight", weight, lp.Const(8))
		}
	}
}

func TestLazySolveThatIsCutShortReturnsOnlyAGoodPoint(t *testing.T) {
	for _, start := range []lp.Point{nil, {1, 1, 0}} {
		m, separate := lazyKnapsack()
		ctx, cancel := context.WithCancel(t.Context())
		res, err := lp.SolveLazy(ctx, m, builtin.New(), lp.Options{Start: start}, func(x lp.Point) {
			separate(x)
			if m.NumRows() > 0 {
				cancel()
			}
		})
		cancel()
		if err != nil || res.Status != lp.Interrupted || res.Bound != 15 ||
			res.HasPoint() != (start != nil) || res.Objective > 9 {
			t.Errorf("from %v: got %+v, %v", start, res, err)
		}
	}
}

func TestLazySolveReportsOnlyGoodPoints(t *testing.T) {
	m, separate := lazyKnapsack()
	best := 0.0
	opts := lp.Options{Start: lp.Point{1, 1, 1}, Progress: func(now lp.Progress) { best = max(best, now.Objective) }}
	res, err := lp.SolveLazy(t.Context(), m, builtin.New(), opts, separate)
	if err != nil || res.Status != lp.Optimal || res.Objective != 10 || best != 10 {
		t.Errorf("got %+v, %v, and heard of %v; want 10", res, err, best)
	}
}

func TestLazySolveRefusesWhatItCannotProve(t *testing.T) {
	m, _ := lazyKnapsack()
	if _, err := lp.SolveLazy(t.Context(), m, builtin.New(), lp.Options{}, func(lp.Point) { m.Binary("new") }); err == nil {
		t.Error("a new variable was accepted")
	}
	m.Maximize(m.Continuous("endless", 0, lp.Inf))
	if _, err := lp.SolveLazy(t.Context(), m, builtin.New(), lp.Options{}, func(lp.Point) {}); err == nil {
		t.Error("an unbounded relaxation was accepted")
	}
}

func TestLexicographicSlackIsSpentOnTheNextGoal(t *testing.T) {
	m := lp.NewModel("goals")
	x, y := m.Continuous("x", 0, 10), m.Continuous("y", 0, 10)
	m.LE("total", x.Plus(y), lp.Const(12))
	for want, first := range map[float64]lp.Goal{
		2: {Objective: x, Maximize: true},
		3: {Objective: x, Maximize: true, Slack: 1},
		7: {Objective: x.Times(-1), Slack: 1, RelativeSlack: 0.5},
	} {
		results, err := lp.SolveLexicographic(t.Context(), m, builtin.New(), lp.Options{},
			first, lp.Goal{Objective: y, Maximize: true})
		if err != nil || len(results) != 2 || results[1].Value(y) != want || m.NumRows() != 1 {
			t.Errorf("%+v: got %v, %v; want %v", first, results, err, want)
		}
	}
}
