package lp

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// Goal is one objective of [SolveLexicographic].
type Goal struct {
	Objective Linear
	Maximize  bool
	// Slack is how much of its best value the goal may give up to later ones, and
	// RelativeSlack what share of it. The larger counts.
	Slack, RelativeSlack float64
}

// SolveLexicographic optimizes the goals in order, each among the points that
// are best for those before it. The model's own objective is ignored, and the
// model stays as it was.
//
// It returns a result for each goal that it reached: the last has the answer.
// It stops at the first that is not [Optimal]. Every result after the first has
// a point, since each goal starts from the one before.
func SolveLexicographic(ctx context.Context, m *Model, solver Solver, opts Options, goals ...Goal) ([]*Result, error) {
	if m == nil || missing(solver) || len(goals) == 0 {
		return nil, errors.New("lp.SolveLexicographic needs a model, a solver and a goal")
	}
	m = m.Clone()
	for k, g := range goals {
		if !(g.Slack >= 0 && g.RelativeSlack >= 0) || !finite(g.Slack+g.RelativeSlack) {
			return nil, fmt.Errorf("goal %d: slacks %g and %g must be finite and not negative", k, g.Slack, g.RelativeSlack)
		}
		m.setObjective(g.Objective, g.Maximize) // finds a mistake before any goal is solved
	}
	session := Open(solver)
	defer session.Close()
	var results []*Result
	for k, g := range goals {
		m.setObjective(g.Objective, g.Maximize)
		res, err := Solve(ctx, m, session, opts)
		if err != nil {
			return nil, fmt.Errorf("goal %d: %w", k, err)
		}
		results = append(results, res)
		if res.Status != Optimal {
			break
		}
		name := fmt.Sprintf("goal[%d]", k)
		slack := max(g.Slack, g.RelativeSlack*math.Abs(res.Objective))
		if g.Maximize {
			m.GE(name, g.Objective, Const(res.Objective-slack))
		} else {
			m.LE(name, g.Objective, Const(res.Objective+slack))
		}
		opts.Start = res.Point
	}
	return results, nil
}
