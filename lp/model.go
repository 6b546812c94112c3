package lp

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync"
)

var (
	// ErrInvalidModel is wrapped by every mistake made in building a model.
	ErrInvalidModel = errors.New("invalid model")
	// ErrCrossedBounds is an ErrInvalidModel: a lower bound above its upper bound.
	ErrCrossedBounds = fmt.Errorf("%w: crossed bounds", ErrInvalidModel)
)

// Inf is the missing bound; use -Inf for a lower one.
var Inf = math.Inf(1)

// Model is a linear or mixed-integer program under construction. Names are
// for people and need not be unique.
type Model struct {
	lineage
	p   Problem
	err error
	// slot is where each variable last went in p.Index, to merge repeated terms.
	slot []int32
	// hasZero says that a term of the open row may have come to zero.
	hasZero bool
	// notes are by variable, and end with the last that has one.
	notes []note
	// late holds the entries of AddColumn until Problem places them, under mu.
	late []lateEntry
	mu   sync.Mutex
}

// Row is a constraint of one [Model].
type Row struct {
	model uint32
	index int32
}

// Index is the row's position in its model, from 0.
func (r Row) Index() int { return int(r.index) }

// NewModel returns an empty model that minimizes 0.
func NewModel(name string) *Model {
	return &Model{lineage: newLineage(nil), p: Problem{Name: name, Scale: 1, RowStart: []int32{0}}}
}

// Err returns the first mistake made in building the model, if any.
func (m *Model) Err() error { return m.err }

// Fail records a mistake, for code that builds on a model and has no other way
// to report one. [Model.Err] and [Solve] return the first, as an [ErrInvalidModel].
func (m *Model) Fail(cause error) {
	if m.err == nil {
		m.err = fmt.Errorf("%w: %w", ErrInvalidModel, cause)
	}
}

func (m *Model) fail(kind error, what, name, cause string) {
	if m.err == nil {
		m.err = fmt.Errorf("%w: %s %q: %s", kind, what, name, cause)
	}
}

// Grow reserves room for that many more variables, rows and coefficients.
func (m *Model) Grow(vars, rows, nonzeros int) {
	p := &m.p
	p.Cost, p.Lower, p.Upper = grow(p.Cost, vars), grow(p.Lower, vars), grow(p.Upper, vars)
	p.Integer, p.VarNames, m.slot = grow(p.Integer, vars), grow(p.VarNames, vars), grow(m.slot, vars)
	p.RowLower, p.RowUpper = grow(p.RowLower, rows), grow(p.RowUpper, rows)
	p.RowStart, p.RowNames = grow(p.RowStart, rows), grow(p.RowNames, rows)
	p.Index, p.Value = grow(p.Index, nonzeros), grow(p.Value, nonzeros)
}

// grow at least doubles, where append would add a quarter and copy far more.
func grow[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]T, 0, max(len(s)+n, 2*len(s), 16)), s...)
}

// NumVars is the number of variables.
func (m *Model) NumVars() int { return m.p.NumVars() }

// NumRows is the number of rows.
func (m *Model) NumRows() int { return m.p.NumRows() }

// Problem returns the model as arrays, exactly as built. They are the model's
// own: read them only, and only until the model next changes.
func (m *Model) Problem() *Problem {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.placeLateEntries()
	p := m.p
	return &p
}

// problemFor is the problem that a solve with these options answers.
func (m *Model) problemFor(opts Options) *Problem {
	p := m.Problem()
	if opts.Relax {
		p.Integer = make([]bool, p.NumVars())
	}
	return p
}

// Continuous adds a real variable in [lower, upper].
func (m *Model) Continuous(name string, lower, upper float64) Var {
	return m.newVar(name, lower, upper, false)
}

// Integer adds a whole-number variable in [lower, upper].
func (m *Model) Integer(name string, lower, upper float64) Var {
	return m.newVar(name, lower, upper, true)
}

// Binary adds a variable that is 0 or 1.
func (m *Model) Binary(name string) Var { return m.newVar(name, 0, 1, true) }

// Binaries adds n binary variables, named name[0] to name[n-1].
func (m *Model) Binaries(name string, n int) []Var {
	vars := make([]Var, max(n, 0))
	m.Grow(len(vars), 0, 0)
	for i := range vars {
		vars[i] = m.Binary(name + "[" + strconv.Itoa(i) + "]")
	}
	return vars
}

func (m *Model) newVar(name string, lower, upper float64, integer bool) Var {
	m.checkBounds("variable", name, lower, upper)
	p := &m.p
	if len(p.Cost) == cap(p.Cost) {
		m.Grow(1, 0, 0)
	}
	p.Cost = append(p.Cost, 0)
	p.Lower = append(p.Lower, lower)
	p.Upper = append(p.Upper, upper)
	p.Integer = append(p.Integer, integer)
	p.VarNames = append(p.VarNames, name)
	m.slot = append(m.slot, -1)
	return Var{m.id, int32(len(p.Cost) - 1)}
}

func (m *Model) checkBounds(what, name string, lower, upper float64) {
	if !(lower <= upper && lower <= math.MaxFloat64 && upper >= -math.MaxFloat64) {
		m.failBounds(what, name, lower, upper)
	}
}

func (m *Model) failBounds(what, name string, lower, upper float64) {
	if lower > upper {
		m.fail(ErrCrossedBounds, what, name, fmt.Sprintf("lower bound %g is above upper bound %g", lower, upper))
	} else {
		m.fail(ErrInvalidModel, what, name, fmt.Sprintf("bounds [%g, %g] hold no number", lower, upper))
	}
}

func (m *Model) owns(v Var) bool { return m.hasVar(v) && uint(v.index) < uint(len(m.slot)) }

// usable reports whether t may stand in this model, and records why not.
func (m *Model) usable(what, name string, t Term) bool {
	if m.owns(t.Var) && finite(t.Coef) {
		return true
	}
	if m.owns(t.Var) {
		m.fail(ErrInvalidModel, what, name, fmt.Sprintf("the coefficient of %q is %g", m.p.VarNames[t.Var.index], t.Coef))
	} else {
		m.fail(ErrInvalidModel, what, name, "uses a variable of another model, or the zero Var")
	}
	return false
}

func finite(x float64) bool { return x-x == 0 }

// Bounds returns the least and greatest value that the bounds of its
// variables allow x.
func (m *Model) Bounds(x Linear) (lower, upper float64) {
	terms, constant := split(x)
	lower, upper = constant, constant
	for _, t := range terms {
		if t.Coef != 0 && m.owns(t.Var) {
			a, b := t.Coef*m.p.Lower[t.Var.index], t.Coef*m.p.Upper[t.Var.index]
			lower, upper = lower+min(a, b), upper+max(a, b)
		}
	}
	return lower, upper
}

// Minimize makes x the objective, to be made small.
func (m *Model) Minimize(x Linear) { m.setObjective(x, false) }

// Maximize makes x the objective, to be made large.
func (m *Model) Maximize(x Linear) { m.setObjective(x, true) }

func (m *Model) setObjective(x Linear, maximize bool) {
	clear(m.p.Cost)
	m.p.Offset, m.p.Maximize = 0, maximize
	m.AddObjective(x)
}

// AddObjective adds x to the objective.
func (m *Model) AddObjective(x Linear) {
	if t, ok := x.(Term); ok { // the usual case, in a loop
		m.addCost(t.Var, t.Coef)
		return
	}
	terms, constant := split(x)
	if m.p.Offset += constant; !finite(m.p.Offset) {
		m.fail(ErrInvalidModel, "objective of", m.p.Name, fmt.Sprintf("the constant is %g", m.p.Offset))
	}
	for _, t := range terms {
		m.addCost(t.Var, t.Coef)
	}
}

func (m *Model) addCost(v Var, cost float64) {
	if m.owns(v) {
		if cost += m.p.Cost[v.index]; finite(cost) {
			m.p.Cost[v.index] = cost
			return
		}
	}
	m.usable("objective of", m.p.Name, v.Times(cost))
}
