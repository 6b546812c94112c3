// Package cuts finds inequalities that hold for every integer point of a
// problem and that a solution of its relaxation violates.
//
// Every cut starts from a sum of rows: one row, a short chain of rows that
// cancels continuous variables, or a row of the simplex tableau (Gomory). Its
// variables are moved to their bounds, and it is then rounded (mixed-integer
// rounding) or, if it is a knapsack, covered.
package cuts

import (
	"cmp"
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

const (
	// minEfficacy is the least distance between the point and a cut.
	minEfficacy = 1e-4
	// maxSpread is the greatest ratio of two coefficients in a cut.
	maxSpread = 1e6
	// maxParallel is the greatest cosine between two cuts of one round.
	maxParallel = 0.9
	// onBound is how near a value must be to a bound to count as on it.
	onBound = 1e-6
)

var inf = math.Inf(1)

// Tableau is an optimal basis. Its variables are the columns, then the rows' activities.
type Tableau interface {
	Basics() []int32
	TableauWeights(r int) (rows []int32, weights []float64)
}

// Separator finds cuts for one problem. Its variables are the columns and then
// the activities of the rows, so that each row is an equation.
type Separator struct {
	p            *sparse.Problem
	n            int32
	cols         sparse.Matrix
	below, above [][]variableBound // by column
	integralRow  []bool

	// The state of one round.
	extra           []sparse.Row // earlier cuts, which are rows after those of p
	x, lower, upper []float64    // by variable
	found           []cut
	work            int

	sum, moved, result *sparse.Vector
	base               base
}

type cut struct {
	sparse.Row
	efficacy, norm float64
}

// New prepares to separate for p.
func New(p *sparse.Problem) *Separator {
	rows := sparse.Matrix{Start: p.RowStart, Index: p.Index, Value: p.Value}
	n := p.NumVars()
	s := &Separator{p: p, n: int32(n), cols: rows.Transpose(n), moved: sparse.NewVector(n), result: sparse.NewVector(n)}
	s.findVariableBounds()
	for i := range p.NumRows() {
		index, value := p.Row(i)
		integral := true
		for k, j := range index {
			integral = integral && p.Integer[j] && value[k] == math.Floor(value[k])
		}
		s.integralRow = append(s.integralRow, integral)
	}
	return s
}

// Separate returns up to limit cuts, of the form row ≤ Upper, that are valid
// within the given bounds and cut off x. The tableau is that of x, for the rows
// of the problem followed by extra.
func (s *Separator) Separate(meter *work.Meter, x, lower, upper []float64, extra []sparse.Row, tableau Tableau, limit int) []sparse.Row {
	s.load(x, lower, upper, extra)
	meter.Add(len(s.x)+len(s.p.Index), work.Visit)
	budget, counted := 200_000+10*len(s.p.Index), 0
	goesOn := func() bool {
		meter.Add(s.work-counted, work.Update)
		counted = s.work
		return s.work <= budget && !meter.Stopped()
	}
	s.work = 0
	for _, r := range s.fractionalRows(tableau, limit) {
		if !goesOn() {
			break
		}
		s.fromTableau(tableau.TableauWeights(r))
	}
	s.work, counted = 0, 0
	for i := 0; i < s.p.NumRows() && s.work <= budget && (i%64 != 0 || goesOn()); i++ {
		s.fromChain(int32(i))
	}
	meter.Add(s.work-counted, work.Update)
	return s.choose(limit)
}

func (s *Separator) load(x, lower, upper []float64, extra []sparse.Row) {
	s.extra, s.found = extra, nil
	s.x, s.lower, s.upper = append(s.x[:0], x...), append(s.lower[:0], lower...), append(s.upper[:0], upper...)
	for i := range int32(s.p.NumRows() + len(extra)) {
		row := s.row(i)
		s.x = append(s.x, sparse.Dot(row.Index, row.Value, x))
		s.lower, s.upper = append(s.lower, row.Lower), append(s.upper, row.Upper)
	}
	s.sum = sparse.NewVector(len(s.x))
}

func (s *Separator) row(i int32) sparse.Row {
	if m := s.p.NumRows(); int(i) >= m {
		return s.extra[int(i)-m]
	}
	index, value := s.p.Row(int(i))
	return sparse.Row{Index: index, Value: value, Lower: s.p.RowLower[i], Upper: s.p.RowUpper[i]}
}

func (s *Separator) integer(j int32) bool {
	if j < s.n {
		return s.p.Integer[j]
	}
	return int(j-s.n) < len(s.integralRow) && s.integralRow[j-s.n]
}

// keep takes s.result ≤ side as a cut, if it is sound and deep enough. size is
// that of the numbers which were added up to give it.
func (s *Separator) keep(side, size float64) {
	v, largest := s.result, 0.0
	for _, j := range v.Index {
		if s.lower[j] < s.upper[j] {
			largest = max(largest, math.Abs(v.Value[j]))
		}
	}
	if largest*maxSpread < size { // what cancellation left is mostly rounding error
		return
	}
	c := cut{Row: sparse.Row{Lower: -inf}}
	for _, j := range v.Index {
		switch a := v.Value[j]; {
		case math.Abs(a) <= 1e-15*size:
		case s.lower[j] == s.upper[j] || math.Abs(a)*maxSpread < largest:
			side -= min(a*s.lower[j], a*s.upper[j])
		default:
			c.Index, c.Value = append(c.Index, j), append(c.Value, a/largest)
			c.norm += a / largest * a / largest
		}
	}
	c.Upper, c.norm = side/largest, math.Sqrt(c.norm)
	c.efficacy = (sparse.Dot(c.Index, c.Value, s.x) - c.Upper) / c.norm
	if len(c.Index) == 0 || len(c.Index) > s.maxLength() || !(c.efficacy > minEfficacy) || math.Abs(c.Upper) > 1e8 {
		return
	}
	s.found = append(s.found, c)
}

// maxLength keeps out the dense cuts that would slow every later solve.
func (s *Separator) maxLength() int { return min(100+int(s.n)/10, 500) }

// choose takes the deepest cuts that are not nearly parallel to each other.
func (s *Separator) choose(limit int) (chosen []sparse.Row) {
	merit := func(c cut) float64 { return c.efficacy / math.Sqrt(float64(10+len(c.Index))) }
	slices.SortStableFunc(s.found, func(a, b cut) int { return cmp.Compare(merit(b), merit(a)) })
	left := s.found[:min(len(s.found), 4*limit)]
	for room := 1000 + len(s.p.Index)/4; len(left) > 0 && len(chosen) < limit && room > 0; {
		best := left[0]
		chosen, room = append(chosen, best.Row), room-len(best.Index)
		s.result.Clear()
		s.result.AddScaled(1/best.norm, best.Index, best.Value)
		left = slices.DeleteFunc(left[1:], func(c cut) bool {
			return sparse.Dot(c.Index, c.Value, s.result.Value) > maxParallel*c.norm
		})
	}
	return chosen
}
