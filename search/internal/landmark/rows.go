package landmark

import (
	"slices"

	"github.com/coplan/coplan/search/internal/andor"
)

// row compares the sum of some vertices' variables with one vertex's:
//
//	sign × (Σ members − head) ≥ 0
//
// Nodes share members, so those never change.
type row struct {
	members []int32
	head    int32
	// landmark marks a row that may be dropped, and idle one that had no dual when last looked at.
	landmark, idle bool
	sign, dual     float64
}

const atLeast, atMost = 1, -1

// modelRows are those of the usual model of extraction, with a variable for each vertex. They also require a
// reader for each vertex; otherwise the LP could cover a landmark with a port, which is free.
func modelRows(g *andor.Graph) (rows []row) {
	for v := range int32(len(g.Vertices)) {
		if private(g, v) {
			continue // its port's rows speak for it
		}
		if g.Vertices[v].Port {
			rows = append(rows, portRows(g, v)...)
		} else {
			for i := range g.Below(v) {
				rows = append(rows, row{members: g.Below(v)[i : i+1], head: v, sign: atLeast})
			}
		}
		if v != g.Root() {
			rows = append(rows, row{members: g.Above(v), head: v, sign: atLeast})
		}
	}
	return rows
}

// private reports whether v is a run that only one port can read.
func private(g *andor.Graph, v int32) bool {
	return len(g.Above(v)) == 1 && g.Vertices[g.Above(v)[0]].Port
}

// portRows say that a port reads a run. It has at most one of its private runs, so those
// that need the same input add up.
func portRows(g *andor.Graph, port int32) (rows []row) {
	var runs []int32
	rowOf := map[int32]int{}
	for _, run := range g.Below(port) {
		if !private(g, run) {
			continue
		}
		runs = append(runs, run)
		for _, input := range g.Below(run) {
			if _, ok := rowOf[input]; !ok {
				rowOf[input] = len(rows)
				rows = append(rows, row{head: input, sign: atMost})
			}
			rows[rowOf[input]].members = append(rows[rowOf[input]].members, run)
		}
	}
	return append(rows, row{members: g.Below(port), head: port, sign: atLeast}, row{members: runs, head: port, sign: atMost})
}

// liveRows drops the rows that the states make redundant, and the excluded members of the rest.
func (g *view) liveRows(rows []row) []row {
	kept := make([]row, 0, len(rows))
	isExcluded := func(v int32) bool { return g.state[v] == excluded }
	isRequired := func(v int32) bool { return g.state[v] == required }
	for _, r := range rows {
		g.Effort += 2 * len(r.members)
		if slices.ContainsFunc(r.members, isExcluded) {
			r.members = slices.DeleteFunc(slices.Clone(r.members), isExcluded)
		}
		met := r.sign == atMost && len(r.members) == 0 || r.sign == atLeast && slices.ContainsFunc(r.members, isRequired)
		if !met && !isExcluded(r.head) {
			kept = append(kept, r)
		}
	}
	return kept
}
