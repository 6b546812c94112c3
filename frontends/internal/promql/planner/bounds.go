package planner

import (
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// kinds is a set of kinds of error, in the order of workload.ErrorKinds.
type kinds uint8

const (
	relativeError kinds = 1 << iota
	rankError
	streamError
	anyError = relativeError | rankError | streamError
)

func (k kinds) names() []string {
	var names []string
	for i, name := range workload.ErrorKinds {
		if k&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// accepted is the kinds of error that the query takes.
func (q *query) accepted() kinds {
	var k kinds
	for i, name := range workload.ErrorKinds {
		if q.Accuracy != nil && slices.Contains(q.Accuracy.Kinds, name) {
			k |= 1 << i
		}
	}
	return k
}

// passed is the kinds of error in an operand that leave the term's value bounded.
func (b *builder) passed(t *term, operand parser.Expr) kinds {
	switch e := t.expr.(type) {
	case *parser.UnaryExpr:
		return relativeError
	case *parser.Call:
		if name := e.Func.Name; strings.HasPrefix(name, "sort") || strings.HasPrefix(name, "label_") {
			return anyError
		} else if name == "abs" {
			return relativeError
		}
	case *parser.AggregateExpr:
		return passedByAggregation(e.Op, b.sizes.Shape(operand).NonNegative)
	case *parser.BinaryExpr:
		return b.passedByOperator(t, e, operand == canon.Bare(e.LHS))
	}
	return 0
}

func passedByAggregation(op parser.ItemType, oneSign bool) kinds {
	switch {
	case op == parser.COUNT || op == parser.GROUP: // a quantile's series exist whatever its error
		return relativeError | rankError
	case op == parser.MIN || op == parser.MAX, oneSign && (op == parser.SUM || op == parser.AVG):
		return relativeError
	}
	return 0
}

func (b *builder) passedByOperator(t *term, e *parser.BinaryExpr, left bool) kinds {
	switch e.Op {
	case parser.LOR:
		return anyError
	case parser.LAND, parser.LUNLESS:
		if left {
			return anyError
		}
		return relativeError | rankError
	case parser.ADD:
		if t.shape.NonNegative { // and so are both sides
			return relativeError
		}
	case parser.MUL, parser.DIV:
		// One estimate on both sides would err twice and be counted once.
		twice := len(t.args) == 2 && slices.ContainsFunc(t.args[0].estimable, func(key string) bool {
			return slices.Contains(t.args[1].estimable, key)
		})
		if !twice {
			return relativeError
		}
	}
	return 0
}

// usableKinds returns, for each term that the query reaches, the kinds of error
// that it accepts and that stay bounded along every path from that term.
func (q *query) usableKinds() map[*term]kinds {
	usable := map[*term]kinds{}
	var visit func(t *term, k kinds)
	visit = func(t *term, k kinds) {
		if old, seen := usable[t]; seen {
			k &= old
			if k == old {
				return
			}
		}
		usable[t] = k
		for _, c := range t.candidates {
			for _, in := range c.inputs {
				if in.group.term != nil {
					visit(in.group.term, k&^in.blocks)
				}
			}
		}
	}
	visit(q.root, q.accepted())
	return usable
}
