package dag

import "slices"

// RefreshGroups returns the views that each ingestion run builds, every run
// after those it reads from. Views of one refresh window share a run, unless
// windows read each other in a circle: then one of them is split.
func (g *Graph) RefreshGroups() [][]int32 {
	var waiting [][]int32
	position := map[int32]int{}
	for n := range int32(len(g.Nodes)) {
		if c := g.Candidate(n); c.View() {
			i, ok := position[c.Pipeline]
			if !ok {
				i, position[c.Pipeline], waiting = len(waiting), len(waiting), append(waiting, nil)
			}
			waiting[i] = append(waiting[i], n)
		}
	}
	var groups [][]int32
	built := make([]bool, len(g.Nodes))
	// run builds the views of a window that are ready, if that is all of them
	// or a part will do, and returns the rest.
	run := func(views []int32, whole bool) (rest []int32) {
		var ready []int32
		for _, n := range views {
			built[n] = !slices.ContainsFunc(g.Nodes[n].Inputs, func(in int32) bool { return g.Candidate(in).View() && !built[in] })
			if built[n] {
				ready = append(ready, n)
			} else {
				rest = append(rest, n)
			}
		}
		if len(ready) > 0 && (!whole || len(rest) == 0) {
			groups = append(groups, ready)
			return rest
		}
		for _, n := range ready {
			built[n] = false
		}
		return views
	}
	for len(waiting) > 0 {
		before := len(groups)
		for i := range waiting {
			waiting[i] = run(waiting[i], true)
		}
		for i := 0; len(groups) == before; i++ {
			waiting[i] = run(waiting[i], false)
		}
		waiting = slices.DeleteFunc(waiting, func(views []int32) bool { return len(views) == 0 })
	}
	return groups
}
