package extract

import "github.com/coplan/coplan/internal/digraph"

// cycles keeps the moves in a cyclic graph from closing a cycle. It is empty for any other graph.
type cycles struct {
	// component has the strongly connected component of each vertex, and size that of each component.
	component, size []int32
	// above is mark at the vertices that the port in hand must not come to read.
	above []int
	mark  int
	// attached lists the ports on cycles that the move has given a run. visited has twice the mark
	// for those on the path of the search for a cycle, and one more for those it has left.
	attached []int32
	visited  []int
}

func (s *selection) findCycles() {
	if s.Cyclic {
		s.component, s.size = (&digraph.Graph{First: s.First, To: s.To}).Components()
		s.above, s.visited = make([]int, len(s.Vertices)), make([]int, len(s.Vertices))
	}
}

func (s *selection) onCycle(v int32) bool { return s.Cyclic && s.size[s.component[v]] > 1 }

// markAbove marks a vertex, and all in the plan and in its component that depend on it.
func (a *Annealer) markAbove(v int32) {
	a.above[v] = a.mark
	a.Effort += len(a.Above(v))
	for _, up := range a.Above(v) {
		reads := a.readers[up] > 0 && (!a.Vertices[up].Port || a.choices[up] == v)
		if reads && a.component[up] == a.component[v] && a.above[up] != a.mark {
			a.markAbove(up)
		}
	}
}

// readsAbove reports whether a run has an input that is marked, and so would close a cycle.
func (a *Annealer) readsAbove(run int32) bool {
	for k := a.First[run]; a.Cyclic && k < a.First[run+1]; k++ {
		if a.above[a.To[k]] == a.mark {
			return true
		}
	}
	return false
}

// acyclic reports whether the plan is, after a move. The marks make that likely, but not sure.
func (a *Annealer) acyclic() bool {
	for _, port := range a.attached {
		if a.readers[port] > 0 && a.leadsBack(port) {
			return false
		}
	}
	return true
}

func (a *Annealer) leadsBack(port int32) bool {
	if a.visited[port] >= 2*a.mark {
		return a.visited[port] == 2*a.mark
	}
	a.visited[port] = 2 * a.mark
	a.Effort++
	for _, to := range a.Below(a.choices[port]) {
		if a.component[to] == a.component[port] && a.leadsBack(to) {
			return true
		}
	}
	a.visited[port]++
	return false
}
