package recording

import (
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// keyAt is equal for expressions that give the same result at their positions:
// they are spelled alike, and no rule between them writes what they read.
func (r *round) keyAt(e parser.Expr, position int) string {
	key := canon.Key(e)
	for _, name := range metrics(e) {
		writes, _ := slices.BinarySearch(r.writers[name], position)
		key += " " + strconv.Itoa(writes)
	}
	return key
}

// metrics has the name that each selector of an expression reads, or "" where there may be several.
func metrics(e parser.Expr) (names []string) {
	for v := range canon.Nodes[*parser.VectorSelector](e) {
		names = append(names, workload.Selector(v.LabelMatchers).Metric())
	}
	return names
}

// view is an expression that treats each series of one selector on its own,
// and may then aggregate them. A view that selects more and keeps more labels
// can be filtered and rolled up to give it.
type view struct {
	// family is equal for views that differ only in filter and kept.
	family string
	// inner is the expression below the aggregation.
	inner parser.Expr
	// op is the aggregation, or 0.
	op     parser.ItemType
	filter []*labels.Matcher
	kept   labelset.Set
}

// reserved matchers are on labels that functions drop, so they cannot be applied later.
func reserved(m *labels.Matcher) bool { return strings.HasPrefix(m.Name, "__") }

func (r *round) viewAt(e parser.Expr, position int) *view {
	v := &view{inner: canon.Bare(e), kept: labelset.All}
	if a, ok := v.inner.(*parser.AggregateExpr); ok && a.Param == nil {
		v.inner, v.op, v.kept = canon.Bare(a.Expr), a.Op, labelset.Grouping(a)
	}
	selector := soleSelector(v.inner)
	if selector == nil || v.op == 0 && v.inner == parser.Expr(selector) {
		return nil
	}
	v.filter = slices.DeleteFunc(workload.NewSelector(selector.LabelMatchers), reserved)
	v.family = strconv.Itoa(int(v.op)) + r.keyAt(v.selecting(nil), position)
	return v
}

// soleSelector returns the selector whose series e maps one by one, or nil.
func soleSelector(e parser.Expr) *parser.VectorSelector {
	var operands []parser.Expr
	switch e := canon.Bare(e).(type) {
	case *parser.VectorSelector:
		return e
	case *parser.MatrixSelector:
		return soleSelector(e.VectorSelector)
	case *parser.BinaryExpr:
		operands = []parser.Expr{e.LHS, e.RHS}
	case *parser.Call:
		if slices.Contains(perSeries, e.Func.Name) {
			operands = slices.Clone(e.Args)
		}
	}
	operands = slices.DeleteFunc(operands, func(e parser.Expr) bool {
		return e.Type() == parser.ValueTypeScalar && len(metrics(e)) == 0
	})
	if len(operands) != 1 {
		return nil
	}
	return soleSelector(operands[0])
}

func (v *view) selector() workload.Selector {
	return workload.NewSelector(soleSelector(v.inner).LabelMatchers)
}

func (v *view) selecting(filter []*labels.Matcher) parser.Expr {
	return canon.Reselect(v.inner, func(old workload.Selector) workload.Selector {
		return append(slices.DeleteFunc(old, func(m *labels.Matcher) bool { return !reserved(m) }), filter...)
	})
}

// variant is the view of the same family with another filter and other labels.
func (v *view) variant(filter []*labels.Matcher, kept labelset.Set) parser.Expr {
	if v.op == 0 {
		return v.selecting(filter)
	}
	return kept.Aggregate(v.op, v.selecting(filter))
}

// beyond returns the view's matchers that a wider filter lacks, or false if
// that filter is not made of the view's own.
func (v *view) beyond(wider []*labels.Matcher) ([]*labels.Matcher, bool) {
	extra := slices.DeleteFunc(slices.Clone(v.filter), func(m *labels.Matcher) bool {
		return slices.ContainsFunc(wider,
			func(w *labels.Matcher) bool { return w.Name == m.Name && w.Type == m.Type && w.Value == m.Value })
	})
	return extra, len(v.filter)-len(extra) == len(wider)
}

// needs is the labels that a result must keep for the view to apply these matchers to it.
func (v *view) needs(extra []*labels.Matcher) labelset.Set {
	return v.kept.Or(labelset.OfMatchers(extra))
}
