package analysis

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/internal/unionfind"
	"github.com/coplan/coplan/memo"
)

// regions are those of one memo.
type regions struct {
	checker *check.Checker
	list    []region
	// ofQuery has positions in list.
	ofQuery []int
}

type region struct {
	// groups are in the order in which the queries reach them, which the rest of the memo does not affect.
	queries, groups []int32
	// fingerprint covers all but what is deployed, which matters only to the candidates in toBuild.
	fingerprint []byte
	toBuild     []int32
}

// findRegions returns the regions of a checker's memo, with their fingerprints.
func findRegions(ctx context.Context, checker *check.Checker) (*regions, error) {
	ix := checker.Index
	r := &regions{checker: checker, ofQuery: make([]int, len(ix.Queries))}
	sets, found := linkQueries(ix)
	position := map[int]int{}
	for q, groups := range found {
		k, ok := position[sets.Find(q)]
		if !ok {
			k = len(r.list)
			position[sets.Find(q)] = k
			r.list = append(r.list, region{})
		}
		r.ofQuery[q] = k
		r.list[k].queries = append(r.list[k].queries, int32(q))
		r.list[k].groups = append(r.list[k].groups, groups...)
	}
	numbers := make([]int32, len(ix.Inputs))
	return r, par.For(ctx, len(r.list), func(k int) {
		f := fingerprinter{Index: ix, numbers: numbers, hash: sha256.New()}
		f.region(ctx, &r.list[k])
	})
}

// key names a region, with some candidates deployed.
func (r *region) key(deployed map[int32]bool) string {
	f := fingerprinter{buffer: append([]byte(nil), r.fingerprint...)}
	for _, candidate := range r.toBuild {
		f.flag(deployed[candidate])
	}
	sum := sha256.Sum256(f.buffer)
	return hex.EncodeToString(sum[:16])
}

// linkQueries joins those that reach one group or source, and lists the groups that each was the first to reach.
func linkQueries(ix *memo.Index) (sets unionfind.Sets, found [][]int32) {
	sets, found = unionfind.New(len(ix.Queries)), make([][]int32, len(ix.Queries))
	byGroup, bySource := slices.Repeat([]int{-1}, len(ix.Groups)), map[int32]int{}
	var visit func(q int, inputs []int32)
	visit = func(q int, inputs []int32) {
		for _, input := range inputs {
			g := ix.Inputs[input].Group
			if byGroup[g] >= 0 {
				sets.Join(q, byGroup[g])
				continue
			}
			byGroup[g], found[q] = q, append(found[q], g)
			for k := ix.First[g]; k < ix.First[g+1]; k++ {
				c := &ix.Candidates[k]
				if c.Windowed() && c.Scan != nil {
					unionfind.Link(sets, bySource, c.Source, q)
				}
				visit(q, c.In)
			}
		}
	}
	for q, outputs := range ix.Outputs {
		visit(q, outputs)
	}
	return sets, found
}
