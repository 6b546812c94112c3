package canon

import (
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"
)

// Grouping is an aggregation's by or without clause, with its labels sorted.
type Grouping struct {
	Labels  []string
	Without bool
}

// GroupingOf returns the clause of a canonical aggregation.
func GroupingOf(e *parser.AggregateExpr) Grouping { return Grouping{e.Grouping, e.Without} }

// String is the clause as PromQL.
func (g Grouping) String() string {
	if len(g.Labels) == 0 && !g.Without {
		return "by ()"
	}
	e := parser.AggregateExpr{Op: parser.SUM, Grouping: g.Labels, Without: g.Without}
	return strings.TrimSpace(strings.TrimPrefix(e.ShortString(), "sum"))
}

// Keeps reports whether a label other than the metric name survives.
func (g Grouping) Keeps(label string) bool { return slices.Contains(g.Labels, label) != g.Without }

// Covers reports whether g keeps every label that coarser does.
func (g Grouping) Covers(coarser Grouping) bool {
	if !coarser.Without {
		return !slices.ContainsFunc(coarser.Labels, func(l string) bool { return !g.Keeps(l) })
	}
	return g.Without && !slices.ContainsFunc(g.Labels, coarser.Keeps)
}

// Join is the coarsest grouping that covers both.
func (g Grouping) Join(other Grouping) Grouping {
	switch {
	case g.Without:
		return Grouping{slices.DeleteFunc(slices.Clone(g.Labels), other.Keeps), true}
	case other.Without:
		return other.Join(g)
	}
	return Grouping{Labels: set(slices.Concat(g.Labels, other.Labels))}
}
