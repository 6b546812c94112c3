package andor

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/search/edgecost"
)

// draft is a vertex whose resources are not yet levels.
type draft struct {
	contexts.Vertex
	own   float64
	items []edgecost.Item
	below []int32
}

// merger numbers the distinct drafts.
type merger struct {
	drafts []draft
	ids    map[string]int32
	key    []byte
}

// New returns the graph of the objective's edge costs.
func New(ctx context.Context, t *edgecost.Table) (*Graph, error) {
	g := &Graph{Space: t.Space}
	m := merger{ids: make(map[string]int32, t.Size()/4)}
	root := draft{Vertex: contexts.Vertex{ID: -1}}
	for i, q := range t.Queries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		root.below = append(root.below, m.addQuery(q, &t.Costs[i])...)
	}
	g.fill(append(m.drafts, root), t.Resources)
	g.linkAbove()
	return g, nil
}

// addQuery returns the drafts of a query's outputs.
func (m *merger) addQuery(q *contexts.Query, costs *edgecost.Costs) []int32 {
	ports := make([]int32, len(q.Vertices))
	var inputs, runs []int32
	inputsOf := func(run int32) []int32 {
		inputs = inputs[:0]
		for _, port := range q.Below(run) {
			inputs = append(inputs, ports[port])
		}
		slices.Sort(inputs)
		return slices.Compact(inputs)
	}
	for v, port := range q.Vertices {
		if !port.Port {
			continue
		}
		runs = runs[:0]
		for e := q.First[v]; e < q.First[v+1]; e++ {
			runs = append(runs, m.add(draft{q.Vertices[q.To[e]], costs.Own[e], objectiveOnly(costs.Items(e)), inputsOf(q.To[e])}))
		}
		ports[v] = m.add(draft{Vertex: port, below: runs})
	}
	return inputsOf(q.Root())
}

func objectiveOnly(items []edgecost.Item) []edgecost.Item {
	limited := func(item edgecost.Item) bool { return item.Meter != edgecost.Objective }
	if !slices.ContainsFunc(items, limited) {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), limited)
}

func (m *merger) add(d draft) int32 {
	put := binary.LittleEndian.AppendUint32
	key := put(put(put(m.key[:0], uint32(d.Context)), uint32(d.ID)), uint32(len(d.below)))
	for _, to := range d.below {
		key = put(key, uint32(to))
	}
	if !d.Port {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(d.own))
	}
	for _, item := range d.items {
		key = binary.LittleEndian.AppendUint64(put(key, uint32(item.Resource)), math.Float64bits(item.Amount))
	}
	m.key = key
	id, ok := m.ids[string(key)]
	if !ok {
		id = int32(len(m.drafts))
		m.ids[string(key)] = id
		d.below = slices.Clone(d.below)
		m.drafts = append(m.drafts, d)
	}
	return id
}

// fill adds the levels, and then the drafts. A resource with one asker is part of its cost.
func (g *Graph) fill(drafts []draft, resources int) {
	levels := sharedLevels(drafts, resources)
	g.First = []int32{0}
	for l, level := range levels {
		amount := level.Amount
		if l > 0 && levels[l-1].Resource == level.Resource {
			amount -= levels[l-1].Amount
			g.To = append(g.To, int32(l-1))
		}
		g.close(contexts.Vertex{ID: -1}, amount)
	}
	shift := int32(len(levels))
	for _, d := range drafts {
		for _, to := range d.below {
			g.To = append(g.To, shift+to)
		}
		for _, item := range d.items {
			if l, shared := slices.BinarySearchFunc(levels, item, compareItems); shared {
				g.To = append(g.To, int32(l))
			} else {
				d.own += item.Amount
			}
		}
		g.close(d.Vertex, d.own)
	}
}

// sharedLevels sorts the distinct amounts of the resources that have several askers.
func sharedLevels(drafts []draft, resources int) (levels []edgecost.Item) {
	askers := make([]int32, resources)
	for _, d := range drafts {
		for _, item := range d.items {
			askers[item.Resource]++
		}
	}
	for _, d := range drafts {
		for _, item := range d.items {
			if askers[item.Resource] > 1 {
				levels = append(levels, item)
			}
		}
	}
	slices.SortFunc(levels, compareItems)
	return slices.Compact(levels)
}

func compareItems(a, b edgecost.Item) int {
	return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Amount, b.Amount))
}

// close adds a vertex whose edges are those appended to To since the last one.
func (g *Graph) close(v contexts.Vertex, cost float64) {
	g.Vertices = append(g.Vertices, v)
	g.Cost = append(g.Cost, cost)
	g.First = append(g.First, int32(len(g.To)))
}

func (g *Graph) linkAbove() {
	g.firstAbove = make([]int32, len(g.Vertices)+1)
	for _, to := range g.To {
		g.firstAbove[to+1]++
	}
	for v := range g.Vertices {
		g.firstAbove[v+1] += g.firstAbove[v]
	}
	g.above = make([]int32, len(g.To))
	next := slices.Clone(g.firstAbove)
	for v := range int32(len(g.Vertices)) {
		for _, to := range g.Below(v) {
			g.above[next[to]] = v
			next[to]++
		}
	}
}

// Only returns the graph of the plans that have none but some vertices. There must be such a plan.
func (g *Graph) Only(keep []bool) *Graph {
	part := &Graph{Space: g.Space}
	part.First = []int32{0}
	moved := slices.Repeat([]int32{-1}, len(g.Vertices))
	for v := range int32(len(g.Vertices)) {
		first := len(part.To)
		for _, to := range g.Below(v) {
			if moved[to] >= 0 {
				part.To = append(part.To, moved[to])
			}
		}
		if !keep[v] || !g.Usable(v, len(part.To)-first) {
			part.To = part.To[:first]
			continue
		}
		part.close(g.Vertices[v], g.Cost[v])
		moved[v] = part.Root()
	}
	part.linkAbove()
	return part
}
