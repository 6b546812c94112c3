package recording

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// shape is what holds of an expression's result whatever the data.
type shape struct {
	// name is the metric name of every series, "" if they have none.
	name string
	// mixed is set if the names may differ, which recording would lose.
	mixed bool
	// labels may be present; varying may differ between series; no two series
	// agree on all of key.
	labels, varying, key labelset.Set
	// copied are those that every series has just as some selected series does.
	copied labelset.Set
	// fallible is set if some data would make the evaluation fail. A rule that
	// fails writes no staleness markers, so its readers would go on with old
	// values where they used to fail too.
	fallible bool
}

func (s shape) recordable() bool { return !s.fallible && !s.mixed }

func (s shape) nameless() shape {
	s.name, s.mixed = "", false
	return s
}

// keeping is the shape once series are merged on the kept labels.
func (s shape) keeping(kept labelset.Set) shape {
	s.labels, s.varying = s.labels.And(kept), s.varying.And(kept)
	s.key = s.varying
	s.copied = s.copied.And(kept)
	return s
}

func (s shape) adding(added labelset.Set) shape {
	s.fallible = s.fallible || !s.key.And(added).Empty() || added.Has(model.MetricNameLabel)
	s.labels, s.varying = s.labels.Or(added), s.varying.Or(added)
	s.copied = s.copied.Minus(added)
	return s
}

// perSeries are the functions that map each series to one value, on its own,
// and drop nothing from its labels but the name.
var perSeries = strings.Fields(`abs acos acosh asin asinh atan atanh avg_over_time ceil changes clamp clamp_max clamp_min
	cos cosh count_over_time day_of_month day_of_week day_of_year days_in_month deg delta deriv exp floor histogram_avg
	histogram_count histogram_stddev histogram_stdvar histogram_sum hour idelta increase irate ln log10 log2 mad_over_time
	max_over_time min_over_time minute month predict_linear present_over_time quantile_over_time rad rate resets round sgn
	sin sinh sqrt stddev_over_time stdvar_over_time sum_over_time tan tanh timestamp year`)

func shapeOf(e parser.Expr) shape {
	switch e := e.(type) {
	case *parser.NumberLiteral, *parser.StringLiteral:
		return shape{}
	case *parser.ParenExpr:
		return shapeOf(e.Expr)
	case *parser.UnaryExpr:
		if e.Op == parser.ADD {
			return shapeOf(e.Expr)
		}
		return shapeOf(e.Expr).nameless()
	case *parser.VectorSelector:
		return selectorShape(e)
	case *parser.MatrixSelector:
		s := shapeOf(e.VectorSelector)
		s.fallible = s.fallible || e.RangeExpr != nil
		return s
	case *parser.SubqueryExpr:
		s := shapeOf(e.Expr).keeping(labelset.All)
		s.fallible = s.fallible || s.mixed || e.RangeExpr != nil || e.StepExpr != nil || e.OriginalOffsetExpr != nil
		return s
	case *parser.AggregateExpr:
		return aggregateShape(e)
	case *parser.BinaryExpr:
		return binaryShape(e)
	case *parser.Call:
		return callShape(e)
	}
	return shape{fallible: true}
}

func selectorShape(e *parser.VectorSelector) shape {
	name := workload.Selector(e.LabelMatchers).Metric()
	s := shape{name: name, labels: labelset.All, varying: labelset.All, copied: labelset.All}
	for _, m := range e.LabelMatchers {
		if m.Type == labels.MatchEqual {
			s.varying = s.varying.Minus(labelset.Of(m.Name))
		}
	}
	s.key = s.varying
	s.fallible = s.name == "" || e.Anchored || e.Smoothed || e.OriginalOffsetExpr != nil
	return s
}

func aggregateShape(e *parser.AggregateExpr) shape {
	s, kept := shapeOf(e.Expr), labelset.Grouping(e)
	s.fallible = s.fallible || !e.Without && kept.Has(model.MetricNameLabel)
	k, literal := e.Param.(*parser.NumberLiteral)
	switch {
	case e.Param == nil, e.Op == parser.QUANTILE && literal:
		return s.keeping(kept).nameless()
	case (e.Op == parser.TOPK || e.Op == parser.BOTTOMK) && literal && k.Val >= 1 && k.Val < 1e9:
		if k.Val == 1 {
			s.key = s.varying.And(kept)
		}
		return s
	}
	return shape{fallible: true}
}

var arithmetic = []parser.ItemType{parser.ADD, parser.SUB, parser.MUL, parser.DIV, parser.MOD, parser.POW, parser.ATAN2}

func binaryShape(e *parser.BinaryExpr) shape {
	s, other := shapeOf(e.LHS), shapeOf(e.RHS)
	vm := e.VectorMatching
	if e.LHS.Type() == parser.ValueTypeScalar || vm != nil && vm.Card == parser.CardOneToMany {
		s, other = other, s
	}
	s.fallible = s.fallible || other.fallible || matchesOnName(vm)
	switch {
	case e.Op == parser.LOR:
		all := s.labels.Or(other.labels)
		return shape{
			name: s.name, mixed: s.mixed || other.mixed || s.name != other.name, fallible: s.fallible,
			labels: all, varying: all, key: all, copied: s.copied.And(other.copied),
		}
	case e.Op.IsSetOperator():
		return s
	case slices.Contains(arithmetic, e.Op), e.ReturnBool:
		s = s.nameless()
	case !e.Op.IsComparisonOperator():
		s.fallible = true
	}
	if vm == nil {
		return s
	}
	signature := labelset.Matching(vm)
	s.fallible = s.fallible || !signature.Covers(other.key) || vm.FillValues != parser.VectorMatchFillValues{}
	if vm.Card != parser.CardOneToOne {
		return s.adding(labelset.Of(vm.Include...))
	}
	s.fallible = s.fallible || !signature.Covers(s.key)
	if vm.On {
		s = s.nameless()
	}
	return s.keeping(signature)
}

func matchesOnName(vm *parser.VectorMatching) bool {
	return vm != nil && slices.Contains(slices.Concat(vm.MatchingLabels, vm.Include), model.MetricNameLabel)
}

func callShape(e *parser.Call) shape {
	var s shape
	fallible := false
	for _, arg := range e.Args {
		a := shapeOf(arg)
		fallible = fallible || a.fallible
		if arg.Type() == parser.ValueTypeVector || arg.Type() == parser.ValueTypeMatrix {
			s = a
		}
	}
	s.fallible = fallible
	switch name := e.Func.Name; {
	case slices.Contains(perSeries, name):
		return s.nameless()
	case name == "holt_winters", name == "double_exponential_smoothing":
		s.fallible = fallible || !isFraction(e.Args[1]) || !isFraction(e.Args[2])
		return s.nameless()
	case name == "last_over_time":
		return s
	case name == "vector", name == "scalar", name == "time", name == "pi":
		return shape{fallible: fallible}
	case name == "absent", name == "absent_over_time":
		return shape{labels: labelset.All, varying: labelset.All, fallible: fallible}
	case name == "histogram_quantile" && !s.mixed:
		s.copied = s.copied.Minus(labelset.Of(model.BucketLabel))
		return s.keeping(labelset.All).nameless() // A native histogram keeps even a label "le".
	case name == "label_replace":
		to, toLiteral := e.Args[1].(*parser.StringLiteral)
		pattern, patternLiteral := e.Args[4].(*parser.StringLiteral)
		if toLiteral && patternLiteral && to.Val != "" {
			if _, err := regexp.Compile(pattern.Val); err == nil {
				return s.adding(labelset.Of(to.Val))
			}
		}
	}
	return shape{fallible: true}
}

func isFraction(e parser.Expr) bool {
	n, ok := e.(*parser.NumberLiteral)
	return ok && 0 < n.Val && n.Val < 1
}
