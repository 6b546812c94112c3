package recording

import (
	"regexp"
	"slices"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// reader is an expression that may be rewritten: a rule's, a panel's, or that
// of a result that is not recorded yet.
type reader struct {
	text string
	root parser.Expr
	rule *rulefile.Rule
	// panel is set for a dashboard's query, whose root has stand-ins for variables.
	panel *panel
	// position orders the rules of all files. A result not yet recorded has
	// that of the first rule that could read it.
	position int
	// defines is the result that the expression gives, if it is recorded.
	defines *result

	// sites are the outermost; all has the nested ones too.
	sites, all []*site
}

// site is a subexpression that a read of recorded series could replace.
type site struct {
	reader *reader
	expr   parser.Expr
	// from and to are its place in the reader's text, with its parentheses.
	from, to int
	key      string
	shape    shape
	view     *view
	around   surroundings
	children []*site

	options []*option
	// chosen is nil if the plan computes the site in place.
	chosen *option
}

// surroundings say what the rest of an expression notices of a subexpression.
type surroundings struct {
	name nameUse
	// fragile is set where a change in the last bit of a value can grow: through
	// cancellation, rounding or a test for equality.
	fragile bool
	// special is set where a selector means more than its series do.
	special bool
}

type nameUse int

const (
	nameIgnored nameUse = iota
	// nameCompared: it matters only whether two series have the same name.
	nameCompared
	nameSeen
)

// seesAllLabels finds the templates that can show an alert's metric name.
var seesAllLabels = regexp.MustCompile(`__name__|(\$labels|\.Labels)([^.\w]|$)|[\s({|-][.$][\s)}|]`)

func (rd *reader) rootSurroundings() surroundings {
	if rd.panel != nil {
		return surroundings{name: nameSeen}
	}
	if rd.rule != nil && rd.rule.Alert != "" {
		for _, templates := range []map[string]string{rd.rule.Annotations, rd.rule.AllLabels()} {
			for _, text := range templates {
				for _, action := range templateAction.FindAllString(text, -1) {
					if seesAllLabels.MatchString(action) {
						return surroundings{name: nameSeen}
					}
				}
			}
		}
	}
	return surroundings{}
}

var templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

// findSites walks down from an expression, and returns the outermost sites.
func (r *round) findSites(rd *reader, outer parser.Expr, around surroundings) []*site {
	e := canon.Bare(outer)
	var inner []*site
	for _, o := range operands(e, around) {
		if !o.closed {
			inner = append(inner, r.findSites(rd, o.expr, o.surroundings)...)
		}
	}
	if _, bare := e.(*parser.VectorSelector); bare || e.Type() != parser.ValueTypeVector || len(parser.ExtractSelectors(e)) == 0 {
		return inner
	}
	place := outer.PositionRange()
	s := &site{reader: rd, expr: e, from: int(place.Start), to: int(place.End), shape: shapeOf(e), around: around, children: inner}
	if !s.shape.recordable() || !s.placed() {
		return inner
	}
	s.key, s.view = r.keyAt(e, rd.position), r.viewAt(e, rd.position)
	if rd.panel != nil && !rd.panel.admits(s) {
		return inner
	}
	rd.all = append(rd.all, s)
	return []*site{s}
}

// placed makes sure that the parser's positions cut out just this expression.
func (s *site) placed() bool {
	text := s.reader.parsedText()
	if s.from < 0 || s.to > len(text) || s.from >= s.to {
		return false
	}
	cut, err := workload.ParseExpr(text[s.from:s.to])
	return err == nil && canon.Key(cut) == canon.Key(s.expr)
}

type operand struct {
	expr parser.Expr
	surroundings
	// closed operands are left as they are. A subquery runs at other instants
	// than the rule, and topk breaks ties by the order of its input.
	closed bool
}

func operands(e parser.Expr, around surroundings) []operand {
	switch e := e.(type) {
	case *parser.UnaryExpr:
		return []operand{{expr: e.Expr, surroundings: surroundings{name: around.name, fragile: around.fragile}}}
	case *parser.MatrixSelector:
		return []operand{{e.VectorSelector, around, true}}
	case *parser.SubqueryExpr:
		return []operand{{e.Expr, around, true}}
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
	o := operand{expr: e.Expr}
	if !e.Without && slices.Contains(e.Grouping, model.MetricNameLabel) {
		o.name = nameSeen
	}
	o.closed = e.Param != nil && e.Op != parser.QUANTILE
	o.fragile = around.fragile || o.closed || e.Op == parser.STDDEV || e.Op == parser.STDVAR
	if e.Param == nil {
		return []operand{o}
	}
	return []operand{{e.Param, surroundings{fragile: true}, true}, o}
}

func binaryOperands(e *parser.BinaryExpr, around surroundings) []operand {
	both := surroundings{name: around.name, fragile: around.fragile || amplifies(e)}
	switch {
	case matchesOnName(e.VectorMatching), e.Op == parser.LOR && around.name == nameCompared:
		both.name = nameSeen
	case isArithmetic(e.Op), e.ReturnBool:
		both.name = nameIgnored
	}
	right := both
	if e.Op == parser.LAND || e.Op == parser.LUNLESS {
		if right.fragile = false; !matchesOnName(e.VectorMatching) {
			right.name = nameIgnored
		}
	}
	return []operand{{expr: e.LHS, surroundings: both}, {expr: e.RHS, surroundings: right}}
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
	ratio := false
	parser.Inspect(e, func(n parser.Node, _ []parser.Node) error {
		b, ok := n.(*parser.BinaryExpr)
		ratio = ratio || ok && b.Op == parser.DIV
		return nil
	})
	return e.Op.IsComparisonOperator() && (e.VectorMatching != nil || ratio && (whole(e.LHS) || whole(e.RHS)))
}

func callOperands(e *parser.Call, around surroundings) (all []operand) {
	o := operand{surroundings: surroundings{fragile: around.fragile}}
	switch name := e.Func.Name; name {
	case "absent", "timestamp":
		o.special = true
	case "ceil", "floor", "round", "sgn", "changes", "resets", "delta", "idelta", "deriv", "rate", "irate", "increase":
		o.fragile = true
	case "histogram_quantile":
		o.name, o.fragile = nameCompared, true
	case "label_replace", "label_join":
		o.name = max(around.name, nameCompared)
		if slices.ContainsFunc(e.Args[1:], func(arg parser.Expr) bool { return canon.Bare(arg).String() == `"__name__"` }) {
			o.name = nameSeen
		}
	case "sort", "sort_desc":
		o.name = around.name
	default:
		o.closed = !slices.Contains(perSeries, name) && name != "scalar" && name != "vector"
	}
	for _, o.expr = range e.Args {
		all = append(all, o)
	}
	return all
}

// fragileReads calls visit with each metric name that e reads in fragile surroundings.
func fragileReads(e parser.Expr, around surroundings, visit func(name string)) {
	e = canon.Bare(e)
	if selector, ok := e.(*parser.VectorSelector); ok && around.fragile {
		visit(memstore.Name(selector.LabelMatchers))
	}
	for _, o := range operands(e, around) {
		fragileReads(o.expr, o.surroundings, visit)
	}
}
