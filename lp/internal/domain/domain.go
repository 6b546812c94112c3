// Package domain keeps the bounds of a node of the search, narrows them by what
// the rows imply, and takes changes back.
package domain

import (
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

const (
	// tolerance is how far a row may be violated, relative to 1 + its terms / 1000.
	tolerance = 1e-6
	// largestBound is the size past which an implied bound is of no use.
	largestBound = 1e9
)

var inf = math.Inf(1)

// Change is a new bound for one variable.
type Change struct {
	Var   int32
	Upper bool
	Value float64
}

// Domain is a box within the bounds of a problem.
type Domain struct {
	// Lower and Upper are for reading.
	Lower, Upper []float64
	// Work counts the entries that propagation has read.
	Work int

	meter  *work.Meter
	p      *sparse.Problem
	cols   sparse.Matrix
	trail  []Change // the old bounds
	queue  []int32  // rows to look at
	queued []bool
	empty  bool
}

// New returns the whole box of p.
func New(meter *work.Meter, p *sparse.Problem) *Domain {
	rows := sparse.Matrix{Start: p.RowStart, Index: p.Index, Value: p.Value}
	return &Domain{
		Lower: slices.Clone(p.Lower), Upper: slices.Clone(p.Upper),
		meter: meter, p: p, cols: rows.Transpose(p.NumVars()), queued: make([]bool, p.NumRows()),
	}
}

// Mark names the present state, for Undo; it is the number of changes so far.
// Undo does not bring back pending propagation or an empty box.
func (d *Domain) Mark() int { return len(d.trail) }

// Undo goes back to a mark.
func (d *Domain) Undo(mark int) {
	for _, c := range slices.Backward(d.trail[mark:]) {
		*d.bound(c) = c.Value
	}
	d.trail, d.empty = d.trail[:mark], false
	d.clearQueue()
}

func (d *Domain) bound(c Change) *float64 {
	if c.Upper {
		return &d.Upper[c.Var]
	}
	return &d.Lower[c.Var]
}

func (d *Domain) clearQueue() {
	for _, i := range d.queue {
		d.queued[i] = false
	}
	d.queue = d.queue[:0]
}

// Apply narrows the box. A change that is no tighter is ignored.
func (d *Domain) Apply(c Change) {
	bound := d.bound(c)
	if c.Upper && c.Value >= *bound || !c.Upper && c.Value <= *bound {
		return
	}
	d.trail = append(d.trail, Change{c.Var, c.Upper, *bound})
	*bound = c.Value
	d.empty = d.empty || d.Lower[c.Var] > d.Upper[c.Var]
	index, value := d.cols.Line(int(c.Var))
	for k, i := range index {
		side := d.p.RowUpper[i]
		if c.Upper == (value[k] > 0) {
			side = d.p.RowLower[i]
		}
		if !d.queued[i] && !math.IsInf(side, 0) {
			d.queued[i], d.queue = true, append(d.queue, i)
		}
	}
}

// Propagate draws the consequences of the changes, within a budget of a few
// passes over the matrix. It reports false if the box holds no feasible point.
func (d *Domain) Propagate() bool {
	budget := d.Work + 1000 + 4*len(d.p.Index)
	for next := 0; next < len(d.queue) && !d.empty && d.Work < budget; next++ {
		i := d.queue[next]
		d.queued[i] = false
		index, value := d.p.Row(int(i))
		d.Work += len(index)
		d.meter.Add(2+len(index), work.Update)
		if side := d.p.RowUpper[i]; side < inf {
			d.limit(index, value, 1, side)
		}
		if side := d.p.RowLower[i]; side > -inf && !d.empty {
			d.limit(index, value, -1, -side)
		}
	}
	d.clearQueue()
	return !d.empty
}

// limit propagates sign × row ≤ side.
func (d *Domain) limit(index []int32, value []float64, sign, side float64) {
	room, size, widest, open := side, 0.0, 0.0, -1
	for k, j := range index {
		a, near := sign*value[k], d.Lower[j]
		if a < 0 {
			near = d.Upper[j]
		}
		if math.IsInf(near, 0) {
			if open >= 0 {
				return
			}
			open = k
			continue
		}
		room, size = room-a*near, size+math.Abs(a*near)
		if width := math.Abs(a) * (d.Upper[j] - d.Lower[j]); width > widest {
			widest = width
		}
	}
	noise := 1e-12 * size
	switch {
	case open >= 0:
		a := sign * value[open]
		d.narrow(index[open], a > 0, (room+noise)/a)
	case room < -tolerance*(1+1e-3*size):
		d.empty = true
	case widest > room:
		room = max(room, 0) + noise
		for k, j := range index {
			if a := sign * value[k]; a > 0 {
				d.narrow(j, true, d.Lower[j]+room/a)
			} else {
				d.narrow(j, false, d.Upper[j]+room/a)
			}
		}
	}
}

// narrow applies an implied bound: rounded for an integer variable, and for a
// continuous one only if it gains much.
func (d *Domain) narrow(j int32, upper bool, x float64) {
	gain := x - d.Lower[j]
	if upper {
		gain = d.Upper[j] - x
	}
	switch {
	case !(gain > tolerance) || math.Abs(x) > largestBound:
		return
	case d.p.Integer[j] && upper:
		x = math.Floor(x + 10*tolerance)
	case d.p.Integer[j]:
		x = math.Ceil(x - 10*tolerance)
	case gain < 1e-3 || gain < 0.2*(d.Upper[j]-d.Lower[j]) && gain < inf:
		return
	default:
		x = min(max(x, d.Lower[j]), d.Upper[j])
	}
	d.Apply(Change{j, upper, x})
}
