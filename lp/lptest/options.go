package lptest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/coplan/coplan/lp"
)

func optionChecks() []check {
	return []check{
		{"option/abs_gap", absoluteGap},
		{"option/no_presolve", noPresolve},
		{"option/node_limit", needs(func(f lp.Features) bool { return f.NodeLimit }, nodeLimit)},
		{"option/seed", needs(func(f lp.Features) bool { return f.Seed }, seedRepeats)},
		{"option/log", needs(func(f lp.Features) bool { return f.Log }, writesLog)},
		{"option/unknown", unknownParam},
	}
}

// absoluteGap checks that stopping early still leaves a true bound, and a near one.
func absoluteGap(solver lp.Solver) error {
	const gap = 8
	return each(4, func(seed uint64) error {
		m := cover(seed, plainCost)
		optimum, _ := bruteForce(m)
		res, err := solve(m, solver, lp.Options{AbsGap: gap})
		if err == nil && (res.Status != lp.Optimal || res.Bound > optimum*(1+1e-7) || res.Objective > optimum+gap) {
			err = fmt.Errorf("status %v, objective %v and bound %v; the optimum is %v",
				res.Status, res.Objective, res.Bound, optimum)
		}
		return err
	})
}

func noPresolve(solver lp.Solver) error {
	return each(8, func(seed uint64) error {
		m := randomIP(seed)
		optimum, _ := bruteForce(m)
		_, err := expect(m, solver, lp.Options{NoPresolve: true}, optimum)
		return err
	})
}

func nodeLimit(solver lp.Solver) error {
	m, _ := hard()
	res, err := solve(m, solver, lp.Options{NodeLimit: 20})
	if err == nil && (res.Status != lp.OtherLimit || res.Bound > hardOptimum+1e-3) {
		err = fmt.Errorf("status %v with bound %v, want %v and at most %v", res.Status, res.Bound, lp.OtherLimit, hardOptimum)
	}
	return err
}

// seedRepeats checks that a seed gives the same one of many optima each time.
func seedRepeats(solver lp.Solver) error {
	m := cover(0, equalCost)
	optimum, _ := bruteForce(m)
	var points [2]lp.Point
	for k := range points {
		res, err := expect(m, solver, lp.Options{Seed: 7}, optimum)
		if err != nil {
			return err
		}
		points[k] = res.Point
	}
	if !slices.Equal(points[0], points[1]) {
		return fmt.Errorf("one seed gave %v and %v", points[0], points[1])
	}
	return nil
}

func writesLog(solver lp.Solver) error {
	for _, relax := range []bool{false, true} {
		var log bytes.Buffer
		if _, err := solve(cover(0, plainCost), solver, lp.Options{Log: &log, Relax: relax}); err != nil {
			return err
		}
		if log.Len() == 0 {
			return fmt.Errorf("the log is empty (relaxed: %v)", relax)
		}
	}
	return nil
}

func unknownParam(solver lp.Solver) error {
	_, err := solve(cover(0, plainCost), solver, lp.Options{Params: map[string]string{"no_such_option": "1"}})
	if !errors.Is(err, lp.ErrBadParam) {
		return errors.Join(errors.New("an unknown option must be an lp.ErrBadParam"), err)
	}
	return nil
}
