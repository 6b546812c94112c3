package planner

import (
	"slices"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/labelset"
)

// exactFamily is the state that answers each range function.
var exactFamily = map[string]Family{
	"sum_over_time": Sum, "count_over_time": Count, "min_over_time": Min, "max_over_time": Max,
	"rate": Counter, "increase": Counter,
}

// mergedBy is the aggregation that merging a family's states across series amounts
// to. Counters have none: each series has resets and extrapolation of its own.
var mergedBy = map[Family]parser.ItemType{Sum: parser.SUM, Count: parser.SUM, Min: parser.MIN, Max: parser.MAX}

// exactReader is a term that exact states can answer.
type exactReader struct {
	*term
	// leaf is the range function: the term itself, or what it aggregates by grouping.
	leaf     *term
	grouping *labelset.Set
}

// addExactStates offers pane chains of exact states, per series and per group.
func (b *builder) addExactStates() {
	var perSeries, grouped buckets[string, exactReader]
	key := func(leaf *term) string { return string(exactFamily[leaf.function()]) + " " + leaf.reads[0].key() }
	for _, t := range b.terms {
		if exactFamily[t.function()] != "" {
			perSeries.add(key(t), exactReader{t, t, nil})
		} else if e := t.aggregation(); e != nil && e.Op == mergedBy[exactFamily[t.args[0].function()]] {
			grouped.add(key(t.args[0]), exactReader{t, t.args[0], new(labelset.Grouping(e))})
		}
	}
	for _, readers := range perSeries.all {
		b.addExactChains(nil, readers)
	}
	for _, readers := range grouped.all {
		for _, equal := range groupingsOf(readers).all {
			grouping := equal[0]
			b.addExactChains(&grouping, slices.DeleteFunc(slices.Clone(readers), func(r exactReader) bool {
				return !grouping.Covers(*r.grouping)
			}))
		}
	}
}

// groupingsOf is the readers' groupings, and the coarsest that covers them all.
func groupingsOf(readers []exactReader) *buckets[string, labelset.Set] {
	var all buckets[string, labelset.Set]
	var common labelset.Set
	for _, r := range readers {
		all.add(r.grouping.String(), *r.grouping)
		common = common.Or(*r.grouping)
	}
	all.add(common.String(), common)
	return &all
}

func (b *builder) addExactChains(grouping *labelset.Set, readers []exactReader) {
	if b.stopped() {
		return
	}
	leaf := readers[0].leaf
	s := summary{stream: leaf.reads[0].stream, State: State{Family: exactFamily[leaf.function()], Grouping: grouping},
		states: leaf.rows}
	if grouping != nil {
		s.states = b.sizes.Group(leaf.shape, *grouping).Rows
	}
	var uses []paneUse
	for _, r := range readers {
		uses = append(uses, b.paneUses(r.users, r.leaf.reads[0].window, nil)...)
	}
	for _, ch := range b.chains(s, uses) {
		if b.stopped() {
			return
		}
		for _, r := range readers {
			c, label, work := b.merge(ch, s, r.leaf.reads[0].window, r.users)
			if c == nil {
				continue
			}
			c.op.Kind, c.op.Expr, c.op.Function, c.op.State.Grouping = Combine, r.expr, r.leaf.function(), r.grouping
			work += r.rows * (b.stateCosts(s.State).Read + b.costs.Operations.OutputRow)
			b.add(r.group, "panes-"+ch.group.id, label, work, c)
		}
	}
}
