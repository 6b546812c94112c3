package check

import (
	"slices"
	"sync"

	"github.com/coplan/coplan/memo"
)

// unboundedErrors gives, for each query and on demand, the approximate candidates
// whose error has no bound along some path of the memo from that query.
func unboundedErrors(ix *memo.Index) []func() map[int32]bool {
	anyCut := slices.ContainsFunc(ix.Inputs, func(in memo.IndexedInput) bool { return len(in.Unbounded) > 0 })
	byQuery := make([]func() map[int32]bool, len(ix.Queries))
	for q := range byQuery {
		byQuery[q] = func() map[int32]bool { return nil }
		if anyCut {
			byQuery[q] = sync.OnceValue(func() map[int32]bool { return findUnbounded(ix, ix.Outputs[q]) })
		}
	}
	return byQuery
}

func findUnbounded(ix *memo.Index, outputs []int32) map[int32]bool {
	cuts := map[string][]int32{} // the inputs past which a kind has no bound
	walk(ix, outputs, func(in int32) {
		for _, kind := range ix.Inputs[in].Unbounded {
			cuts[kind] = append(cuts[kind], in)
		}
	})
	found := map[int32]bool{}
	for kind, inputs := range cuts {
		walk(ix, inputs, func(in int32) {
			for _, c := range ix.Inputs[in].From {
				if e := ix.Candidates[c].Error; e != nil && e.Kind == kind {
					found[c] = true
				}
			}
		})
	}
	return found
}

// walk visits once each input at or below the given ones.
func walk(ix *memo.Index, inputs []int32, visit func(in int32)) {
	seen := map[int32]bool{}
	for todo := slices.Clone(inputs); len(todo) > 0; {
		in := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if seen[in] {
			continue
		}
		seen[in] = true
		visit(in)
		for _, c := range ix.Inputs[in].From {
			todo = append(todo, ix.Candidates[c].In...)
		}
	}
}
