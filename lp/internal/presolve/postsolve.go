package presolve

import (
	"math"
	"slices"
)

type kind uint8

const (
	// fixed: col took value.
	fixed kind = iota
	// solved: col, whose coefficient in row is value, follows from that row.
	solved
	// bounded: a bound of col, whose coefficient in row is value, stands for that row.
	bounded
	// forced: row fixed its variables; value is the sign of its dual.
	forced
	// merged: row is value times the row numbered col, which took its sides.
	merged
)

// A step is one reduction, with the data as they were when it was made.
type step struct {
	kind          kind
	raised, cut   bool // which of the lower and the upper bound or side came from row
	row, col      int32
	value, cost   float64
	sides, bounds [2]float64
	rest, column  span // of row and col, without the entry they share
}

type term struct {
	index int32
	value float64
}

// A span is a part of history.terms.
type span struct{ from, to int32 }

// history keeps its steps in blocks, so that growing copies nothing.
type history struct {
	blocks [][]step
	terms  []term
}

func (h *history) push(s step) {
	last := len(h.blocks) - 1
	if last < 0 || len(h.blocks[last]) == cap(h.blocks[last]) {
		last++
		h.blocks = append(h.blocks, make([]step, 0, 32<<min(last, 7)))
	}
	h.blocks[last] = append(h.blocks[last], s)
}

// undo visits the steps, last first.
func (h *history) undo(visit func(*step)) {
	for _, block := range slices.Backward(h.blocks) {
		for k := len(block) - 1; k >= 0; k-- {
			visit(&block[k])
		}
	}
}

func (h *history) slice(s span) []term { return h.terms[s.from:s.to] }

func (h *history) dot(s span, dense []float64) float64 {
	total := 0.0
	for _, t := range h.slice(s) {
		total += t.value * dense[t.index]
	}
	return total
}

func spread(some []float64, places []int32, n int) []float64 {
	all := make([]float64, n)
	for k, at := range places {
		all[at] = some[k]
	}
	return all
}

// Point turns a point of the reduced problem into one of the original, at the same cost.
func (r *Reduction) Point(reduced []float64) []float64 {
	x := spread(reduced, r.cols, r.original.NumVars())
	r.history.undo(func(s *step) {
		switch s.kind {
		case fixed:
			x[s.col] = s.value
		case solved:
			rest := r.history.dot(s.rest, x)
			a, b := (s.sides[0]-rest)/s.value, (s.sides[1]-rest)/s.value
			v := min(max(0, min(a, b)), max(a, b))
			if r.original.Integer[s.col] {
				v = math.Round(v)
			}
			x[s.col] = min(max(v, s.bounds[0]), s.bounds[1])
		}
	})
	return x
}

// Duals turns the optimal duals and reduced costs of a reduced linear program into the original's.
func (r *Reduction) Duals(duals, reducedCosts []float64) (y, d []float64) {
	y, d = spread(duals, r.rows, r.original.NumRows()), spread(reducedCosts, r.cols, r.original.NumVars())
	h := &r.history
	raise := func(s *step, by float64) {
		y[s.row] += by
		for _, t := range h.slice(s.rest) {
			d[t.index] -= by * t.value
		}
	}
	h.undo(func(s *step) {
		switch s.kind {
		case fixed:
			d[s.col] = s.cost - h.dot(s.column, y)
		case solved:
			// A row that stayed has a dual, which the variable's bounds now account for.
			d[s.col] = -s.value * y[s.row]
			y[s.row] += (s.cost - h.dot(s.column, y)) / s.value
		case bounded:
			if s.binds(d[s.col]) {
				raise(s, d[s.col]/s.value)
				d[s.col] = 0
			}
		case forced:
			by := 0.0
			for _, t := range h.slice(s.rest) {
				by = max(by, s.value*d[t.index]/t.value)
			}
			raise(s, s.value*by)
		case merged:
			if s.binds(y[s.col]) {
				y[s.row], y[s.col] = y[s.col]/s.value, 0
			}
		}
	})
	return y, d
}

// binds reports whether a dual value belongs to a bound that came from the step's row.
func (s *step) binds(dual float64) bool { return dual > 0 && s.raised || dual < 0 && s.cut }
