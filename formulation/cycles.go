package formulation

import (
	"slices"

	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/plan"
)

// arc leads from a slot to one that it needs, if it picks one of some candidates.
type arc struct {
	to         *slot
	candidates []int32
}

// findCycles gives each slot that lies on a cycle its arcs within that cycle's component.
// A complete flow never comes back to a slot, so a model of such flows needs none.
func (m *Model) findCycles() {
	if !slices.ContainsFunc(m.queries, func(q *query) bool { return q.Loops && (m.opts.Plain || !q.Flow.Complete) }) {
		return
	}
	below := make([][]int32, len(m.slotList))
	for i, s := range m.slotList {
		s.arcs = m.arcsOf(s)
		for _, a := range s.arcs {
			below[i] = append(below[i], a.to.position)
		}
	}
	g := digraph.Of(below)
	component, sizes := g.Components()
	for i, s := range m.slotList {
		s.arcs = slices.DeleteFunc(s.arcs, func(a arc) bool { return component[a.to.position] != component[i] })
		if len(s.arcs) > 0 {
			s.levels = float64(sizes[component[i]])
		}
	}
}

func (m *Model) arcsOf(s *slot) (arcs []arc) {
	position := map[*slot]int{}
	for _, candidate := range s.candidates {
		for _, in := range m.index.Candidates[candidate].In {
			to := m.slots[plan.Slot{Context: s.at.Context.Home(m.index, candidate), Group: m.index.Inputs[in].Group}]
			if _, ok := position[to]; !ok {
				position[to] = len(arcs)
				arcs = append(arcs, arc{to: to})
			}
			a := &arcs[position[to]]
			a.candidates = slices.Compact(append(a.candidates, candidate))
		}
	}
	return arcs
}

// noCycle is row 12: among the n slots of a strongly connected component, each is at a
// higher level than those that its pick reads.
//
//	t[κ,g] ≥ t[κ′,g′] + 1 − n (1 − Σ p[κ,c] over the c that read g′ in κ′)
func (m *Model) noCycle(s *slot) {
	for _, a := range s.arcs {
		m.LP.GE(m.slotName("no_cycle", nil, s.at), s.level, lp.Sum(a.to.level, lp.Const(1-s.levels), s.taken(a).Times(s.levels)))
	}
}

// taken is 1 if the slot's pick needs an arc.
func (s *slot) taken(a arc) (picks lp.Expr) {
	for _, candidate := range a.candidates {
		picks = picks.Plus(s.pick(candidate))
	}
	return picks
}

// SetLevels is for package decode. It gives the levels of row 12 the least values that a point's picks allow.
func (m *Model) SetLevels(x lp.Point) {
	levels := map[*slot]float64{}
	var level func(s *slot) float64
	level = func(s *slot) float64 {
		if _, known := levels[s]; !known {
			levels[s] = 0
			for _, a := range s.arcs {
				if x.Value(s.taken(a)) > 0 {
					levels[s] = max(levels[s], level(a.to)+1)
				}
			}
		}
		return levels[s]
	}
	for _, s := range m.slotList {
		if s.levels > 0 {
			x.Set(s.level, level(s))
		}
	}
}
