package lp

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// ErrFeasible is returned by [FindConflict] for a model that has a solution.
var ErrFeasible = errors.New("the model is feasible")

// Conflict is a set of rows that cannot all hold, given the bounds and the
// integrality of the variables. With no rows, those alone cannot hold.
type Conflict struct {
	Rows []Row
	// Names are the names of Rows.
	Names []string
	// Minimal says that the set is feasible without any one of its rows. It is
	// false if the context ended first, or the back end left a solve undecided.
	Minimal bool
}

// FindConflict explains why m is infeasible, on any back end.
//
// It drops ever smaller blocks of rows for as long as the rest stay infeasible,
// which for k conflicting rows out of n takes about 2k log₂(n/k) solves. When
// ctx ends, it returns the smallest set so far.
func FindConflict(ctx context.Context, m *Model, solver Solver) (*Conflict, error) {
	if m == nil || solver == nil {
		return nil, errors.New("lp.FindConflict needs a model and a solver")
	}
	if m.err != nil {
		return nil, m.err
	}
	rows := make([]Row, m.NumRows())
	for i := range rows {
		rows[i] = Row{int32(i)}
	}
	switch res, err := Solve(ctx, m.only(rows), solver, Options{}); {
	case err != nil:
		return nil, err
	case res.HasPoint():
		return nil, ErrFeasible
	case !refuted(res):
		return nil, fmt.Errorf("%s did not decide whether the model is feasible: %v", solver.Name(), res.Status)
	}
	c := &Conflict{Rows: rows, Minimal: true}
	for size := len(rows); size > 0; {
		size = (min(size, len(c.Rows)) + 1) / 2
		if err := c.dropBlocks(ctx, m, solver, size); err != nil {
			return nil, err
		}
		if size == 1 {
			break
		}
	}
	for _, row := range c.Rows {
		c.Names = append(c.Names, m.p.RowNames[row.index])
	}
	return c, nil
}

// refuted reads a solve without an objective, which cannot be unbounded.
func refuted(r *Result) bool { return r.Status == Infeasible || r.Status == InfeasibleOrUnbounded }

func (c *Conflict) dropBlocks(ctx context.Context, m *Model, solver Solver, size int) error {
	for at := 0; at < len(c.Rows); {
		if ctx.Err() != nil {
			c.Minimal = false
			return nil
		}
		rest := slices.Concat(c.Rows[:at], c.Rows[min(at+size, len(c.Rows)):])
		res, err := Solve(ctx, m.only(rest), solver, Options{})
		if err != nil {
			return err
		}
		if refuted(res) {
			c.Rows = rest
			continue
		}
		if at += size; size == 1 && !res.HasPoint() {
			c.Minimal = false
		}
	}
	return nil
}

// only returns m with no objective and just these rows, for solving only.
func (m *Model) only(rows []Row) *Model {
	p := Problem{
		Name: m.p.Name, Scale: 1, Cost: make([]float64, m.NumVars()),
		Lower: m.p.Lower, Upper: m.p.Upper, Integer: m.p.Integer, VarNames: m.p.VarNames, RowStart: []int32{0},
	}
	for _, row := range rows {
		i := row.Index()
		index, value := m.p.Row(i)
		p.Index, p.Value = append(p.Index, index...), append(p.Value, value...)
		p.RowStart, p.RowNames = append(p.RowStart, int32(len(p.Index))), append(p.RowNames, m.p.RowNames[i])
		p.RowLower, p.RowUpper = append(p.RowLower, m.p.RowLower[i]), append(p.RowUpper, m.p.RowUpper[i])
	}
	return &Model{p: p}
}
