package formulation

import (
	"errors"
	"math"
	"slices"

	"github.com/coplan/coplan/lp"
)

// AddCost is for package costterms. write adds rows 10 and 11 and returns the cost, which
// is added to the objective. A second call is a mistake.
func (m *Model) AddCost(write func() lp.Expr) {
	if m.costed {
		m.LP.Fail(errors.New("the cost is added twice: call costterms.Add once for a model"))
	}
	p, before := m.LP.Problem(), m.LP.NumRows()
	alone := p.Offset == 0 && !slices.ContainsFunc(p.Cost, isNonzero)
	m.LP.AddObjective(write())
	m.costed = true
	m.rows += m.LP.NumRows() - before
	if alone {
		m.cost = append([]float64{}, m.LP.Problem().Cost...)
	}
}

func isNonzero(x float64) bool { return x != 0 }

// Costed reports whether the cost has been added.
func (m *Model) Costed() bool { return m.costed }

// BoundsCost reports whether the bound of a result with a point holds for the cost of every plan that meets
// the model's rows. The cost must be the whole objective, and the result must be in its units, as
// that of a scaled file is not. A further row must not have been added to a space that lacks dominated runs.
func (m *Model) BoundsCost(res *lp.Result) bool {
	const rounding = 1e-9
	p := m.LP.Problem()
	if m.cost == nil || p.Maximize || p.Offset != 0 || m.Space.Reduced() && p.NumRows() > m.rows {
		return false
	}
	return slices.Equal(p.Cost[:len(m.cost)], m.cost) && !slices.ContainsFunc(p.Cost[len(m.cost):], isNonzero) &&
		math.Abs(p.Objective(res.Point)-res.Objective) <= rounding*math.Abs(res.Objective)
}
