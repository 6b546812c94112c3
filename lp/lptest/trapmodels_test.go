package lptest

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/lp"
)

// A trap draws minimizations on which solvers prove false optima, or hang. It
// returns the optimum, found without a solver, and a poor point to start from.
type trap struct {
	name string
	draw func(rng *rand.Rand, m *lp.Model) (optimum float64, poor lp.Point)
}

var traps = []trap{
	{"big_m_lots", func(rng *rand.Rand, m *lp.Model) (float64, lp.Point) { return lots(rng, m, 3+rng.IntN(8), bigM(rng)) }},
	{"big_m_jobs", func(rng *rand.Rand, m *lp.Model) (float64, lp.Point) { return jobs(rng, m, 3+rng.IntN(3), bigM(rng)) }},
	{"penalties", transport},
	{"large_bounds", largeBounds},
	{"plain_integers", plainIntegers},
}

func between(rng *rand.Rand, least, most int) float64 { return float64(least + rng.IntN(most-least+1)) }

// bigM is from 1e4 to 1e9, and more often large.
func bigM(rng *rand.Rand) float64 { return math.Pow10(min(4+rng.IntN(8), 9)) }

// lots is lot sizing. Some best plan makes only when stock is empty, which dynamic programming searches.
func lots(rng *rand.Rand, m *lp.Model, periods int, big float64) (float64, lp.Point) {
	var poor lp.Point
	var stock lp.Linear = lp.Const(0)
	var total, unit []float64 // by the period that last made anything: the cost so far, and of one more unit
	best := 0.0
	for range periods {
		demand, setup, price, holding := between(rng, 10, 90), between(rng, 50, 200), between(rng, 1, 3), between(rng, 1, 4)
		on, made, kept := m.Binary("on"), m.Continuous("made", 0, lp.Inf), m.Continuous("kept", 0, lp.Inf)
		m.LE("set_up", made, on.Times(big))
		m.EQ("balance", made.Plus(stock).Minus(kept), lp.Const(demand))
		m.AddObjective(lp.Sum(on.Times(setup), made.Times(price), kept.Times(holding)))
		stock, poor = kept, append(poor, 1, demand, 0)
		total, unit = append(total, best+setup), append(unit, price)
		for k := range total {
			total[k], unit[k] = total[k]+demand*unit[k], unit[k]+holding
		}
		best = slices.Min(total)
	}
	return best, poor
}

// jobs orders jobs on one machine by weighted start. By Smith's rule, the least time per weight goes first.
func jobs(rng *rand.Rand, m *lp.Model, count int, big float64) (float64, lp.Point) {
	type job struct {
		start        lp.Var
		time, weight float64
	}
	all, poor, now := make([]job, count), lp.Point{}, 0.0
	newVar := []func(string, float64, float64) lp.Var{m.Continuous, m.Continuous, m.Integer}[rng.IntN(3)]
	for k := range all {
		all[k] = job{newVar("start", 0, lp.Inf), between(rng, 1, 20), between(rng, 1, 9)}
		m.AddObjective(all[k].start.Times(all[k].weight))
		poor, now = append(poor, now), now+all[k].time
	}
	for k, a := range all {
		for _, b := range all[k+1:] {
			first := m.Binary("first")
			m.LE("before", a.start.Plus(lp.Const(a.time)), b.start.Plus(lp.Not(first).Times(big)))
			m.LE("after", b.start.Plus(lp.Const(b.time)), a.start.Plus(first.Times(big)))
			poor = append(poor, 1)
		}
	}
	slices.SortFunc(all, func(a, b job) int { return cmp.Compare(a.time*b.weight, b.time*a.weight) })
	optimum, now := 0.0, 0.0
	for _, j := range all {
		optimum, now = optimum+j.weight*now, now+j.time
	}
	return optimum, poor
}

// transport serves demands of up to 9e11 from two depots, in any unit of cost,
// with a penalty of up to 1e12 units for a shortfall. Only the first depot can
// run out, so it serves those who gain most by it.
func transport(rng *rand.Rand, m *lp.Model) (optimum float64, poor lp.Point) {
	amount, unit, penalty := math.Pow10(rng.IntN(12)), math.Pow10(-6*rng.IntN(3)), math.Pow10(3*(1+rng.IntN(4)))
	var first lp.Expr
	var gains [][2]float64 // for each unit, and the units
	for range 2 + rng.IntN(4) {
		demand, a, b := amount*between(rng, 1, 9), unit*between(rng, 100, 130)/100, unit*between(rng, 100, 130)/100
		x, y, short := m.Continuous("first", 0, lp.Inf), m.Continuous("second", 0, lp.Inf), m.Continuous("short", 0, lp.Inf)
		m.GE("demand", lp.Sum(x, y, short), lp.Const(demand))
		m.AddObjective(lp.Sum(x.Times(a), y.Times(b), short.Times(unit*penalty)))
		first, poor = first.Plus(x), append(poor, 0, demand, 0)
		optimum, gains = optimum+b*demand, append(gains, [2]float64{max(b-a, 0), demand})
	}
	left := amount * between(rng, 3, 12)
	m.LE("supply", first, lp.Const(left))
	slices.SortFunc(gains, func(a, b [2]float64) int { return cmp.Compare(b[0], a[0]) })
	for _, g := range gains {
		optimum, left = optimum-g[0]*min(left, g[1]), left-min(left, g[1])
	}
	if rng.IntN(2) == 0 { // an integer program has no duals to check
		m.GE("licence", m.Binary("licence"), lp.Const(1))
		poor = append(poor, 1)
	}
	return optimum, poor
}

// largeBounds has four integers whose upper bounds stand for none. No point
// better than the planted one has a value above 20, so those can be tried.
func largeBounds(rng *rand.Rand, m *lp.Model) (float64, lp.Point) {
	planted := make(lp.Point, 4)
	for j := range planted {
		planted[j] = between(rng, 0, 3)
		m.AddObjective(m.Integer("x", 0, 20).Times(between(rng, 12, 20)))
	}
	for range 2 + rng.IntN(3) {
		randomRow(rng, m, planted)
	}
	optimum, _ := bruteForce(m)
	for j := range planted {
		upper := []float64{1e8, 1e9, math.MaxInt32, math.MaxUint32, 1e11, math.MaxInt64}[rng.IntN(6)]
		if m.SetBounds(m.Var(j), 0, upper); rng.IntN(4) == 0 {
			m.SetBounds(m.Var(j), 0, lp.Inf)
			m.LE("bound", m.Var(j), lp.Const(upper))
		}
	}
	return optimum, planted
}

// plainIntegers is well scaled, with decimal coefficients and negative bounds.
func plainIntegers(rng *rand.Rand, m *lp.Model) (float64, lp.Point) {
	for range 3 {
		m.AddObjective(m.Integer("x", -12, 12).Times(between(rng, -20, 20)))
	}
	for range 1 + rng.IntN(2) {
		var row lp.Expr
		for j := range m.NumVars() {
			row = row.Plus(m.Var(j).Times(between(rng, -9000, 9000) / 100))
		}
		m.GE("row", row, lp.Const(-between(rng, 0, 300)-0.005))
	}
	return bruteForce(m)
}

// pad adds an unrelated block of 22,500 nonzeros that adds the given cost, and returns a point of it.
func pad(rng *rand.Rand, m *lp.Model, cost float64) lp.Point {
	terms := make([]lp.Term, 150)
	for k := range terms {
		terms[k].Var = m.Continuous("pad", 1, 2)
		m.AddObjective(terms[k].Var.Times(cost / float64(len(terms))))
	}
	for range terms {
		for k := range terms {
			terms[k].Coef = between(rng, 1, 9)
		}
		m.AddRow("pad", -lp.Inf, 9*float64(len(terms)), terms...)
	}
	return slices.Repeat(lp.Point{1}, len(terms))
}

// spring solves one model of the trap: every other one from a warm start, and
// a few with padding.
func (t trap) spring(solver lp.Solver, seed uint64) (res *lp.Result, err error) {
	rng, m := rand.New(rand.NewPCG(seed, 7)), lp.NewModel(t.name)
	optimum, start := t.draw(rng, m)
	if seed%20 == 2 {
		start, optimum = append(start, pad(rng, m, math.Abs(optimum)/2)...), optimum+math.Abs(optimum)/2
	}
	if seed%2 == 0 {
		start = nil
	}
	err = try(func() { res = tellsTheTruth(m, solver, start, optimum) })
	return res, err
}
