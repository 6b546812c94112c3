package analysis

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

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
func findRegions(ctx context.Context, checker *check.Checker, threads int) (*regions, error) {
	w := newWalk(checker.Index)
	r := &regions{checker: checker, ofQuery: make([]int, len(w.Queries))}
	for q, outputs := range w.Outputs {
		w.visit(q, outputs)
	}
	position := map[int]int{}
	for q, groups := range w.found {
		k, ok := position[w.sets.Find(q)]
		if !ok {
			k = len(r.list)
			position[w.sets.Find(q)] = k
			r.list = append(r.list, region{})
		}
		r.ofQuery[q] = k
		r.list[k].queries = append(r.list[k].queries, int32(q))
		r.list[k].groups = append(r.list[k].groups, groups...)
	}
	numbers := make([]int32, len(w.Inputs))
	err := par.For(par.WithThreads(ctx, threads), len(r.list), func(k int) {
		f := fingerprinter{Index: w.Index, first: w.first, numbers: numbers, hash: sha256.New()}
		f.region(ctx, &r.list[k])
	})
	if err == nil {
		err = ctx.Err()
	}
	return r, err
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

// walk links the queries that reach one group or source.
type walk struct {
	*memo.Index
	sets unionfind.Sets
	// The candidates of group g are from first[g] up to first[g+1].
	first []int32
	// byGroup and bySource have the first query to reach each.
	byGroup, bySource map[int32]int
	// found lists the groups that each query was the first to reach.
	found [][]int32
}

func newWalk(ix *memo.Index) *walk {
	w := &walk{
		Index:    ix,
		sets:     unionfind.New(len(ix.Queries)),
		first:    make([]int32, len(ix.Groups)+1),
		byGroup:  make(map[int32]int, len(ix.Groups)),
		bySource: map[int32]int{},
		found:    make([][]int32, len(ix.Queries)),
	}
	for g := range ix.Groups {
		w.first[g+1] = w.first[g] + int32(len(ix.Groups[g].Candidates))
	}
	return w
}

func (w *walk) visit(q int, inputs []int32) {
	for _, input := range inputs {
		g := w.Inputs[input].Group
		_, seen := w.byGroup[g]
		unionfind.Link(w.sets, w.byGroup, g, q)
		if seen {
			continue
		}
		w.found[q] = append(w.found[q], g)
		for k := w.first[g]; k < w.first[g+1]; k++ {
			c := &w.Candidates[k]
			if c.Scan != nil {
				unionfind.Link(w.sets, w.bySource, c.Source, q)
			}
			w.visit(q, c.In)
		}
	}
}
