package space

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/memo"
)

// maxSpoolsPerJoin bounds the spools offered among the parts of the same joins.
const maxSpoolsPerJoin = 4

// measureDetours sets the detour of every group that a query reaches.
func (p *planner) measureDetours(owners []*owner) {
	for _, o := range owners {
		if o.query.Opaque == "" {
			o.root.detour = 0
		}
	}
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

func (p *planner) shape(n *node) rel.Shape {
	if n.join == nil {
		return p.canon.Shape(n.rel)
	}
	return p.canon.Subset(n.join.Graph, n.set)
}

// pins tells apart results whose joins are pinned differently, so that no query
// gets around its pinned order by reading another's spool.
func (p *planner) pins(n *node) string {
	q := n.owner.query
	if q == nil || !n.owner.pinned || n.scan != nil {
		return ""
	}
	return fmt.Sprint(q.JoinOrder, q.JoinAsWritten)
}

// occurrence is a group with the names of its columns.
type occurrence struct {
	*group
	shape rel.Shape
}

// spool is a result that several occurrences could read.
type spool struct {
	readers     []occurrence
	table       bool
	write, read work
	bytes, gain float64
}

// offerSpools lets equal results run once: in a buffer within one query, or in
// a table for the whole batch.
func (p *planner) offerSpools() {
	var keys []string
	equal := map[string][]occurrence{}
	for _, g := range p.groups {
		if math.IsInf(g.detour, 1) || g.node.inPlace || len(g.order) > 0 && !g.free {
			continue
		}
		shape := p.shape(g.node)
		key := shape.Key + rel.OrderKey(g.order, shape.Of) + p.pins(g.node)
		if equal[key] == nil {
			keys = append(keys, key)
		}
		equal[key] = append(equal[key], occurrence{g, shape})
	}
	var spools []*spool
	for _, key := range keys {
		all := equal[key]
		byQuery := groupBy(all, func(o occurrence) *owner { return o.node.owner })
		for _, own := range byQuery {
			spools = p.appendIfUseful(spools, own, false)
		}
		if len(byQuery) > 1 {
			spools = p.appendIfUseful(spools, all, true)
		}
	}
	// A spool computes its result in the ways that do not read that result's spools.
	bodies := map[*group][]*alt{}
	for _, s := range spools {
		for _, o := range s.readers {
			bodies[o.group] = slices.Clone(o.alts)
		}
	}
	number := 0
	for _, rivals := range groupBy(spools, (*spool).origin) {
		slices.SortStableFunc(rivals, func(a, b *spool) int { return cmp.Compare(b.gain, a.gain) })
		for _, s := range rivals[:min(len(rivals), maxSpoolsPerJoin)] {
			number++
			p.addSpool(s, fmt.Sprint("spool", number), bodies)
		}
	}
}

// groupBy splits items by key, in the order in which keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	at := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := at[k]; !ok {
			at[k], groups = len(groups), append(groups, nil)
		}
		groups[at[k]] = append(groups[at[k]], item)
	}
	return groups
}

// origin identifies the relations that the spool's readers are parts of.
func (s *spool) origin() string {
	var rels []string
	for _, o := range s.readers {
		rels = append(rels, fmt.Sprintf("%p", o.node.rel))
	}
	return fmt.Sprint(s.table, slices.Compact(rels))
}

// appendIfUseful adds a spool unless it costs more than its readers could save.
func (p *planner) appendIfUseful(spools []*spool, readers []occurrence, table bool) []*spool {
	if len(readers) < 2 {
		return spools
	}
	width, seen := 0.0, map[string]bool{}
	for _, o := range readers {
		for _, c := range o.node.cols {
			if name := o.shape.Name(c); p.used[c] && !seen[name] {
				width, seen[name] = width+widthOf(c), true
			}
		}
	}
	rows := readers[0].node.rows
	s := &spool{readers: readers, table: table, bytes: rows * (width + rowOverhead)}
	s.write, s.read = spoolWork(rows, width, float64(len(seen)), table)
	s.gain = -p.price(s.write) - p.cost(readers[0].group)
	for _, o := range readers {
		s.gain += p.saving(o.group, s.read)
	}
	if s.gain <= 0 {
		return spools
	}
	return append(spools, s)
}

// writer is the occurrence whose candidates fill the spool: one that does not
// block, if any reader must not.
func (s *spool) writer() occurrence {
	return s.readers[max(0, slices.IndexFunc(s.readers, func(o occurrence) bool { return o.node.owner.incremental }))]
}

func (p *planner) addSpool(s *spool, name string, bodies map[*group][]*alt) {
	writer := s.writer()
	own := *writer.node
	own.owner = &owner{name: name}
	body := p.newGroup(&own, writer.order)
	body.alts = bodies[writer.group]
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
		o.offer(&alt{Operator: Operator{Kind: ReadSpool, Label: "read spool", Columns: columns}, work: s.read, inputs: []*group{kept}})
	}
}

// spoolOver returns the group that keeps body's rows for one run of the batch.
// It holds them all, so a reader that waits never holds up another.
func (p *planner) spoolOver(body *group, write work, bytes float64) *group {
	own := *body.node
	own.windowMS = 0
	kept := p.newGroup(&own, body.order)
	a := &alt{Operator: Operator{Kind: Spool, Label: "spool " + body.node.label}, work: write, inputs: []*group{body}}
	a.traits = memo.Candidate{Keep: memo.KeepEvaluation, Usage: memo.Usage{StateBytes: bytes}}
	kept.offer(a)
	return kept
}
