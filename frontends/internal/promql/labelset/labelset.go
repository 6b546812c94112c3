// Package labelset is the algebra of the label names that PromQL's by, without,
// on and ignoring clauses keep.
package labelset

import (
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

// Set is some label names, or all but some. The zero value is empty.
type Set struct {
	// Except makes it every label but Names.
	Except bool
	// Names are sorted and distinct.
	Names []string
}

// All is every label.
var All = Set{Except: true}

// Of is the set of these labels.
func Of(names ...string) Set {
	names = slices.Clone(names)
	slices.Sort(names)
	return Set{Names: slices.Compact(names)}
}

// OfKeys is the names of some labels.
func OfKeys(values map[string]string) Set { return Set{Names: slices.Sorted(maps.Keys(values))} }

// Grouping is the labels that an aggregation groups by.
func Grouping(a *parser.AggregateExpr) Set { return Set{a.Without, Of(a.Grouping...).Names} }

// Matching is the labels on which a binary operation matches series.
func Matching(m *parser.VectorMatching) Set { return Set{!m.On, Of(m.MatchingLabels...).Names} }

// OfMatchers is the labels that the matchers test.
func OfMatchers(matchers []*labels.Matcher) Set {
	var names []string
	for _, m := range matchers {
		names = append(names, m.Name)
	}
	return Of(names...)
}

// Aggregate is the aggregation of expr that keeps these labels.
func (s Set) Aggregate(op parser.ItemType, expr parser.Expr) *parser.AggregateExpr {
	return &parser.AggregateExpr{Op: op, Expr: expr, Grouping: s.Names, Without: s.Except}
}

// String is the by or without clause that keeps these labels.
func (s Set) String() string {
	if s.Empty() {
		return "by ()"
	}
	return strings.TrimSpace(strings.TrimPrefix(s.Aggregate(parser.SUM, nil).ShortString(), "sum"))
}

// Has reports whether the label is in the set.
func (s Set) Has(name string) bool { return slices.Contains(s.Names, name) != s.Except }

// Not is the complement.
func (s Set) Not() Set { return Set{!s.Except, s.Names} }

// And is the intersection.
func (s Set) And(t Set) Set {
	all := Of(slices.Concat(s.Names, t.Names)...).Names
	except := s.Except && t.Except
	return Set{except, slices.DeleteFunc(all, func(n string) bool { return (s.Has(n) && t.Has(n)) == except })}
}

// Or is the union.
func (s Set) Or(t Set) Set { return s.Not().And(t.Not()).Not() }

// Minus is the labels of s that are not in t.
func (s Set) Minus(t Set) Set { return s.And(t.Not()) }

// Empty reports whether the set has no label.
func (s Set) Empty() bool { return !s.Except && len(s.Names) == 0 }

// Covers reports whether every label of t is in s.
func (s Set) Covers(t Set) bool {
	if t.Except {
		return s.Except && !slices.ContainsFunc(s.Names, t.Has)
	}
	return !slices.ContainsFunc(t.Names, s.Not().Has)
}
