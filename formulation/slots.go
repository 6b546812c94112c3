package formulation

import (
	"slices"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/plan"
)

// slot is the choice of a candidate for one group in one context.
type slot struct {
	at plan.Slot
	// candidates is sorted, and picks follows it: p[κ,c], or nil if not needed.
	candidates []int32
	picks      []lp.Var
	// clique is that of the one branch of one query that reaches the slot; contested
	// is set if there are more.
	clique    int32
	contested bool

	// position is in Model.slotList. A slot on a cycle has arcs, and a level: one of some number.
	position int32
	arcs     []arc
	level    lp.Var
	levels   float64
}

func (m *Model) slot(at plan.Slot) *slot {
	s := m.slots[at]
	if s == nil {
		s = &slot{at: at, position: int32(len(m.slotList)), contested: at.Context.Kind() == plan.InRefresh}
		m.slots[at] = s
		m.slotList = append(m.slotList, s)
	}
	return s
}

func (s *slot) offer(candidate int32) {
	if i, ok := slices.BinarySearch(s.candidates, candidate); !ok {
		s.candidates = slices.Insert(s.candidates, i, candidate)
	}
}

// pick is p[κ,c], or the zero Var if the slot needs none.
func (s *slot) pick(candidate int32) lp.Var {
	if s.picks == nil {
		return lp.Var{}
	}
	i, _ := slices.BinarySearch(s.candidates, candidate)
	return s.picks[i]
}

// markContested finds the slots where a query's flow cannot be the choice itself.
func (m *Model) markContested(q *query) {
	if m.opts.Plain || !q.Flow.Complete {
		for _, port := range q.Vertices {
			if port.Port {
				m.slots[m.Space.Slot(port)].contested = true
			}
		}
		return
	}
	met := make([]bool, len(q.Vertices))
	for v, port := range q.Flow.Vertices {
		if !port.Port {
			continue
		}
		s := m.slots[m.Space.Slot(port)]
		origin, clique := q.Flow.Vertex(int32(v)), q.firstClique+q.Flow.Branch(int32(v))
		s.contested = s.contested || met[origin] || s.clique != 0 && s.clique != clique
		s.clique = clique
		met[origin] = true
	}
}

// addPicks gives a slot its variables, if readers that have a choice must agree there, or it is on a cycle.
func (m *Model) addPicks(s *slot) {
	if s.levels > 0 {
		s.level = m.LP.Continuous(m.slotName("t", nil, s.at), 0, s.levels-1)
	} else if len(s.candidates) < 2 || !s.contested {
		return
	}
	for _, candidate := range s.candidates {
		s.picks = append(s.picks, m.LP.Binary(m.placeName("p", nil, s.at.Context, m.index.Candidates[candidate].ID)))
	}
}

// setPicks gives each edge out of a port its slot's pick, where it has one.
func (m *Model) setPicks(q *query) {
	for v, port := range q.Vertices {
		if !port.Port {
			continue
		}
		s := m.slots[m.Space.Slot(port)]
		for e := q.First[v]; e < q.First[v+1]; e++ {
			q.picks[e] = s.pick(q.Vertices[q.To[e]].ID)
		}
	}
}

// shared reports whether the node is read from other contexts than its own.
func (n *Node) shared() bool { return n.Candidate.Shareable() || n.Candidate.Stateless() }

// oneCandidate is row 2: a context reads at most one candidate of a group, and
// that of a shareable candidate none unless it runs.
//
//	Σ p[κ,c] over c in the group ≤ 1,  or ≤ x[m] for κ = m
func (m *Model) oneCandidate(s *slot) {
	if s.picks == nil {
		return
	}
	var most lp.Linear = lp.Const(1)
	if owner := m.owner(s.at.Context); owner != nil {
		most = owner.on
	}
	m.LP.LE(m.slotName("one_candidate", nil, s.at), lp.SumOf(s.picks), most)
}

// needsProducer is row 5: a shareable or stateless run happens if anyone depends on it.
//
//	x[m] ≥ D[q,m],  p[refresh window,c] ≥ D[q,c]
func (m *Model) needsProducer(n *Node) {
	if !n.shared() {
		return
	}
	if n.Candidate.Stateless() {
		n.on = m.slots[n.slot()].pick(n.at.ID)
	}
	if unset(n.on) && len(n.users) == 1 {
		n.on = n.users[0].depends()
		return
	}
	if unset(n.on) {
		n.on = m.LP.Binary(m.nodeName("x", nil, n))
	}
	for _, u := range n.users {
		m.LP.Implies(m.nodeName("needs_producer", u.query, n), u.depends(), n.on)
	}
}
