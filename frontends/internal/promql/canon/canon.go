// Package canon puts PromQL into a form in which equal expressions print alike.
package canon

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// Form returns a copy of expr with matchers and labels sorted, durations worked
// out, and only the parentheses it needs. Step and span are the range query's.
func Form(expr parser.Expr, step, span time.Duration) parser.Expr {
	return copier{step: step, span: span}.copy(expr)
}

// Key is equal for expressions that differ only in how they are written. The
// names of recording rules end in its hash, so its text must never change.
func Key(expr parser.Expr) string { return copier{explicit: true}.copy(expr).String() }

// RollUp gives the aggregation that combines the partial results of another.
var RollUp = map[parser.ItemType]parser.ItemType{
	parser.SUM: parser.SUM, parser.COUNT: parser.SUM, parser.MIN: parser.MIN, parser.MAX: parser.MAX, parser.GROUP: parser.GROUP,
}

// Replace returns a copy of an expression, in which each node for which with
// returns something is replaced by that.
func Replace(expr parser.Expr, with func(parser.Expr) parser.Expr) parser.Expr {
	return copier{with: with}.copy(expr)
}

// Reselect returns a copy of an expression with other matchers in each selector.
func Reselect(expr parser.Expr, matchers func(workload.Selector) workload.Selector) parser.Expr {
	return Replace(expr, func(node parser.Expr) parser.Expr {
		v, ok := node.(*parser.VectorSelector)
		if !ok {
			return nil
		}
		other := *v
		other.LabelMatchers = matchers(workload.NewSelector(v.LabelMatchers))
		return Form(&other, 0, 0)
	})
}

type copier struct {
	step, span time.Duration
	with       func(parser.Expr) parser.Expr
	// explicit puts each operation and number in parentheses, and each metric name in braces.
	explicit bool
}

func (c copier) copy(expr parser.Expr) parser.Expr {
	expr = Bare(expr)
	if c.with != nil && expr != nil {
		if other := c.with(expr); other != nil {
			return other
		}
	}
	switch expr.(type) {
	case *parser.NumberLiteral, *parser.UnaryExpr, *parser.BinaryExpr:
		if c.explicit {
			return &parser.ParenExpr{Expr: c.node(expr)}
		}
	}
	return c.node(expr)
}

// keepsDurations is false for [Form] alone, which knows the range that they may depend on.
func (c copier) keepsDurations() bool { return c.explicit || c.with != nil }

func (c copier) node(expr parser.Expr) parser.Expr {
	switch e := expr.(type) {
	case *parser.NumberLiteral:
		return &parser.NumberLiteral{Val: e.Val, Duration: e.Duration && c.keepsDurations()}
	case *parser.StringLiteral:
		return &parser.StringLiteral{Val: e.Val}
	case *parser.VectorSelector:
		return c.selector(e)
	case *parser.MatrixSelector:
		m := &parser.MatrixSelector{VectorSelector: c.copy(e.VectorSelector)}
		m.Range, m.RangeExpr = c.duration(e.Range, e.RangeExpr, true)
		return m
	case *parser.SubqueryExpr:
		s := &parser.SubqueryExpr{Expr: operand(c.copy(e.Expr), math.MaxInt), Timestamp: clone(e.Timestamp),
			StartOrEnd: e.StartOrEnd}
		s.Range, s.RangeExpr = c.duration(e.Range, e.RangeExpr, true)
		s.Step, s.StepExpr = c.duration(e.Step, e.StepExpr, true)
		s.OriginalOffset, s.OriginalOffsetExpr = c.duration(e.OriginalOffset, e.OriginalOffsetExpr, false)
		return s
	case *parser.UnaryExpr:
		return &parser.UnaryExpr{Op: e.Op, Expr: operand(c.copy(e.Expr), math.MaxInt)}
	case *parser.BinaryExpr:
		return c.binary(e)
	case *parser.AggregateExpr:
		a := labelset.Grouping(e).Aggregate(e.Op, c.copy(e.Expr))
		a.Param = c.copy(e.Param)
		return a
	case *parser.Call:
		return c.call(e)
	}
	return expr
}

func (c copier) selector(e *parser.VectorSelector) *parser.VectorSelector {
	matchers := workload.NewSelector(e.LabelMatchers)
	v := &parser.VectorSelector{
		LabelMatchers: matchers, Timestamp: clone(e.Timestamp), StartOrEnd: e.StartOrEnd,
		Anchored: e.Anchored, Smoothed: e.Smoothed, BypassEmptyMatcherCheck: e.BypassEmptyMatcherCheck,
	}
	if !c.explicit && !strings.HasPrefix(matchers.String(), "{") {
		v.Name = matchers.Metric()
	}
	v.OriginalOffset, v.OriginalOffsetExpr = c.duration(e.OriginalOffset, e.OriginalOffsetExpr, false)
	return v
}

func (c copier) call(e *parser.Call) *parser.Call {
	call := &parser.Call{Func: e.Func}
	for _, arg := range e.Args {
		call.Args = append(call.Args, c.copy(arg))
	}
	from, to := AbsentSelector(e), AbsentSelector(call)
	if from != nil && to != nil && slices.Equal(to.LabelMatchers, workload.NewSelector(from.LabelMatchers)) { // not replaced
		to.LabelMatchers = slices.Clone(from.LabelMatchers)
		slices.SortStableFunc(to.LabelMatchers, func(a, b *labels.Matcher) int { return cmp.Compare(a.Name, b.Name) })
	}
	if e.Func.Name == "info" && len(call.Args) > 1 {
		if v, ok := call.Args[1].(*parser.VectorSelector); ok {
			v.Name = "" // a bare name is not allowed there
		}
	}
	return call
}

// AbsentSelector returns the selector from which absent or absent_over_time
// takes its labels, if any. There the order of one label's matchers counts.
func AbsentSelector(call *parser.Call) *parser.VectorSelector {
	if !strings.HasPrefix(call.Func.Name, "absent") {
		return nil
	}
	arg := Bare(call.Args[0])
	if m, ok := arg.(*parser.MatrixSelector); ok {
		arg = m.VectorSelector
	}
	v, _ := arg.(*parser.VectorSelector)
	return v
}

func (c copier) binary(e *parser.BinaryExpr) *parser.BinaryExpr {
	left, right := precedence[e.Op], precedence[e.Op]+1
	if e.Op == parser.POW {
		left, right = right, left
	}
	b := &parser.BinaryExpr{Op: e.Op, ReturnBool: e.ReturnBool, LHS: operand(c.copy(e.LHS), left),
		RHS: operand(c.copy(e.RHS), right)}
	b.VectorMatching = clone(e.VectorMatching)
	if b.VectorMatching != nil {
		b.VectorMatching.MatchingLabels = labelset.Of(b.VectorMatching.MatchingLabels...).Names
		b.VectorMatching.Include = labelset.Of(b.VectorMatching.Include...).Names
	}
	return b
}

// precedence says how tightly the operators bind. Those left out are comparisons.
var precedence = map[parser.ItemType]int{
	parser.LOR: -2, parser.LAND: -1, parser.LUNLESS: -1, parser.ADD: 1, parser.SUB: 1,
	parser.MUL: 2, parser.DIV: 2, parser.MOD: 2, parser.ATAN2: 2, parser.POW: 3,
}

// operand adds parentheses to an expression that binds less tightly than least.
func operand(expr parser.Expr, least int) parser.Expr {
	loose := false
	switch e := expr.(type) {
	case *parser.BinaryExpr:
		loose = precedence[e.Op] < least
	case *parser.UnaryExpr:
		loose = true
	case *parser.NumberLiteral:
		loose = least > precedence[parser.POW] && (math.Signbit(e.Val) || math.IsInf(e.Val, 1))
	}
	if loose {
		return &parser.ParenExpr{Expr: expr}
	}
	return expr
}

// duration works out a duration expression. One that Prometheus would fail on stays.
func (c copier) duration(plain time.Duration, expr *parser.DurationExpr, positive bool) (time.Duration, *parser.DurationExpr) {
	if expr == nil || c.keepsDurations() {
		return plain, expr
	}
	probe, start := &parser.VectorSelector{OriginalOffsetExpr: expr}, time.Unix(0, 0)
	if _, err := promql.PreprocessExpr(probe, start, start.Add(c.span), c.step); err != nil ||
		positive && probe.OriginalOffset <= 0 {
		return 0, expr
	}
	return probe.OriginalOffset, nil
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
