package formulation

import (
	"cmp"
	"slices"

	"github.com/coplan/coplan/lp"
)

// Level is one step of a query-time run's rate. The rate is the sum, over
// schedule groups, of the fastest query that depends on the run.
type Level struct {
	// PerSecond is what the level adds to the rate.
	PerSecond float64
	// Reached is 1 if one of Users depends on the run.
	Reached lp.Var
	Users   []User

	positions []int // of Users among the run's
}

// rateLevels returns the levels of a run's users, without their variables.
func (m *Model) rateLevels(users []User) []Level {
	order := make([]int, len(users))
	for i := range order {
		order[i] = i
	}
	demand := func(i int) (int, float64) {
		d := m.Cost.Demand(int(users[i].Query.ID))
		return d.Group, d.PerSecond
	}
	slices.SortStableFunc(order, func(i, j int) int {
		g, rate := demand(i)
		h, other := demand(j)
		return cmp.Or(g-h, cmp.Compare(other, rate))
	})
	sorted := make([]User, len(users))
	var levels []Level
	for k, first := 0, 0; k < len(order); k++ {
		sorted[k] = users[order[k]]
		group, rate := demand(order[k])
		nextGroup, below := -1, 0.0
		if k+1 < len(order) {
			nextGroup, below = demand(order[k+1])
		}
		if nextGroup != group {
			below = 0
		}
		if rate > below {
			levels = append(levels, Level{PerSecond: rate - below, Users: sorted[first : k+1], positions: order[first : k+1]})
		}
		if nextGroup != group {
			first = k + 1
		}
	}
	return levels
}

// Rate is the executions of row 10, for a query-time run or, unless s is nil,
// for one segment of a scan.
//
//	flow:   runs[κ,c,level] ≥ D[q,κ,c] for each q at that level or above
//	plain:  z[m,level] ≥ a[q,m],  runs[m,c,level] ≥ z[m,level] + p[m,c] − 1
func (m *Model) Rate(r *Run, s *Segment) []Level {
	name := m.RunName("runs", r, nil)
	if m.Plain && r.owner != nil && (r != r.owner || s != nil) {
		on := r.on
		if s != nil {
			on = s.on
		}
		levels := slices.Clone(m.Rate(r.owner, nil))
		for i := range levels {
			levels[i].Reached = m.LP.AndAtLeast(name, levels[i].Reached, on)
		}
		return levels
	}
	if s == nil && r.levels != nil {
		return r.levels
	}
	levels := m.rateLevels(r.Users)
	for i := range levels {
		var depends []lp.Var
		for _, k := range levels[i].positions {
			if s == nil {
				depends = append(depends, m.Depends(r.Users[k]))
			} else {
				depends = append(depends, s.depends[k])
			}
		}
		levels[i].Reached = m.anyOf(name, depends)
	}
	if s == nil && r == r.owner {
		r.levels = levels
	}
	return levels
}
