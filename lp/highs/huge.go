package highs

import (
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/lp"
)

const (
	// huge is the size from which a finite bound of an integer variable can hang
	// HiGHS 1.15: its reduced-cost fixing counts up to the bound in 32 bits.
	huge = 1 << 30
	// large is a size from which presolve can make a huge bound of an integer's.
	large = 1 << 24
)

// solve runs HiGHS on p, or if p has huge bounds on relaxations that have none.
// Their bounds hold for p, and so does their optimum if it is feasible.
func solve(ctx context.Context, c *capi, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	relaxations := withoutHugeBounds(p)
	if relaxations == nil {
		return newRun(ctx, c, p, opts).wait()
	}
	doubt := &lp.Result{Status: lp.Inexact, Bound: -lp.Inf}
	for _, relaxed := range relaxations {
		r := newRun(ctx, c, relaxed, opts)
		r.earlierWork = doubt.Work
		res, err := r.wait()
		if err != nil || res.Status == lp.Infeasible || p.Check(res.Point) == nil {
			return res, err
		}
		doubt.Bound, doubt.Work = max(doubt.Bound, res.Bound), res.Work
		if res.Status == lp.TimeLimit || res.Status == lp.Interrupted || res.Status == lp.OtherLimit {
			doubt.Status = res.Status
			break
		}
	}
	return doubt, nil
}

// withoutHugeBounds returns nil if no integer variable can get a huge bound: its
// own, or by presolve another's or a row's. Otherwise it returns p without those
// bounds and rows, and for when they bind, p with the hugest variables continuous.
func withoutHugeBounds(p *lp.Problem) []*lp.Problem {
	wide := false
	for j, integer := range p.Integer {
		wide = wide || integer && max(-p.Lower[j], p.Upper[j]) >= large
	}
	if !wide {
		return nil
	}
	open, continuous, dropped := *p, *p, false
	open.Lower, open.Upper = slices.Clone(p.Lower), slices.Clone(p.Upper)
	open.RowLower, open.RowUpper = slices.Clone(p.RowLower), slices.Clone(p.RowUpper)
	continuous.Integer = slices.Clone(p.Integer)
	drop := func(j int, l limit) {
		if size := math.Abs(l.bound); size < lp.Inf && (size >= huge || size >= large && p.Integer[j]) {
			*l.side, dropped = l.none, true
			continuous.Integer[j] = continuous.Integer[j] && size < huge
		}
	}
	for j := range p.Integer {
		drop(j, limit{p.Lower[j], -lp.Inf, &open.Lower[j]})
		drop(j, limit{p.Upper[j], lp.Inf, &open.Upper[j]})
	}
	for way, limits := range rowLimits(&open) {
		if !slices.ContainsFunc(limits, func(l limit) bool { return math.Abs(l.bound) < large }) {
			for _, l := range limits {
				drop(int(way.variable), l)
			}
		}
	}
	if !dropped {
		return nil
	}
	return []*lp.Problem{&open, &continuous}
}

// A way is a direction in which an integer variable has no bound of its own.
type way struct {
	variable int32
	up       bool
}

// A limit is the bound that *side sets on a variable; none is the side that sets none.
type limit struct {
	bound, none float64
	side        *float64
}

// rowLimits lists the limits of the rows whose variables all have bounds to set against that side.
func rowLimits(p *lp.Problem) map[way][]limit {
	limits := map[way][]limit{}
	add := func(i int, side *float64, sign float64) {
		index, value := p.Row(i)
		room := *side
		ends := func(k int) (near, far float64) {
			if sign*value[k] > 0 {
				return p.Lower[index[k]], p.Upper[index[k]]
			}
			return p.Upper[index[k]], p.Lower[index[k]]
		}
		for k, a := range value {
			near, _ := ends(k)
			room -= a * near
		}
		for k, j := range index {
			if near, far := ends(k); p.Integer[j] && math.IsInf(far, 0) && sign*room < lp.Inf {
				w := way{j, far > 0}
				limits[w] = append(limits[w], limit{near + room/value[k], sign * lp.Inf, side})
			}
		}
	}
	for i := range p.NumRows() {
		add(i, &p.RowUpper[i], 1)
		add(i, &p.RowLower[i], -1)
	}
	return limits
}
