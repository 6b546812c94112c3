package formulation

import (
	"slices"

	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/lp"
)

// slot is the choice of a candidate for one group in one context.
type slot struct {
	dag.Slot
	// cands is sorted, and picks follows it: p[κ,c], or nil if not needed.
	cands []int32
	picks []lp.Var
	// asker is the one branch of one query that reaches the slot; crowded is set
	// if there are more.
	asker   int32
	crowded bool
}

func (m *Model) slot(at dag.Slot) *slot {
	s := m.slots[at]
	if s == nil {
		s = &slot{Slot: at}
		m.slots[at], m.slotList = s, append(m.slotList, s)
	}
	return s
}

func (s *slot) offer(cand int32) {
	if i, ok := slices.BinarySearch(s.cands, cand); !ok {
		s.cands = slices.Insert(s.cands, i, cand)
	}
}

// pick is p[κ,c], or the zero Var if the slot needs none.
func (s *slot) pick(cand int32) lp.Var {
	if s.picks == nil {
		return lp.Var{}
	}
	i, _ := slices.BinarySearch(s.cands, cand)
	return s.picks[i]
}

func (m *Model) addPicks(s *slot) {
	for _, cand := range s.cands {
		s.picks = append(s.picks, m.LP.Binary(m.placeName("p", nil, s.Context, m.Memo.Cands[cand].ID)))
	}
}

// oneCandidate is row 2: a context reads at most one candidate of a group.
// With flows, a shareable candidate's context reads nothing unless it runs.
//
//	Σ p[κ,c] over c in the group ≤ 1,  or ≤ x[m] for κ = m
func (m *Model) oneCandidate(s *slot) {
	if len(s.picks) < 2 {
		return
	}
	var most lp.Linear = lp.Const(1)
	if owner := m.owner(s.Context); owner != nil && !m.Plain {
		most = owner.on
	}
	m.LP.LE(m.slotName("one_candidate", nil, s.Slot), lp.SumOf(s.picks), most)
}

// setGates gives each edge out of a port its slot's pick, where it has one.
func (m *Model) setGates(q *Query) {
	for v, port := range q.Vertices {
		if !port.Port {
			continue
		}
		s := m.slots[m.Slot(port)]
		for e := q.First[v]; e < q.First[v+1]; e++ {
			q.gate[e] = s.pick(q.Vertices[q.To[e]].ID)
		}
	}
}

func (m *Model) newAsker() int32 {
	m.askers++
	return m.askers
}
