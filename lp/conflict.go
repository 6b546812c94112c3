package lp

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// ErrFeasible is returned by [FindConflict] for a model that has a solution.
var ErrFeasible = errors.New("the model is feasible")

// Conflict is a set of rows and bounds that cannot all hold, given the
// integrality of the variables.
type Conflict struct {
	Rows []Row
	// Names are the names of Rows.
	Names []string
	// Minimal says that the rows are feasible without any one of them, within all
	// the model's bounds. It is false if the context ended first, or the back end
	// left a solve undecided.
	Minimal bool
	// Bounds are those that the rows need to be infeasible. One stays listed if
	// the back end could not decide without it.
	Bounds []Bound
}

// Bound is one bound of a variable.
type Bound struct {
	Var   Var
	Name  string
	Upper bool
	Value float64
}

func (b Bound) String() string {
	if b.Upper {
		return fmt.Sprintf("%s <= %v", b.Name, b.Value)
	}
	return fmt.Sprintf("%s >= %v", b.Name, b.Value)
}

// FindConflict explains why m is infeasible, on any back end.
//
// It drops ever smaller blocks of rows for as long as the rest stay infeasible,
// which for k conflicting rows out of n takes about 2k log₂(n/k) solves, and
// then the bounds likewise. When ctx ends, it returns the smallest set so far.
func FindConflict(ctx context.Context, m *Model, solver Solver) (*Conflict, error) {
	if m == nil || missing(solver) {
		return nil, errors.New("lp.FindConflict needs a model and a solver")
	}
	if m.err != nil {
		return nil, m.err
	}
	p := m.Problem()
	c := &Conflict{Rows: make([]Row, m.NumRows())}
	for i := range c.Rows {
		c.Rows[i] = m.Row(i)
	}
	solveRows := func(rows []Row) (*Result, error) { return Solve(ctx, p.only(rows), solver, Options{}) }
	switch res, err := solveRows(c.Rows); {
	case err != nil:
		return nil, err
	case res.HasPoint():
		return nil, ErrFeasible
	case !refuted(res):
		return nil, fmt.Errorf("%s did not decide whether the model is feasible: %v", solver.Name(), res.Status)
	}
	var err error
	c.Rows, c.Minimal, err = shrink(ctx, c.Rows, solveRows)
	if err != nil {
		return nil, err
	}
	for _, row := range c.Rows {
		c.Names = append(c.Names, p.RowNames[row.index])
	}
	core := p.only(c.Rows)
	c.Bounds, _, err = shrink(ctx, m.boundsOf(core.Problem()), func(bounds []Bound) (*Result, error) {
		return solveWithin(ctx, core.Problem(), bounds, solver)
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// refuted reads a solve without an objective, which cannot be unbounded.
func refuted(r *Result) bool { return r.Status == Infeasible || r.Status == InfeasibleOrUnbounded }

// shrink drops items for as long as solve finds the rest infeasible. It reports
// whether each that is left was shown to be needed.
func shrink[T Row | Bound](ctx context.Context, items []T, solve func([]T) (*Result, error)) ([]T, bool, error) {
	minimal := true
	for size := len(items); size > 0; {
		size = (min(size, len(items)) + 1) / 2
		for at := 0; at < len(items); {
			if ctx.Err() != nil {
				return items, false, nil
			}
			rest := slices.Concat(items[:at], items[min(at+size, len(items)):])
			res, err := solve(rest)
			if err != nil {
				return nil, false, err
			}
			if refuted(res) {
				items = rest
				continue
			}
			at += size
			minimal = minimal && (size > 1 || res.HasPoint())
		}
		if size == 1 {
			break
		}
	}
	return items, minimal, nil
}

// only returns a model of p with no objective and just these rows, for solving only.
func (p *Problem) only(rows []Row) *Model {
	q := Problem{
		Name: p.Name, Scale: 1, Cost: make([]float64, p.NumVars()),
		Lower: p.Lower, Upper: p.Upper, Integer: p.Integer, VarNames: p.VarNames, RowStart: []int32{0},
	}
	for _, row := range rows {
		i := row.Index()
		index, value := p.Row(i)
		q.Index = append(q.Index, index...)
		q.Value = append(q.Value, value...)
		q.RowStart = append(q.RowStart, int32(len(q.Index)))
		q.RowNames = append(q.RowNames, p.RowNames[i])
		q.RowLower = append(q.RowLower, p.RowLower[i])
		q.RowUpper = append(q.RowUpper, p.RowUpper[i])
	}
	return &Model{p: q}
}

// boundsOf lists the finite bounds that can matter to core: those of the
// variables in its rows, and those with no whole number between them.
func (m *Model) boundsOf(core *Problem) []Bound {
	used := make([]bool, core.NumVars())
	for _, j := range core.Index {
		used[j] = true
	}
	whole := core.WholeBounds()
	var bounds []Bound
	for j, name := range core.VarNames {
		if !used[j] && whole.Lower[j] <= whole.Upper[j] {
			continue
		}
		if finite(core.Lower[j]) {
			bounds = append(bounds, Bound{m.Var(j), name, false, core.Lower[j]})
		}
		if finite(core.Upper[j]) {
			bounds = append(bounds, Bound{m.Var(j), name, true, core.Upper[j]})
		}
	}
	return bounds
}

// solveWithin solves core with only the given bounds, so branching may never end.
// A back end that takes no node limit is asked about the relaxation instead.
func solveWithin(ctx context.Context, core *Problem, bounds []Bound, solver Solver) (*Result, error) {
	q := *core
	q.Lower = slices.Repeat([]float64{-Inf}, q.NumVars())
	q.Upper = slices.Repeat([]float64{Inf}, q.NumVars())
	for _, b := range bounds {
		if b.Upper {
			q.Upper[b.Var.index] = b.Value
		} else {
			q.Lower[b.Var.index] = b.Value
		}
	}
	return Solve(ctx, &Model{p: q}, solver, Options{NodeLimit: wideNodes, Relax: !FeaturesOf(solver).NodeLimit})
}
