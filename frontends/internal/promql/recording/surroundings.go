package recording

import (
	"fmt"
	"slices"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// surroundings say what is noticed of a subexpression, beside its labels and its rough values.
type surroundings struct {
	name nameUse
	// fragile is set where a change in the last bit of a value can show: through
	// cancellation, rounding, a test for equality, or a template that prints it.
	fragile bool
	// summed is set where the series are added up, so that their order decides the last bit.
	summed bool
	// ordered is set where the order of the series decides more than that.
	ordered bool
	// special is set where a selector means more than its series do.
	special bool
	// drawn is set throughout a panel.
	drawn bool
}

type nameUse int

const (
	nameIgnored nameUse = iota
	// nameCompared: it matters only whether two series have the same name.
	nameCompared
	nameSeen
)

// passed is what an operator that maps series to series lets through to its operands.
func (s surroundings) passed() surroundings {
	s.name, s.special = nameIgnored, false
	return s
}

type operand struct {
	expr parser.Expr
	surroundings
	// closed says why nothing in the operand may be replaced, or is "".
	closed string
}

// Where names are removed late (promql-delayed-name-removal), an operator that
// reads __name__ sees it through any function, so no trick hides a new rule's.
const readsName = "it reads the metric name, which would be a new rule's"

func operands(e parser.Expr, around surroundings) []operand {
	switch e := e.(type) {
	case *parser.UnaryExpr:
		around.special = false
		return []operand{{expr: e.Expr, surroundings: around}}
	case *parser.MatrixSelector:
		return []operand{{expr: e.VectorSelector, surroundings: around}}
	case *parser.SubqueryExpr:
		return []operand{{e.Expr, around, "a subquery runs at other instants than a rule does"}}
	case *parser.AggregateExpr:
		return aggregateOperands(e, around)
	case *parser.BinaryExpr:
		return binaryOperands(e, around)
	case *parser.Call:
		return callOperands(e, around)
	}
	return nil
}

func aggregateOperands(e *parser.AggregateExpr, around surroundings) []operand {
	o := operand{expr: e.Expr, surroundings: around.passed()}
	if !e.Without && slices.Contains(e.Grouping, model.MetricNameLabel) {
		o.closed = readsName
	}
	switch e.Op {
	case parser.SUM, parser.AVG:
		o.summed = true
	case parser.STDDEV, parser.STDVAR:
		o.summed, o.fragile = true, true
	case parser.COUNT, parser.GROUP: // Whole numbers add up alike in any order, whatever was counted.
		o.summed, o.fragile = false, false
	case parser.MIN, parser.MAX, parser.QUANTILE:
	default:
		o.ordered, o.fragile = true, true
		o.closed = fmt.Sprintf("%s depends on the order and the last bit of its input", e.Op)
	}
	if e.Param == nil {
		return []operand{o}
	}
	return []operand{{e.Param, surroundings{fragile: true}, "it is a parameter"}, o}
}

func binaryOperands(e *parser.BinaryExpr, around surroundings) []operand {
	left := operand{expr: e.LHS, surroundings: around.passed()}
	left.fragile = around.fragile || amplifies(e)
	switch {
	case matchesOnName(e.VectorMatching):
		left.closed = readsName
	case e.Op == parser.LOR && around.name == nameCompared:
		left.name = nameSeen
	case !slices.Contains(arithmetic, e.Op) && !e.ReturnBool:
		left.name = around.name
	}
	right := left
	right.expr = e.RHS
	if e.Op == parser.LAND || e.Op == parser.LUNLESS {
		right.surroundings = surroundings{drawn: around.drawn}
	}
	return []operand{left, right}
}

// amplifies reports whether operands that are equal, or at a round number, are
// a usual case in which the last bit decides the result.
func amplifies(e *parser.BinaryExpr) bool {
	switch e.Op {
	case parser.SUB, parser.MOD, parser.EQLC, parser.NEQ:
		return true
	}
	whole := func(e parser.Expr) bool {
		n, ok := canon.Bare(e).(*parser.NumberLiteral)
		return ok && (n.Val == 1 || n.Val == 100)
	}
	ratio := canon.Any(e, func(n parser.Node) bool {
		b, ok := n.(*parser.BinaryExpr)
		return ok && b.Op == parser.DIV
	})
	return e.Op.IsComparisonOperator() && (e.VectorMatching != nil || ratio && (whole(e.LHS) || whole(e.RHS)))
}

func callOperands(e *parser.Call, around surroundings) (all []operand) {
	o := operand{surroundings: around.passed()}
	switch name := e.Func.Name; name {
	case "absent", "timestamp":
		o.special = true
	case "ceil", "floor", "round", "sgn", "changes", "resets", "delta", "idelta", "deriv", "rate", "irate", "increase":
		o.fragile = true
	case "histogram_quantile":
		// The last bit can move a quantile across empty buckets, as a panel's staleness does anyway.
		o.name = nameCompared
		o.fragile = o.fragile || !o.drawn
	case "label_replace", "label_join":
		o.name = max(around.name, nameCompared)
		if slices.ContainsFunc(e.Args[1:], func(arg parser.Expr) bool { return canon.Bare(arg).String() == `"__name__"` }) {
			o.closed = readsName
		}
	case "sort", "sort_desc":
		o.name = around.name
	default:
		if !slices.Contains(perSeries, name) && name != "scalar" && name != "vector" {
			o.closed = name + " is not known to treat recorded series alike"
		}
	}
	for _, o.expr = range e.Args {
		all = append(all, o)
	}
	return all
}

// eachRead calls visit with each selector of e, and its surroundings.
func eachRead(e parser.Expr, around surroundings, visit func(workload.Selector, surroundings)) {
	e = canon.Bare(e)
	if selector, ok := e.(*parser.VectorSelector); ok {
		visit(workload.NewSelector(selector.LabelMatchers), around)
	}
	for _, o := range operands(e, around) {
		eachRead(o.expr, o.surroundings, visit)
	}
}
