package canon

import (
	"iter"
	"time"

	"github.com/prometheus/prometheus/promql/parser"
)

// Bare strips outer parentheses.
func Bare(expr parser.Expr) parser.Expr {
	for {
		paren, ok := expr.(*parser.ParenExpr)
		if !ok {
			return expr
		}
		expr = paren.Expr
	}
}

// Any reports whether some node of the tree passes the test.
func Any(node parser.Node, test func(parser.Node) bool) bool {
	if test(node) {
		return true
	}
	for child := range parser.ChildrenIter(node) {
		if Any(child, test) {
			return true
		}
	}
	return false
}

// Nodes yields the nodes of one type in a tree, each before those within it.
func Nodes[T parser.Node](root parser.Node) iter.Seq[T] {
	return func(yield func(T) bool) {
		Any(root, func(node parser.Node) bool {
			found, ok := node.(T)
			return ok && !yield(found)
		})
	}
}

// Operands yields the expressions directly below another.
func Operands(e parser.Expr) iter.Seq[parser.Expr] {
	return func(yield func(parser.Expr) bool) {
		parser.ChildrenIter(e)(func(child parser.Node) bool { return yield(child.(parser.Expr)) })
	}
}

// Modifiers returns the offset and the @ of a selector or subquery, and zeros for any other node.
func Modifiers(node parser.Node) (offset time.Duration, timestamp *int64, startOrEnd parser.ItemType) {
	switch n := node.(type) {
	case *parser.VectorSelector:
		return n.OriginalOffset, n.Timestamp, n.StartOrEnd
	case *parser.SubqueryExpr:
		return n.OriginalOffset, n.Timestamp, n.StartOrEnd
	}
	return 0, nil, 0
}

// MayLookAhead reports whether a node may read data that is later than the step it is evaluated for.
func MayLookAhead(node parser.Node) bool {
	offset, timestamp, startOrEnd := Modifiers(node)
	return offset < 0 || timestamp != nil || startOrEnd != 0
}

// Ranks reports whether a node is a topk or a bottomk.
func Ranks(node parser.Node) bool {
	a, ok := node.(*parser.AggregateExpr)
	return ok && (a.Op == parser.TOPK || a.Op == parser.BOTTOMK)
}

// Range returns the range selector that a function reads, if any.
func Range(node parser.Node) *parser.MatrixSelector {
	if call, ok := node.(*parser.Call); ok {
		for _, arg := range call.Args {
			if m, ok := Bare(arg).(*parser.MatrixSelector); ok {
				return m
			}
		}
	}
	return nil
}
