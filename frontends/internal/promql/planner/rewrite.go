package planner

import (
	"cmp"
	"slices"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

const (
	// maxProducers bounds the finer or wider results offered to one term: the smallest.
	maxProducers = 6
	// maxCluster bounds the terms that are compared in pairs.
	maxCluster = 500
)

// derived returns the term of an expression that no query may have asked for,
// and lets the users of reader reach it.
func (b *builder) derived(expr parser.Expr, reader *term) *term {
	t := b.term(expr, reader.site)
	for _, q := range reader.users {
		t.use(q)
	}
	return t
}

// family is equal for the terms that differ in their matchers at most.
func (t *term) family() string { return cmp.Or(t.pattern, t.id) }

// selector is nil for a term that cannot be narrowed.
func (t *term) selector() workload.Selector {
	if t.pattern == "" {
		return nil
	}
	return t.reads[0].selector
}

// splitAverages offers an average as a sum over a count, which merge and roll up.
func (b *builder) splitAverages() {
	var related buckets[string, *term]
	for _, t := range b.terms {
		if e := t.aggregation(); e != nil && (e.Op == parser.AVG || e.Op == parser.SUM || e.Op == parser.COUNT) {
			related.add(t.args[0].family(), t)
		}
	}
	for _, t := range slices.Clone(b.terms) {
		var sum, count parser.Expr
		if e := t.aggregation(); e != nil && e.Op == parser.AVG {
			others := related.values[t.args[0].family()]
			if !slices.ContainsFunc(others, func(o *term) bool { return o != t && b.inStep(o.users, t.users) }) {
				continue
			}
			sum = labelset.Grouping(e).Aggregate(parser.SUM, e.Expr)
			count = labelset.Grouping(e).Aggregate(parser.COUNT, e.Expr)
		} else if t.function() == "avg_over_time" {
			args := t.expr.(*parser.Call).Args
			sum = &parser.Call{Func: parser.Functions["sum_over_time"], Args: args}
			count = &parser.Call{Func: parser.Functions["count_over_time"], Args: args}
		} else {
			continue
		}
		ratio := &parser.BinaryExpr{Op: parser.DIV, LHS: sum, RHS: count,
			VectorMatching: &parser.VectorMatching{Card: parser.CardOneToOne}}
		// The two have the same series in the same order, so this is no join.
		b.add(t.group, "divide", "divide the sum by the count", t.rows*b.costs.Operations.FunctionRow, &candidate{
			op:     Op{Kind: Evaluate, Expr: ratio, Args: []parser.Expr{sum, count}},
			inputs: []input{{group: b.derived(sum, t).group}, {group: b.derived(count, t).group}},
		})
	}
}

// addRollUps derives aggregations from finer or wider ones of the same thing.
func (b *builder) addRollUps() {
	var clusters buckets[string, *term]
	for _, t := range b.terms {
		if e := t.aggregation(); e != nil && canon.RollUp[e.Op] != 0 {
			clusters.add(e.Op.String()+" "+t.args[0].family(), t)
		}
	}
	for _, cluster := range clusters.all {
		for members := range slices.Chunk(cluster, maxCluster) {
			if b.stopped() {
				return
			}
			members = b.withCommonFiner(members)
			for _, coarse := range members {
				for _, fine := range b.smallest(members, coarse, rollsUpTo) {
					b.addRollUp(coarse, fine)
				}
			}
		}
	}
}

// withCommonFiner adds, for each schedule and each input in use, the coarsest
// aggregation of that input from which all the members within it can be derived.
func (b *builder) withCommonFiner(members []*term) []*term {
	var batches buckets[int, *term]
	for _, t := range members {
		for _, q := range t.users {
			if batch := b.queries[q].batch; !slices.Contains(batches.values[batch], t) {
				batches.add(batch, t)
			}
		}
	}
	all := slices.Clone(members)
	for _, batch := range batches.all {
		for _, wide := range batch {
			e := wide.aggregation()
			grouping := labelset.Grouping(e)
			for _, t := range batch {
				if filter, ok := narrowing(t.args[0], wide.args[0]); ok {
					grouping = grouping.Or(labelset.Grouping(t.aggregation())).Or(labelset.OfMatchers(filter))
				}
			}
			if common := b.derived(grouping.Aggregate(e.Op, e.Expr), wide); !slices.Contains(all, common) {
				all = append(all, common)
			}
		}
	}
	return all
}

// narrowing returns the matchers that turn wide into narrow, a term of its family.
// Different terms that select the same series do not count, or each would read the other.
func narrowing(narrow, wide *term) (workload.Selector, bool) {
	if narrow == wide {
		return nil, true
	}
	filter := narrow.selector().Beyond(wide.selector())
	return filter, len(filter) > 0 && filter[0].Name != nameLabel && narrow.selector().Within(wide.selector())
}

func rollsUpTo(fine, coarse *term) bool {
	filter, ok := narrowing(coarse.args[0], fine.args[0])
	return ok && labelset.Grouping(fine.aggregation()).Covers(labelset.Grouping(coarse.aggregation()).Or(labelset.OfMatchers(filter)))
}

// smallest returns the members that can serve the reader and that run in step with it.
func (b *builder) smallest(members []*term, reader *term, serves func(producer, reader *term) bool) []*term {
	var producers []*term
	for _, t := range members {
		if t != reader && serves(t, reader) && b.inStep(t.users, reader.users) {
			producers = append(producers, t)
		}
	}
	slices.SortStableFunc(producers, func(x, y *term) int { return cmp.Compare(x.rows, y.rows) })
	return producers[:min(len(producers), maxProducers)]
}

func (b *builder) addRollUp(coarse, fine *term) {
	e := coarse.aggregation()
	filter, _ := narrowing(coarse.args[0], fine.args[0])
	label, work := "roll up", b.work.Aggregation(fine.rows, coarse.rows)
	if len(filter) > 0 {
		kept := b.sizes.Group(coarse.args[0].shape, labelset.Grouping(fine.aggregation())).Rows
		label = "keep " + filter.String() + " and roll up"
		work = fine.rows*b.costs.Operations.FilterRow + b.work.Aggregation(kept, coarse.rows)
	}
	// The finer aggregation already blocks the errors that this one would.
	b.add(coarse.group, "roll-up-"+fine.id, label, work, &candidate{
		op: Op{
			Kind: RollUp, Selector: filter,
			Expr: labelset.Grouping(e).Aggregate(canon.RollUp[e.Op], fine.expr), Args: []parser.Expr{fine.expr},
		},
		inputs: []input{{group: fine.group}},
	})
}

// addFilters derives a per-series result from the same over more series.
func (b *builder) addFilters() {
	var clusters buckets[string, *term]
	for _, t := range b.terms {
		if t.pattern != "" {
			clusters.add(t.pattern, t)
		}
	}
	wider := func(wide, narrow *term) bool {
		_, ok := narrowing(narrow, wide)
		return ok
	}
	for _, cluster := range clusters.all {
		for members := range slices.Chunk(cluster, maxCluster) {
			if b.stopped() {
				return
			}
			for _, narrow := range members {
				for _, wide := range b.smallest(members, narrow, wider) {
					filter, _ := narrowing(narrow, wide)
					b.add(narrow.group, "filter-"+wide.id, "keep "+filter.String(),
						wide.rows*b.costs.Operations.FilterRow, &candidate{
							op: Op{Kind: Filter, Expr: narrow.expr, Selector: filter}, inputs: []input{{group: wide.group}},
						})
				}
			}
		}
	}
}
