package extract

import (
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/andor"
)

// selection is a plan with reference counts, so that a change costs as much
// time as it changes vertices, and can be undone.
type selection struct {
	*andor.Graph
	sums
	cycles
	// readers is by vertex, and positive for those in the plan. choices is by port.
	readers, choices []int32
	// slot is by port. The ports of a slot must all read one candidate: pins counts
	// those that do, and pinned is the candidate.
	slot, pins, pinned []int32
	// ports is by slot.
	ports [][]int32
	// trail has what was overwritten since the last commit.
	trail []write
}

type write struct {
	at  *int32
	old int32
}

func newSelection(g *andor.Graph) selection {
	n := len(g.Vertices)
	s := selection{Graph: g, readers: make([]int32, n), choices: make([]int32, n), slot: make([]int32, n)}
	ids := map[plan.Slot]int32{}
	for v, port := range g.Vertices {
		if !port.Port {
			continue
		}
		at := g.Space.Slot(port)
		if _, ok := ids[at]; !ok {
			ids[at] = int32(len(ids))
			s.ports = append(s.ports, nil)
		}
		s.slot[v] = ids[at]
		s.ports[ids[at]] = append(s.ports[ids[at]], int32(v))
	}
	s.sums = newSums(g.Most, g.Weights)
	s.findCycles()
	s.pins = make([]int32, len(ids))
	s.pinned = make([]int32, len(ids))
	return s
}

// load makes some choices the plan.
func (s *selection) load(choices []int32) {
	clear(s.readers)
	clear(s.pins)
	s.clearSums()
	s.acquire(s.Root(), func(port int32) int32 { return choices[port] })
	s.commit()
}

func (s *selection) set(at *int32, value int32) {
	s.trail = append(s.trail, write{at, *at})
	*at = value
}

func (s *selection) commit() {
	s.trail = s.trail[:0]
	s.commitSums()
}

func (s *selection) undo() {
	for k := len(s.trail) - 1; k >= 0; k-- {
		*s.trail[k].at = s.trail[k].old
	}
	s.undoSums()
	s.commit()
}

// acquire adds a reader to v, and if that is its first, to all that v needs. It
// fails, half done, if choose returns -1 for a port.
func (s *selection) acquire(v int32, choose func(port int32) int32) bool {
	s.set(&s.readers[v], s.readers[v]+1)
	if s.readers[v] > 1 {
		return true
	}
	if s.Vertices[v].Port {
		return s.attach(v, choose(v), choose)
	}
	s.cost += s.Cost[v]
	s.weigh(v, 1)
	for _, to := range s.Below(v) {
		if !s.acquire(to, choose) {
			return false
		}
	}
	return true
}

// attach makes a port read a run.
func (s *selection) attach(port, run int32, choose func(port int32) int32) bool {
	if run < 0 {
		return false
	}
	slot := s.slot[port]
	s.set(&s.choices[port], run)
	s.set(&s.pins[slot], s.pins[slot]+1)
	s.set(&s.pinned[slot], s.Vertices[run].ID)
	if s.onCycle(port) {
		s.attached = append(s.attached, port)
		defer func(before int) { s.above[port] = before }(s.above[port])
		s.above[port] = s.mark
	}
	return s.acquire(run, choose)
}

// release is the inverse of acquire.
func (s *selection) release(v int32) {
	s.set(&s.readers[v], s.readers[v]-1)
	switch {
	case s.readers[v] > 0:
	case s.Vertices[v].Port:
		s.unpin(v)
		s.release(s.choices[v])
	default:
		s.cost -= s.Cost[v]
		s.weigh(v, -1)
		for _, to := range s.Below(v) {
			s.release(to)
		}
	}
}

// ownCost is what a vertex by itself would add to the merit.
func (s *selection) ownCost(v int32) float64 {
	if s.weights != nil && s.readers[v] == 0 {
		return s.Cost[v] + s.penaltyFor(v)
	}
	return s.Cost[v]
}

func (s *selection) unpin(port int32) { s.set(&s.pins[s.slot[port]], s.pins[s.slot[port]]-1) }

// agrees reports whether a port may read a run, given the other ports of its slot.
func (s *selection) agrees(port, run int32) bool {
	slot := s.slot[port]
	return s.pins[slot] == 0 || s.pinned[slot] == s.Vertices[run].ID
}
