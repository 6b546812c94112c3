package formulation

import (
	"math"

	"github.com/coplan/coplan/lp"
)

// These wrap lp's helpers: a lone condition stands for itself, which in most
// models saves more than half of the variables.

func unset(v lp.Var) bool { return v == lp.Var{} }

// or is 1 exactly when any of the conditions holds.
func (m *Model) or(name string, conditions []lp.Var) lp.Var {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return m.LP.Or(name, lp.Each(conditions)...)
}

// anyOf is at least each of the conditions.
func (m *Model) anyOf(name string, conditions []lp.Var) lp.Var {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return m.LP.Epigraph(name, lp.Each(conditions)...)
}

// sum is 1 exactly when one of the conditions holds, of which at most one does.
func (m *Model) sum(name string, conditions []lp.Var) lp.Var {
	if len(conditions) == 1 {
		return conditions[0]
	}
	total := m.LP.Continuous(name, 0, 1)
	m.LP.EQ(name, total, lp.SumOf(conditions))
	return total
}

// thresholds is the staircase of the greatest level that is demanded.
func (m *Model) thresholds(name string, demands []lp.Demand) lp.Thresholds {
	if len(demands) == 1 {
		if when, ok := demands[0].When.(lp.Var); ok {
			return lp.Thresholds{{Level: demands[0].Level, Reached: when}}
		}
	}
	return m.LP.ThresholdOr(name, demands...)
}

// greatest is at least the greatest level that is demanded, or 0.
func (m *Model) greatest(name string, demands []lp.Demand) lp.Expr {
	return m.thresholds(name, demands).Cost(func(level float64) float64 { return level })
}

// duration is an expression that is at least some time in ms, and its upper bound.
type duration struct {
	ms   lp.Expr
	most float64
}

// while is a duration while a condition holds, and at most 0 otherwise. on is 1 whenever the
// condition holds or the duration is not 0. The big-M bites only once the condition is whole,
// so that is made binary: a solver may then branch on it, and not only on what implies it.
func (m *Model) while(d *duration, condition lp.Var, on lp.Linear) lp.Expr {
	m.LP.SetInteger(condition, true)
	return d.ms.Plus(condition.Minus(on).Times(d.most))
}

const (
	// durationBits sets a duration's unit: its variable is below 2^(durationBits+1).
	durationBits = 7
	// leastExponent keeps the inverse of a unit finite.
	leastExponent = -1000
)

// longest returns a duration between 0 and most that is at least each of some
// times. Its variable counts in a unit of its own, so that the rows are well
// scaled whether that is nanoseconds or hours.
func (m *Model) longest(name string, most float64, times ...lp.Expr) *duration {
	unit := 1.0
	if most > 0 {
		unit = math.Ldexp(1, max(math.Ilogb(most)-durationBits, leastExponent))
	}
	scaled := make([]lp.Linear, len(times))
	for i, ms := range times {
		scaled[i] = ms.Times(1 / unit)
	}
	top := m.LP.Epigraph(name, scaled...)
	m.LP.SetBounds(top, 0, most/unit)
	return &duration{lp.Sum(top.Times(unit)), most}
}

// multimap lists values by key, and keeps the keys in the order they came.
type multimap[K comparable, V lp.Linear] struct {
	keys   []K
	values map[K][]V
}

func (m *multimap[K, V]) add(key K, values ...V) {
	if m.values == nil {
		m.values = map[K][]V{}
	}
	if _, ok := m.values[key]; !ok {
		m.keys = append(m.keys, key)
	}
	m.values[key] = append(m.values[key], values...)
}

func (m *multimap[K, V]) sum(key K) lp.Expr { return lp.SumOf(m.values[key]) }

// sums has the sum of each key.
func (m *multimap[K, V]) sums() []lp.Expr {
	all := make([]lp.Expr, len(m.keys))
	for i, key := range m.keys {
		all[i] = m.sum(key)
	}
	return all
}
