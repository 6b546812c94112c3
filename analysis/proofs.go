package analysis

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search"
)

// Queries that reach no group or source in common are separate regions of a memo, and
// without limits or constraints the best plan of each depends on nothing else. A proof is a region's
// fingerprint and a lower bound on its cost, so it holds in any memo that has that region.

// proofs returns one for each region of which a search has proven something. It is
// for the memo in which the search's plan is deployed.
func (r *regions) proofs(parts []search.Bounded) (proofs []string) {
	bounds := make([]float64, len(r.list))
	deployed := r.deployed()
	for _, part := range parts {
		region := r.ofQuery[part.Plan.Roots[0].Query]
		if !slices.ContainsFunc(part.Plan.Roots, func(root plan.Root) bool { return r.ofQuery[root.Query] != region }) {
			bounds[region] += part.Bound
		}
		// Once this is built, no plan is cheaper by more than building it cost.
		for n, run := range part.Plan.Runs {
			deployed[run.Candidate] = true
			bounds[r.ofQuery[run.Queries[0]]] -= part.Plan.Bill.Nodes[n].Build
		}
	}
	for k, bound := range bounds {
		if bound > 0 {
			proofs = append(proofs, proof(r.list[k].key(deployed), bound))
		}
	}
	return proofs
}

// proof ends in a checksum, so that one which was damaged or edited is not believed.
func proof(key string, bound float64) string {
	claim := key + " " + strconv.FormatFloat(bound, 'g', -1, 64)
	sum := sha256.Sum256([]byte(claim))
	return fmt.Sprintf("%s %x", claim, sum[:8])
}

// readProofs returns the bound of each key. It skips all that proof did not write.
func readProofs(proofs []string) map[string]float64 {
	bounds := make(map[string]float64, len(proofs))
	for _, text := range proofs {
		key, rest, _ := strings.Cut(text, " ")
		number, _, _ := strings.Cut(rest, " ")
		bound, err := strconv.ParseFloat(number, 64)
		if err == nil && text == proof(key, bound) {
			bounds[key] = bound
		}
	}
	return bounds
}

// settled returns the regions that need no search: the earlier choices are a legal plan
// for each, and the proofs put those plans, together, within a relative gap.
func (r *regions) settled(ctx context.Context, proofs []string, earlier plan.Chooser, gap float64) []search.Bounded {
	var proven []search.Bounded
	bounds, deployed := readProofs(proofs), r.deployed()
	for _, region := range r.list {
		bound, ok := bounds[region.key(deployed)]
		if !ok || ctx.Err() != nil {
			continue
		}
		p, err := r.checker.Plan(region.queries, earlier)
		if err == nil && p.Err() == nil && p.Objective > 0 {
			proven = append(proven, search.Bounded{Plan: p, Bound: min(bound, p.Objective)})
		}
	}
	slices.SortStableFunc(proven, func(a, b search.Bounded) int {
		return cmp.Compare(b.Bound/b.Plan.Objective, a.Bound/a.Plan.Objective)
	})
	spare := 0.0
	for k, part := range proven {
		spare += part.Spare(gap)
		if spare < 0 {
			return proven[:k]
		}
	}
	return proven
}

// groups marks those in the regions of some plans.
func (r *regions) groups(parts []search.Bounded) []bool {
	inside := make([]bool, len(r.checker.Index.Groups))
	for _, part := range parts {
		for _, g := range r.list[r.ofQuery[part.Plan.Roots[0].Query]].groups {
			inside[g] = true
		}
	}
	return inside
}

func (r *regions) deployed() map[int32]bool {
	deployed := map[int32]bool{}
	for _, id := range r.checker.Index.Deployed {
		if candidate, ok := r.checker.Index.Find(id); ok {
			deployed[candidate] = true
		}
	}
	return deployed
}
