package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/document"
	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// term is a PromQL value that some query needs or could use.
type term struct {
	*group
	expr parser.Expr
	// site is a query in which expr means this term.
	site *query
	// scope is all that sets it apart from other terms that print alike.
	scope string
	shape estimate.Shape
	// args are the terms of its operands. A leaf has none, and reads samples.
	args  []*term
	reads []read
	// pattern is set for a leaf that maps each series of one metric to a value:
	// it is the expression without its matchers.
	pattern string
	// estimable holds the patterns or keys of the quantiles in it.
	estimable []string
}

func (b *builder) addQuery(q *query) error {
	q.root = b.term(canon.Form(q.Expr, q.Schedule.Step, q.Schedule.Span), q)
	q.root.use(q.index)
	if !b.NoRawData || len(workload.Selectors(q.Expr)) == 0 {
		return nil
	}
	var cause string
	switch {
	case b.NoIngestion:
		cause = "no state can be built at ingestion"
	case q.AdHoc:
		cause = "no state can be built at ingestion for a query that is not known ahead, or whose data is not arriving"
	case canon.Any(q.Expr, hasTimestamp):
		cause = "no state built at ingestion reaches back to an @ time"
	default:
		return nil
	}
	return &document.Error{File: q.Origin.File, Line: q.Origin.Line, Name: q.Name,
		Err: fmt.Errorf("%w, and %s", ErrNoData, cause)}
}

// term returns the term of a canonical expression, adding it with its plain
// candidate on first use.
func (b *builder) term(expr parser.Expr, site *query) *term {
	operands := operandsOf(expr)
	t := &term{expr: expr, site: site, shape: b.sizes.Shape(expr)}
	var scopes []string
	for _, operand := range operands {
		arg := b.term(operand, site)
		t.args, t.estimable, scopes = append(t.args, arg), append(t.estimable, arg.estimable...), append(scopes, arg.scope)
	}
	if operands == nil {
		t.reads = b.readsOf(expr, site)
		for _, r := range t.reads {
			scopes = append(scopes, r.scope)
		}
	}
	scopes = append(scopes, hiddenMeaning(expr, site))
	t.scope = strings.Join(slices.Compact(slices.Sorted(slices.Values(scopes))), "")

	text := expr.String()
	g, fresh := b.group("value "+text+t.scope, text)
	if !fresh {
		return g.term
	}
	t.group, g.term, b.terms = g, t, append(b.terms, t)
	g.rows, g.bytes = t.shape.Rows, t.shape.Rows*rowBytes
	t.findPattern()
	if _, ok := t.quantile(); ok {
		t.estimable = append(t.estimable, cmp.Or(t.pattern, g.id))
	}
	c := &candidate{op: Op{Kind: Evaluate, Expr: expr, Args: operands}}
	for i, arg := range t.args {
		c.inputs = append(c.inputs, input{group: arg.group, blocks: anyError &^ b.passed(t, operands[i])})
	}
	for _, r := range t.reads {
		c.inputs = append(c.inputs, b.samples(r, t.group))
	}
	work := b.work.Operator(expr)
	if operands == nil {
		work = b.work.Of(expr).Operators
	}
	b.add(g, "exact", "evaluate"+operator(expr), work, c)
	return t
}

// operator names the outermost step of an expression, after a space.
func operator(expr parser.Expr) string {
	switch e := expr.(type) {
	case *parser.AggregateExpr:
		return " " + strings.TrimSpace(e.ShortString())
	case *parser.BinaryExpr:
		return " " + e.ShortString()
	case *parser.Call:
		return " " + e.Func.Name
	}
	return ""
}

// operandsOf returns the operands that are terms of their own: none for an
// operator that needs the samples or the text of a selector. Constants stay inline.
func operandsOf(expr parser.Expr) []parser.Expr {
	switch e := expr.(type) {
	case *parser.MatrixSelector, *parser.SubqueryExpr:
		return nil
	case *parser.Call:
		matrix := slices.ContainsFunc(e.Args, func(arg parser.Expr) bool { return arg.Type() == parser.ValueTypeMatrix })
		literal := slices.Contains([]string{"absent", "timestamp", "start_timestamp"}, e.Func.Name) && isSelector(e.Args[0])
		if matrix || literal || e.Func.Name == "info" {
			return nil
		}
	}
	var operands []parser.Expr
	for operand := range canon.Operands(expr) {
		if canon.Any(operand, isSelector) {
			operands = append(operands, canon.Bare(operand))
		}
	}
	return operands
}

func isSelector(node parser.Node) bool {
	_, ok := node.(*parser.VectorSelector)
	return ok
}

func hasTimestamp(node parser.Node) bool {
	_, timestamp, _ := canon.Modifiers(node)
	return timestamp != nil
}

// hiddenMeaning is what the expression's value depends on that its text does not show.
func hiddenMeaning(expr parser.Expr, site *query) string {
	var hidden string
	ranged := canon.Any(expr, func(node parser.Node) bool {
		_, _, startOrEnd := canon.Modifiers(node)
		return startOrEnd != 0
	})
	for call := range canon.Nodes[*parser.Call](expr) {
		ranged = ranged || slices.Contains([]string{"start", "end", "range", "step"}, call.Func.Name)
		if v := canon.AbsentSelector(call); v != nil {
			hidden += fmt.Sprint(" ", v.LabelMatchers)
		}
	}
	if ranged {
		hidden += fmt.Sprintf(" over %v by %v", site.Schedule.Span, site.Schedule.Step)
	}
	return hidden
}

func (t *term) findPattern() {
	if len(t.reads) != 1 || t.reads[0].selector.Metric() == "" || t.expr.Type() != parser.ValueTypeVector {
		return
	}
	if call, ok := t.expr.(*parser.Call); ok && (canon.Range(t.expr) == nil || call.Func.Name == "absent_over_time") {
		return
	}
	nameOnly := func(s workload.Selector) workload.Selector { return s[:1] }
	t.pattern = canon.Reselect(t.expr, nameOnly).String() + t.scope
}

// function is the name of the range function that states can answer for the term,
// or "" if its window does not slide with time or its samples are not floats.
func (t *term) function() string {
	if canon.Range(t.expr) == nil || t.pattern == "" || !t.reads[0].plain || t.reads[0].series.Type == "native_histogram" {
		return ""
	}
	return t.expr.(*parser.Call).Func.Name
}

// aggregation returns the term's expression if it aggregates one term. Grouping by
// the metric name is left alone, since some operators drop it and some do not.
func (t *term) aggregation() *parser.AggregateExpr {
	e, ok := t.expr.(*parser.AggregateExpr)
	if !ok || len(t.args) != 1 || !canon.Any(e.Expr, isSelector) || slices.Contains(e.Grouping, nameLabel) {
		return nil
	}
	return e
}

// quantile returns the quantile that the term asks for, if a sketch could give it.
func (t *term) quantile() (float64, bool) {
	var param parser.Expr
	if e := t.aggregation(); e != nil && e.Op == parser.QUANTILE {
		param = e.Param
	} else if t.function() == "quantile_over_time" {
		param = t.expr.(*parser.Call).Args[0]
	}
	q, ok := param.(*parser.NumberLiteral)
	if !ok {
		return 0, false
	}
	return q.Val, q.Val >= 0 && q.Val <= 1
}
