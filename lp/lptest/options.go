package lptest

import (
	"bytes"
	"errors"
	"slices"

	"github.com/coplan/coplan/lp"
)

// absoluteGap checks that stopping early still leaves a true bound, and a near one.
func absoluteGap(solver lp.Solver) {
	const gap = 8
	each(4, func(seed uint64) { stopsEarly(cover(seed, plainCost), solver, lp.Options{AbsGap: gap}, gap) })
}

// looseGap checks that stopping early still leaves a true bound.
func looseGap(solver lp.Solver) {
	each(8, func(seed uint64) { stopsEarly(cover(seed, plainCost), solver, lp.Options{Gap: 0.3}, lp.Inf) })
}

// stopsEarly allows a point that is some way above the optimum.
func stopsEarly(m *lp.Model, solver lp.Solver, opts lp.Options, above float64) {
	optimum, _ := bruteForce(m)
	res := solve(m, solver, opts)
	failIf(res.Status != lp.Optimal || res.Bound > optimum*(1+1e-7) || res.Objective > optimum+above,
		"status %v, objective %v and bound %v; the optimum is %v", res.Status, res.Objective, res.Bound, optimum)
}

func noPresolve(solver lp.Solver) {
	each(8, func(seed uint64) { matchesBruteForce(randomIP(seed), solver, lp.Options{NoPresolve: true}) })
}

func nodeLimit(solver lp.Solver) {
	m, _ := hard()
	res := solve(m, solver, lp.Options{NodeLimit: 20})
	failIf(res.Status != lp.OtherLimit || res.Bound > hardOptimum+1e-3,
		"status %v with bound %v, want %v and at most %v", res.Status, res.Bound, lp.OtherLimit, hardOptimum)
}

// seedRepeats checks that a seed gives the same one of many optima each time.
func seedRepeats(solver lp.Solver) {
	m, opts := cover(0, equalCost), lp.Options{Seed: 7}
	first, second := matchesBruteForce(m, solver, opts), matchesBruteForce(m, solver, opts)
	failIf(!slices.Equal(first.Point, second.Point), "one seed gave %v and %v", first.Point, second.Point)
}

func writesLog(solver lp.Solver) {
	for _, relax := range []bool{false, true} {
		var log bytes.Buffer
		solve(cover(0, plainCost), solver, lp.Options{Log: &log, Relax: relax})
		failIf(log.Len() == 0, "the log is empty (relaxed: %v)", relax)
	}
}

func unknownParam(solver lp.Solver) {
	err := try(func() {
		solve(cover(0, plainCost), solver, lp.Options{Params: map[string]string{"no_such_option": "1"}})
	})
	failIf(!errors.Is(err, lp.ErrBadParam), "%w", errors.Join(errors.New("an unknown option must be an lp.ErrBadParam"), err))
}
