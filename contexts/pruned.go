package contexts

import (
	"context"
	"sync/atomic"
)

// Reason says why no query may use a candidate.
type Reason string

// The reasons.
const (
	Unreachable Reason = "unreachable"
	NoProducer  Reason = "no_producer"
	Readers     Reason = "readers"
	Inaccurate  Reason = "accuracy"
	Late        Reason = "latency"
	Dominated   Reason = "dominated"
)

// reasons are in rising order of precedence, where queries differ.
var reasons = [...]Reason{Unreachable, NoProducer, Readers, Inaccurate, Late, Dominated}

// catalog is what is known of each candidate, whatever the space.
type catalog struct {
	// better is a candidate that dominates it, and twin its plain twin, or -1.
	better, twin []int32
	objections   []atomic.Uint32
}

func (s *Space) fillCatalog(ctx context.Context) error {
	n := len(s.Memo.Cands)
	cat := &catalog{make([]int32, n), make([]int32, n), make([]atomic.Uint32, n)}
	readers := make([][]int32, n)
	for in := range s.Memo.Inputs {
		for _, cand := range s.Memo.Inputs[in].From {
			readers[cand] = append(readers[cand], int32(in))
		}
	}
	for cand := range n {
		cat.better[cand], cat.twin[cand] = -1, -1
	}
	for group := range s.Memo.Groups {
		if err := ctx.Err(); err != nil {
			return err
		}
		s.findDominance(cat, int32(group), readers)
	}
	s.catalog = cat
	return nil
}

func (cat *catalog) note(cand int32, why Reason) {
	for i, r := range reasons {
		if r == why {
			cat.objections[cand].Or(1 << i)
		}
	}
}

// Pruned is a candidate that is in no query's graph.
type Pruned struct {
	Cand   int32
	Reason Reason
	// By is the candidate that dominates it, or -1.
	By int32
}

// Pruned lists what Build left out of this space.
func (s *Space) Pruned() []Pruned {
	used := make([]bool, len(s.Memo.Cands))
	for _, q := range s.Queries {
		for _, v := range q.Vertices {
			if v.IsRun() {
				used[v.ID] = true
			}
		}
	}
	var pruned []Pruned
	for cand := range int32(len(used)) {
		if used[cand] {
			continue
		}
		p := Pruned{cand, Unreachable, -1}
		for i, r := range reasons {
			if s.catalog.objections[cand].Load()&(1<<i) != 0 {
				p.Reason = r
			}
		}
		if p.Reason == Dominated {
			if p.By = s.catalog.better[cand]; p.By < 0 {
				p.By = s.catalog.twin[cand]
			}
			for s.catalog.better[p.By] >= 0 {
				p.By = s.catalog.better[p.By]
			}
		}
		pruned = append(pruned, p)
	}
	return pruned
}
