package index

import (
	"slices"
	"sync"
)

// Height is the length of the longest chain of groups from this one down, so
// a reader's is greater than its producers'.
func (m *Memo) Height(group int32) int32 { return m.heights()[group] }

func (m *Memo) findHeights() []int32 {
	heights := make([]int32, len(m.Groups))
	var height func(g int32) int32
	height = func(g int32) int32 {
		if heights[g] == 0 {
			below := int32(0)
			for c, end := m.Members(g); c < end; c++ {
				for _, in := range m.Cands[c].In {
					below = max(below, height(m.Inputs[in].Group))
				}
			}
			heights[g] = below + 1
		}
		return heights[g]
	}
	for g := range int32(len(heights)) {
		height(g)
	}
	return heights
}

// Unbounded reports whether some path of the memo from query q to an
// approximate candidate leaves that candidate's error without a bound.
func (m *Memo) Unbounded(q, cand int32) bool { return m.unbounded[q]()[cand] }

func (b *builder) prepareUnbounded() {
	m := b.Memo
	for q := range m.Queries {
		m.unbounded = append(m.unbounded, sync.OnceValue(func() map[int32]bool { return m.findUnbounded(q) }))
	}
}

func (m *Memo) findUnbounded(q int) map[int32]bool {
	cuts := map[string][]int32{} // the inputs past which a kind has no bound
	m.walk(m.Outputs[q], func(in int32) {
		for _, kind := range m.Inputs[in].Unbounded {
			cuts[kind] = append(cuts[kind], in)
		}
	})
	found := map[int32]bool{}
	for kind, inputs := range cuts {
		m.walk(inputs, func(in int32) {
			for _, c := range m.Inputs[in].From {
				if e := m.Cands[c].Error; e != nil && e.Kind == kind {
					found[c] = true
				}
			}
		})
	}
	return found
}

// walk visits once each input at or below the given ones.
func (m *Memo) walk(inputs []int32, visit func(in int32)) {
	seen := map[int32]bool{}
	for todo := slices.Clone(inputs); len(todo) > 0; {
		in := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[in] {
			continue
		}
		seen[in] = true
		visit(in)
		for _, c := range m.Inputs[in].From {
			todo = append(todo, m.Cands[c].In...)
		}
	}
}
