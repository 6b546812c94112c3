package check

import (
	"slices"

	"github.com/coplan/coplan/plan"
)

// sharingViolations is the half of rule 4 that counts a run's queries.
func sharingViolations(g *plan.Graph) (found []Violation) {
	highest := make([]bool, len(g.Runs))
	for _, root := range g.Roots {
		for _, n := range root.Outputs {
			highest[n] = true
		}
	}
	for n := int32(len(g.Runs)) - 1; n >= 0; n-- {
		run, rules := &g.Runs[n], &g.Candidate(n).Readers
		if len(run.Queries) < rules.MinimumQueries {
			found = append(found, Violation{Rule: MinimumQueries, Run: n, Query: -1})
		}
		if rules.HighestShared && !highest[n] {
			found = append(found, Violation{Rule: HighestShared, Run: n, Query: -1})
		}
		for _, in := range run.Inputs {
			highest[in] = highest[in] || len(run.Queries) <= 1
		}
	}
	return found
}

// outputViolations is the other half. It follows each output down to the runs that have a rule about it.
func outputViolations(g *plan.Graph) (found []Violation) {
	// latest is, by run, 1 + the last output that reached it.
	latest := make([]int32, len(g.Runs))
	reached := map[[2]int32]bool{} // by run and output, where a run has incompatible ones
	var visit func(n, query, output int32)
	visit = func(n, query, output int32) {
		if latest[n] == output+1 {
			return
		}
		latest[n] = output + 1
		for _, in := range g.Runs[n].Inputs {
			visit(in, query, output)
		}
		c := g.Candidate(n)
		if !c.Allows(output) {
			found = append(found, Violation{Rule: AllowedOutputs, Run: n, Query: query})
		}
		if len(c.Incompatible) == 0 {
			return
		}
		reached[[2]int32{n, output}] = true
		completes := func(pair [2]int32) bool {
			return slices.Contains(pair[:], output) && reached[[2]int32{n, pair[0]}] && reached[[2]int32{n, pair[1]}]
		}
		if slices.ContainsFunc(c.Incompatible, completes) {
			found = append(found, Violation{Rule: IncompatibleOutputs, Run: n, Query: query})
		}
	}
	for _, root := range g.Roots {
		for i, n := range root.Outputs {
			visit(n, root.Query, g.Index.Output(root.Query, i))
		}
	}
	return found
}
