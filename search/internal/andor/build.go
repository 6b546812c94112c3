package andor

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search/internal/edgecost"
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
	index  *memo.Index
	drafts []draft
	ids    map[string]int32
	key    []byte
	// joint merges what is the same vertex at the same demand, which is that of the query in hand.
	joint  bool
	demand cost.Demand
}

// New returns the graph of some edge costs.
func New(ctx context.Context, t *edgecost.Table) (*Graph, error) { return build(ctx, t, false) }

// Joint is New for heuristics. Queries of one schedule group and rate share each shared context, with the
// edges that any of them has there. That is far smaller, but the costs are those of one query, and bound nothing.
func Joint(ctx context.Context, t *edgecost.Table) (*Graph, error) { return build(ctx, t, true) }

func build(ctx context.Context, t *edgecost.Table, joint bool) (*Graph, error) {
	const ticksPerEdge = 150
	g := &Graph{Space: t.Space, Most: t.Most}
	g.Cyclic = joint // edges that are added later may lead to later vertices
	m := merger{index: t.Index, joint: joint, ids: make(map[string]int32, t.Size()/4), drafts: make([]draft, 0, t.Size()/2)}
	root := draft{Vertex: contexts.Vertex{ID: -1}}
	for i, q := range t.Queries {
		if err := work.Spend(ctx, ticksPerEdge*len(q.To)); err != nil {
			return nil, err
		}
		m.demand = t.Checker.Cost.Demand(int(q.ID))
		root.below = append(root.below, m.addQuery(q, &t.Costs[i])...)
		g.Cyclic = g.Cyclic || q.Cyclic
	}
	g.fill(append(m.drafts, root), t)
	if g.Cyclic || len(t.Switches) > 0 { // to order the cycles, and drop the switches that nothing turns on
		return g.Only(slices.Repeat([]bool{true}, len(g.Vertices))), nil
	}
	g.linkAbove()
	return g, nil
}

// addQuery returns the drafts of a query's outputs. A port that a cycle comes back to gets its
// later runs last, and so is a draft of its own.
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
	addRun := func(e int32) int32 {
		run := q.Vertices[q.To[e]]
		return m.add(draft{run, costs.Own[e], costs.Items(e), inputsOf(q.To[e])}, m.joint && !m.index.Candidates[run.ID].Windowed())
	}
	var late [][2]int32 // ports and their edges
	for v, port := range q.Vertices {
		if !port.Port {
			continue
		}
		runs = runs[:0]
		for e := q.First[v]; e < q.First[v+1]; e++ {
			if int(q.To[e]) > v {
				late = append(late, [2]int32{int32(v), e})
			} else {
				runs = append(runs, addRun(e))
			}
		}
		if len(runs) == len(q.Below(int32(v))) {
			ports[v] = m.add(draft{Vertex: port, below: runs}, m.joint)
		} else {
			ports[v] = m.append(draft{Vertex: port, below: runs})
		}
	}
	for _, edge := range late {
		run := addRun(edge[1])
		m.drafts[ports[edge[0]]].below = append(m.drafts[ports[edge[0]]].below, run)
	}
	return inputsOf(q.Root())
}

func (m *merger) append(d draft) int32 {
	d.below = slices.Clone(d.below)
	m.drafts = append(m.drafts, d)
	return int32(len(m.drafts)) - 1
}

// add returns the draft that is the same as d. If loose, it matches on vertex and demand only, and unites the edges.
func (m *merger) add(d draft, loose bool) int32 {
	put, putFloat := binary.LittleEndian.AppendUint32, func(key []byte, x float64) []byte {
		return binary.LittleEndian.AppendUint64(key, math.Float64bits(x))
	}
	key := strconv.AppendBool(put(put(m.key[:0], uint32(d.Context)), uint32(d.ID)), d.Port)
	if loose {
		key = putFloat(put(key, uint32(m.demand.Group)), m.demand.PerSecond)
	} else {
		key = putFloat(put(key, uint32(len(d.below))), d.own)
		for _, to := range d.below {
			key = put(key, uint32(to))
		}
		for _, item := range d.items {
			key = putFloat(put(key, uint32(item.Resource)), item.Amount)
		}
	}
	m.key = key
	id, ok := m.ids[string(key)]
	if !ok {
		id = m.append(d)
		m.ids[string(key)] = id
	}
	for k := 0; ok && loose && k < len(d.below); k++ {
		if known := &m.drafts[id]; !slices.Contains(known.below, d.below[k]) {
			known.below = append(known.below, d.below[k])
		}
	}
	return id
}

// fill adds the switches, the levels, and then the drafts. A resource with one asker is part of that vertex.
func (g *Graph) fill(drafts []draft, t *edgecost.Table) {
	levels, firstLevel := sharedLevels(drafts, t.Resources), int32(len(t.Switches))
	g.reserve(len(t.Switches) + len(levels) + len(drafts))
	g.Vertices, g.First = make([]contexts.Vertex, 0, cap(g.Cost)), make([]int32, 1, cap(g.Cost)+1)
	for _, s := range t.Switches {
		g.close(contexts.Vertex{ID: -1}, 0, s.Weights...)
	}
	for l, level := range levels {
		amount := level.Amount
		if l > 0 && levels[l-1].Resource == level.Resource {
			amount -= levels[l-1].Amount
			g.To = append(g.To, g.Root())
		}
		g.close(contexts.Vertex{ID: -1}, 0, edgecost.Weight{Meter: level.Meter, Amount: amount})
	}
	firstDraft := firstLevel + int32(len(levels))
	var own []edgecost.Weight
	for _, d := range drafts {
		for _, to := range d.below {
			g.To = append(g.To, firstDraft+to)
		}
		if s, ok := t.SwitchOf(d.ID); ok && !d.Port {
			g.To = append(g.To, s)
		}
		own = own[:0]
		for _, item := range d.items {
			if l, shared := slices.BinarySearchFunc(levels, item, compareItems); shared {
				g.To = append(g.To, firstLevel+int32(l))
			} else {
				own = append(own, edgecost.Weight{Meter: item.Meter, Amount: item.Amount})
			}
		}
		g.close(d.Vertex, d.own, own...)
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

// close adds a vertex whose edges are those appended to To since the last one. Its weights
// in the objective go into its cost.
func (g *Graph) close(v contexts.Vertex, cost float64, weights ...edgecost.Weight) {
	var others []edgecost.Weight
	for _, w := range weights {
		if w.Meter == edgecost.Objective {
			cost += w.Amount
		} else {
			others = append(others, w)
		}
	}
	if len(g.Most) > 1 {
		g.Weights = append(g.Weights, others)
	}
	g.Vertices = append(g.Vertices, v)
	g.Cost = append(g.Cost, cost)
	g.First = append(g.First, int32(len(g.To)))
}

func (g *Graph) reserve(vertices int) {
	if g.Cost = make([]float64, 0, vertices); len(g.Most) > 1 {
		g.Weights = make([][]edgecost.Weight, 0, vertices)
	}
}

func (g *Graph) linkAbove() { g.above = (&digraph.Graph{First: g.First, To: g.To}).Reversed() }

// Only returns the graph of the plans that have none but some runs. There must be such a plan.
func (g *Graph) Only(keep []bool) *Graph {
	drop := make([]bool, len(g.To))
	for e, to := range g.To {
		drop[e] = !keep[to]
	}
	graph, origin := g.Restrict(drop)
	part := &Graph{Graph: graph, Space: g.Space, Most: g.Most}
	part.reserve(len(origin))
	for _, v := range origin {
		part.Cost = append(part.Cost, g.Cost[v])
		if g.Weights != nil {
			part.Weights = append(part.Weights, g.Weights[v])
		}
	}
	part.linkAbove()
	return part
}
