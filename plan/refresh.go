package plan

import "slices"

// RefreshGroups returns the views that each ingestion run builds, every run
// after those it reads from. Views of one refresh window share a run, unless
// windows read each other in a circle: then one of them is split.
func (g *Graph) RefreshGroups() []RefreshGroup {
	groups := []RefreshGroup{}
	built := make([]bool, len(g.Runs))
	// build adds a run of a window's views that are ready, and returns the rest.
	// Unless it may split the window, it builds all of them or none.
	build := func(views []int32, split bool) []int32 {
		ready, rest := g.readyViews(views, built)
		if len(ready) == 0 || len(rest) > 0 && !split {
			for _, n := range ready {
				built[n] = false
			}
			return views
		}
		groups = append(groups, RefreshGroup{g.Candidate(ready[0]).Refresh.Reduced(), widen(ready)})
		return rest
	}
	for waiting := g.viewsByWindow(); len(waiting) > 0; {
		before := len(groups)
		for i := range waiting {
			waiting[i] = build(waiting[i], false)
		}
		for i := 0; len(groups) == before; i++ {
			waiting[i] = build(waiting[i], true)
		}
		waiting = slices.DeleteFunc(waiting, func(views []int32) bool { return len(views) == 0 })
	}
	return groups
}

// readyViews marks as built, in order, the views that read only views that are built.
func (g *Graph) readyViews(views []int32, built []bool) (ready, rest []int32) {
	missing := func(n int32) bool { return g.Candidate(n).View() && !built[n] }
	for _, n := range views {
		built[n] = !slices.ContainsFunc(g.Runs[n].Inputs, missing)
		if built[n] {
			ready = append(ready, n)
		} else {
			rest = append(rest, n)
		}
	}
	return ready, rest
}

func (g *Graph) viewsByWindow() (windows [][]int32) {
	position := map[int32]int{}
	for n := range int32(len(g.Runs)) {
		c := g.Candidate(n)
		if !c.View() {
			continue
		}
		if _, ok := position[c.RefreshRun]; !ok {
			position[c.RefreshRun] = len(windows)
			windows = append(windows, nil)
		}
		i := position[c.RefreshRun]
		windows[i] = append(windows[i], n)
	}
	return windows
}
