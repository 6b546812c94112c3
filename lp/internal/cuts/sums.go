package cuts

import (
	"cmp"
	"math"
	"slices"
)

// maxChain is the most rows in a chain.
const maxChain = 6

// addRow adds weight × (row i − its activity), which is 0, to s.sum.
func (s *Separator) addRow(i int32, weight float64) {
	row := s.row(i)
	s.sum.AddScaled(weight, row.Index, row.Value)
	s.sum.Add(s.n+i, -weight)
	s.work += len(row.Index)
}

// fractionalRows lists the rows of the tableau with the most fractional integer variables.
func (s *Separator) fractionalRows(tableau Tableau, limit int) (rows []int) {
	basics := tableau.Basics()
	distance := func(r int) float64 { return math.Abs(s.x[basics[r]] - math.Round(s.x[basics[r]])) }
	for r, j := range basics {
		if s.integer(j) && distance(r) > minFraction {
			rows = append(rows, r)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(distance(b), distance(a)) })
	return rows[:min(len(rows), limit)]
}

func (s *Separator) fromTableau(rows []int32, weights []float64) {
	s.work += len(rows)
	if len(rows) > 2*s.maxLength() {
		return
	}
	s.sum.Clear()
	for k, i := range rows {
		if math.Abs(weights[k]) > 1e-10 {
			s.addRow(i, weights[k])
		}
	}
	s.cutFromSum()
}

// fromChain starts from a tight row. Step by step it adds a tight row that
// cancels the continuous variable furthest from its bounds.
func (s *Separator) fromChain(i int32) {
	if !s.tight(i) || !s.promising(i) {
		return
	}
	s.sum.Clear()
	s.addRow(i, 1)
	s.cutFromSum()
	for range maxChain - 1 {
		next, weight := s.nextInChain()
		if next < 0 {
			return
		}
		s.addRow(next, weight)
		s.cutFromSum()
	}
}

func (s *Separator) tight(i int32) bool {
	j := s.n + i
	return min(s.x[j]-s.lower[j], s.upper[j]-s.x[j]) <= onBound
}

// promising reports whether row i has a variable that is fractional, or
// continuous and between its bounds, and is more than a variable bound.
func (s *Separator) promising(i int32) bool {
	index, _ := s.p.Row(int(i))
	if len(index) > s.maxLength() || len(index) == 2 && s.p.Integer[index[0]] != s.p.Integer[index[1]] {
		return false
	}
	return slices.ContainsFunc(index, func(j int32) bool {
		if s.p.Integer[j] {
			return math.Abs(s.x[j]-math.Round(s.x[j])) > onBound
		}
		return min(s.x[j]-s.lower[j], s.upper[j]-s.x[j]) > onBound
	})
}

func (s *Separator) nextInChain() (row int32, weight float64) {
	row = -1
	furthest := onBound
	for _, j := range s.sum.Index {
		a := s.sum.Value[j]
		if j >= s.n || s.p.Integer[j] || math.Abs(a) < 1e-9 {
			continue
		}
		_, below := s.nearestBound(j, 1)
		_, above := s.nearestBound(j, -1)
		if min(below, above) <= furthest {
			continue
		}
		index, value := s.cols.Line(int(j))
		s.work += len(index)
		shortest := int32(s.maxLength())
		for k, i := range index {
			w, size := -a/value[k], s.p.RowStart[i+1]-s.p.RowStart[i]
			if size < shortest && s.sum.Value[s.n+i] == 0 && s.tight(i) && math.Abs(w) > 1e-4 && math.Abs(w) < 1e4 {
				row, weight, shortest, furthest = i, w, size, min(below, above)
			}
		}
	}
	return row, weight
}

// cutFromSum looks for cuts in s.sum = 0, read as either inequality.
func (s *Separator) cutFromSum() {
	if !s.shiftToBounds() {
		return
	}
	for range 2 {
		if s.cover() {
			s.keep(s.shiftBack())
		}
		if s.round() {
			s.keep(s.shiftBack())
		}
		s.base.negate()
	}
}
