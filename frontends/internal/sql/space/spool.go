package space

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/memo"
)

// maxSpoolsPerJoin bounds the spools offered among the parts of the same joins.
const maxSpoolsPerJoin = 4

// measureDetours sets the detour of every group that the root of a planned query reaches.
func (p *planner) measureDetours() {
	for _, g := range slices.Backward(p.groups) {
		for _, a := range g.alts {
			for _, in := range a.inputs {
				in.detour = min(in.detour, g.detour+p.price(a.total)-p.cost(g))
			}
		}
	}
}

// saving is what g's query gains, at best, by getting g for that much work.
func (p *planner) saving(g *group, instead work) float64 {
	return max(0, p.cost(g)-p.price(instead)-g.detour)
}

// lookupMargin covers the error in the number of index lookups, and that
// PostgreSQL may plan them worse than it does the queries that they replace.
const lookupMargin = 1.25

// outlay is what the readers of a spool of g must save for it to be offered.
func (p *planner) outlay(g *group, write work) float64 {
	cost := p.cost(g) + p.price(write)
	if p.Script && g.joinsByIndex() {
		return lookupMargin * cost
	}
	return cost
}

func (g *group) joinsByIndex() bool {
	return g.best.lookup != nil || slices.ContainsFunc(g.best.inputs, (*group).joinsByIndex)
}

func (p *planner) shape(n *node) rel.Shape {
	if n.join == nil {
		return p.canon.Shape(n.rel)
	}
	return p.canon.Subset(n.join.Graph, n.set)
}

// circle is equal for the results that may share. It tells apart those that are
// read in different transactions, and those whose joins are pinned differently, so
// that no query gets around its pinned order by reading another's spool. It also
// keeps what an index alone serves from sharing with what needs the table.
func (p *planner) circle(n *node) string {
	q := n.owner.query
	state := q.State + p.indexOnly(n)
	if p.demands[n.rel] == conditional { // A table would be filled even if no query got to it.
		return state + n.owner.name
	}
	if !n.owner.pinned || n.scan != nil {
		return state
	}
	return fmt.Sprint(state, q.JoinOrder, q.JoinAsWritten)
}

// occurrence is a group with the names of its columns.
type occurrence struct {
	*group
	shape rel.Shape
	// key is equal for those that one spool could stand for.
	key string
	// ways are the candidates from before any spool, by which a spool computes the result.
	ways []*alt
}

// spool is a result that several occurrences could read.
type spool struct {
	// key is equal for the results that it could stand for.
	key         string
	readers     []occurrence
	table       bool
	write, read work
	bytes, gain float64
}

// offerSpools lets equal results run once: in a buffer within one query, or in
// a table for the whole batch.
func (p *planner) offerSpools() {
	var found []occurrence
	for _, g := range p.groups {
		if math.IsInf(g.detour, 1) || g.node.inPlace || len(g.order) > 0 && !g.free || !p.shareable(g.node) {
			continue
		}
		if g.node.scan != nil && p.indexOnly(g.node) != "" { // A copy would be larger than the index.
			continue
		}
		shape := p.shape(g.node)
		key := shape.Key + rel.OrderKey(g.order, shape.Of) + p.circle(g.node)
		found = append(found, occurrence{g, shape, key, slices.Clip(g.alts)})
	}
	var spools []*spool
	for _, all := range lists.GroupBy(found, func(o occurrence) string { return o.key }) {
		key := all[0].key
		byQuery := lists.GroupBy(all, func(o occurrence) *owner { return o.node.owner })
		for _, own := range byQuery {
			spools = append(spools, &spool{key: key + own[0].node.owner.name, readers: own})
		}
		if len(byQuery) > 1 {
			spools = append(spools, &spool{key: key, readers: all, table: true})
		}
	}
	for _, rivals := range lists.GroupBy(lists.Keep(spools, p.pays), (*spool).origin) {
		slices.SortStableFunc(rivals, func(a, b *spool) int { return cmp.Compare(b.gain, a.gain) })
		for _, s := range rivals[:min(len(rivals), maxSpoolsPerJoin)] {
			p.addSpool(s)
		}
	}
}

// origin identifies the relations that the spool's readers are parts of.
func (s *spool) origin() string {
	rels := lists.Map(s.readers, func(o occurrence) string { return fmt.Sprintf("%p", o.node.rel) })
	return fmt.Sprint(s.table, slices.Compact(rels))
}

// pays costs a spool. It reports whether its rows fit in a table, and its readers could save more than it costs.
func (p *planner) pays(s *spool) bool {
	if len(s.readers) < 2 {
		return false
	}
	cols := s.columns(p.used.has)
	if !fits(s.columns(func(c *rel.Column) bool { return p.used[c] || p.mentioned[c] })) || s.table && toastOf(cols) > maxToast {
		return false
	}
	rows, width := s.readers[0].node.rows, widthOf(cols)
	s.bytes = rows * (width + rowOverhead)
	s.write, s.read = spoolWork(rows, width, cols, s.table)
	s.gain = -p.outlay(s.readers[0].group, s.write)
	for _, o := range s.readers {
		s.gain += p.saving(o.group, s.read)
	}
	return s.gain > 0
}

// columns lists, each once, the columns that any reader wants.
func (s *spool) columns(wanted func(*rel.Column) bool) []*rel.Column {
	var cols []*rel.Column
	seen := map[string]bool{}
	for _, o := range s.readers {
		for _, c := range o.node.cols {
			if wanted(c) && !seen[o.shape.Name(c)] {
				seen[o.shape.Name(c)] = true
				cols = append(cols, c)
			}
		}
	}
	return cols
}

func (p *planner) addSpool(s *spool) {
	// The writer's candidates fill the spool, so it must not block if any reader must not.
	writer := s.readers[max(0, slices.IndexFunc(s.readers, func(o occurrence) bool { return o.node.owner.incremental }))]
	own := *writer.node
	own.owner = &owner{name: p.owners.Unique("spool-" + Tag(s.key))}
	own.name = Tag(writer.shape.Key)
	body := newGroup(&own, writer.order)
	body.alts = writer.ways
	kept := p.spoolOver(body, s.write, s.bytes)
	written := map[string]*rel.Column{}
	for _, c := range writer.node.cols {
		written[writer.shape.Name(c)] = c
	}
	for _, o := range s.readers {
		columns := map[*rel.Column]*rel.Column{}
		for _, c := range o.node.cols {
			columns[c] = written[o.shape.Name(c)]
		}
		op := Operator{Kind: ReadSpool, Label: "read spool", Columns: columns}
		o.offer(&alt{Operator: op, work: s.read, inputs: []*group{kept}, reads: Tag(s.key)})
	}
}

// spoolOver returns the group that keeps body's rows for one run of the batch.
// It holds them all, so a reader that waits never holds up another.
func (p *planner) spoolOver(body *group, write work, bytes float64) *group {
	own := *body.node
	own.windowMS = 0
	own.name += "-kept"
	kept := newGroup(&own, body.order)
	a := &alt{Operator: Operator{Kind: Spool, Label: "spool " + body.node.label}, work: write, inputs: []*group{body}}
	a.traits = memo.Candidate{Keep: memo.KeepEvaluation, Usage: memo.Usage{
		StateBytes: bytes,
		Resources:  memo.Resources{Spools: 1, SpoolBytes: bytes},
	}}
	kept.offer(a)
	return kept
}
