package cuts

import "math"

// A variableBound is the bound constant + slope × x[on] of a continuous
// variable. A plain bound has the slope 0.
type variableBound struct {
	on              int32
	constant, slope float64
}

// A term is coef × t, for t = sign × (variable − bound), which lies in [0, width].
type term struct {
	variable           int32
	integer            bool
	bound              variableBound
	sign               float64
	coef, value, width float64
	// cut is the coefficient of t in the cut under construction.
	cut float64
}

// base is the equation Σ terms = side, and the cut Σ cut × t ≤ cutSide made from it.
type base struct {
	terms         []term
	side, cutSide float64
	// Working memory.
	order   []int
	numbers []float64
}

func (b *base) negate() {
	for k := range b.terms {
		b.terms[k].coef = -b.terms[k].coef
	}
	b.side = -b.side
}

// findVariableBounds reads the rows of one continuous and one integer variable.
func (s *Separator) findVariableBounds() {
	s.below, s.above = make([][]variableBound, s.n), make([][]variableBound, s.n)
	for i := range s.p.NumRows() {
		index, value := s.p.Row(i)
		if len(index) != 2 || s.p.Integer[index[0]] == s.p.Integer[index[1]] {
			continue
		}
		k := 0
		if s.p.Integer[index[0]] {
			k = 1
		}
		j, a := index[k], value[k]
		lower, upper := s.p.RowLower[i]/a, s.p.RowUpper[i]/a
		if a < 0 {
			lower, upper = upper, lower
		}
		if lower > -inf {
			s.below[j] = append(s.below[j], variableBound{index[1-k], lower, -value[1-k] / a})
		}
		if upper < inf {
			s.above[j] = append(s.above[j], variableBound{index[1-k], upper, -value[1-k] / a})
		}
	}
}

// nearestBound returns the lower (sign 1) or upper (sign -1) bound nearest to
// the value of j. A variable bound wins a tie.
func (s *Separator) nearestBound(j int32, sign float64) (best variableBound, distance float64) {
	best, others := variableBound{constant: s.lower[j]}, s.below
	if sign < 0 {
		best, others = variableBound{constant: s.upper[j]}, s.above
	}
	distance = sign * (s.x[j] - best.constant)
	if j >= s.n || s.lower[j] == s.upper[j] {
		return best, distance
	}
	s.work += len(others[j])
	for _, b := range others[j] {
		if d := sign * (s.x[j] - b.constant - b.slope*s.x[b.on]); d <= distance+1e-9 {
			best, distance = b, d
		}
	}
	return best, distance
}

// shiftToBounds writes s.sum = 0 as s.base. It reports false if a variable has
// no bound, or no integer variable is off its bounds.
func (s *Separator) shiftToBounds() bool {
	s.base.terms, s.base.side = s.base.terms[:0], 0
	s.moved.Clear()
	s.work += 4 * len(s.sum.Index)
	for _, j := range s.sum.Index {
		if a := s.sum.Value[j]; j < s.n && s.p.Integer[j] {
			s.moved.Add(j, a)
		} else if !s.shift(j, a) {
			return false
		}
	}
	for _, j := range s.moved.Index {
		if !s.shift(j, s.moved.Value[j]) {
			return false
		}
	}
	for _, t := range s.base.terms {
		if t.integer && t.value > onBound {
			return math.Abs(s.base.side) < 1e9
		}
	}
	return false
}

func (s *Separator) shift(j int32, a float64) bool {
	if math.Abs(a) <= 1e-13 { // what cancellation left
		return true
	}
	t := term{variable: j, sign: 1, width: s.upper[j] - s.lower[j]}
	t.bound, t.value = s.nearestBound(j, 1)
	if bound, distance := s.nearestBound(j, -1); distance < t.value-1e-9 {
		t.bound, t.value, t.sign = bound, distance, -1
	}
	if t.value == inf {
		return false
	}
	s.base.side -= a * t.bound.constant
	if t.bound.slope != 0 {
		s.moved.Add(t.bound.on, a*t.bound.slope)
		t.width = inf
	}
	if t.width > 0 {
		t.coef, t.integer = a*t.sign, s.integer(j) && t.bound.constant == math.Floor(t.bound.constant)
		s.base.terms = append(s.base.terms, t)
	}
	return true
}

// complement measures an integer term from its other bound.
func (b *base) complement(t *term) {
	b.side -= t.coef * t.width
	t.bound.constant += t.sign * t.width
	t.sign, t.coef, t.value = -t.sign, -t.coef, t.width-t.value
}

// canComplement reports whether the other bound of a term is whole too.
func (t *term) canComplement() bool {
	return t.integer && t.width < 1e6 && t.width == math.Floor(t.width)
}

// shiftBack writes the cut of s.base over the columns, as s.result ≤ side.
// It also returns the size of the numbers that went into the coefficients.
func (s *Separator) shiftBack() (side, size float64) {
	s.result.Clear()
	side = s.base.cutSide
	for _, t := range s.base.terms {
		a := t.cut * t.sign
		if a == 0 {
			continue
		}
		side, size = side+a*t.bound.constant, max(size, math.Abs(a))
		if t.bound.slope != 0 {
			s.result.Add(t.bound.on, -a*t.bound.slope)
		}
		if t.variable < s.n {
			s.result.Add(t.variable, a)
		} else {
			row := s.row(t.variable - s.n)
			s.result.AddScaled(a, row.Index, row.Value)
			for _, value := range row.Value {
				size = max(size, math.Abs(a*value))
			}
			s.work += len(row.Index)
		}
	}
	return side, size
}
