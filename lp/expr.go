package lp

// Linear is anything that can stand in a row or an objective: a [Var], a
// [Term], a [Const] or an [Expr].
type Linear interface{ linear() }

// Var is a variable of one [Model]. The zero Var belongs to no model.
type Var struct {
	model uint32
	index int32
}

// Term is a variable times a coefficient.
type Term struct {
	Var  Var
	Coef float64
}

// Const is a constant.
type Const float64

// Expr is a sum of terms and a constant. The zero Expr is 0.
//
// An Expr is a value: no method changes its receiver. Growing one in a loop,
// e = e.Plus(x), still takes amortized constant time per term. Two goroutines
// must not grow the same Expr at once.
type Expr struct {
	terms    []Term
	constant float64
}

func (Var) linear()   {}
func (Term) linear()  {}
func (Const) linear() {}
func (Expr) linear()  {}

// Index is the variable's position in its model, from 0.
func (v Var) Index() int { return int(v.index) }

// Times returns k × v.
func (v Var) Times(k float64) Term { return Term{v, k} }

// Plus returns v + x.
func (v Var) Plus(x Linear) Expr { return Sum(v, x) }

// Minus returns v − x.
func (v Var) Minus(x Linear) Expr { return Sum(v).Minus(x) }

// Plus returns t + x.
func (t Term) Plus(x Linear) Expr { return Sum(t, x) }

// Minus returns t − x.
func (t Term) Minus(x Linear) Expr { return Sum(t).Minus(x) }

// Plus returns e + x.
func (e Expr) Plus(x Linear) Expr { return e.plus(1, x) }

// Minus returns e − x.
func (e Expr) Minus(x Linear) Expr { return e.plus(-1, x) }

// Times returns k × e.
func (e Expr) Times(k float64) Expr { return Expr{}.plus(k, e) }

// Sum adds up its arguments.
func Sum(xs ...Linear) Expr {
	e := Expr{terms: make([]Term, 0, len(xs))}
	for _, x := range xs {
		e = e.plus(1, x)
	}
	return e
}

// SumOf adds up a slice of variables, terms or expressions.
func SumOf[T Linear](xs []T) Expr {
	e := Expr{terms: make([]Term, 0, len(xs))}
	if vars, ok := any(xs).([]Var); ok { // the usual case, several times faster
		for _, v := range vars {
			e.terms = append(e.terms, Term{v.orStray(), 1})
		}
		return e
	}
	for _, x := range xs {
		e = e.plus(1, x)
	}
	return e
}

// Each converts a slice for the helpers that take several [Linear] arguments.
func Each[T Linear](xs []T) []Linear {
	out := make([]Linear, len(xs))
	for i, x := range xs {
		out[i] = x
	}
	return out
}

// stray stands for the zero Var or a nil Linear inside an Expr, where the zero
// Var marks free capacity.
var stray = Var{index: -1}

func (v Var) orStray() Var {
	if v == (Var{}) {
		return stray
	}
	return v
}

func (e Expr) plus(k float64, x Linear) Expr {
	// Spare capacity is taken only if no other Expr has taken it.
	if n := len(e.terms); n < cap(e.terms) && e.terms[:n+1][n].Var != (Var{}) {
		e.terms = e.terms[:n:n]
	}
	terms, constant := split(x)
	for _, t := range terms {
		e.terms = append(e.terms, Term{t.Var.orStray(), k * t.Coef})
	}
	e.constant += k * constant
	return e
}

// split returns the terms and constant of x. It is small enough to be inlined,
// which keeps the buffer for a lone term off the heap.
func split(x Linear) ([]Term, float64) { return splitInto(x, new([1]Term)) }

func splitInto(x Linear, one *[1]Term) ([]Term, float64) {
	switch x := x.(type) {
	case Var:
		one[0] = Term{x, 1}
	case Term:
		one[0] = x
	case Const:
		return nil, float64(x)
	case Expr:
		return x.terms, x.constant
	default:
		one[0] = Term{stray, 1}
	}
	return one[:], 0
}
