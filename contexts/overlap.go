package contexts

import (
	"slices"

	"github.com/coplan/coplan/internal/digraph"
)

// maxReachWords bounds the memory spent on telling which inputs can meet.
const maxReachWords = 1 << 22

// maxClasses keeps colouring linear in a run's inputs: an input that conflicts with the first maxClasses colours
// gets a new one.
const maxClasses = 16

// findOverlaps sets q.colour, q.once, q.overlap and q.belowOverlap.
func (s *Space) findOverlaps(q *Query) {
	q.colour, q.once = s.colourInputs(q)
	if q.colour == nil {
		return
	}
	q.overlap = make([]bool, len(q.Vertices))
	q.belowOverlap = make([]bool, len(q.Vertices))
	for v := q.Root(); v >= 0; v-- {
		q.overlap[v] = slices.ContainsFunc(q.colour[q.First[v]:q.First[v+1]], func(colour int32) bool { return colour > 0 })
		for _, to := range q.Below(v) {
			q.belowOverlap[to] = q.belowOverlap[to] || q.belowOverlap[v] || q.overlap[v]
		}
	}
}

// colourInputs gives each edge out of a run a colour, so that inputs of one
// colour cannot meet again. once marks the vertices that no plan reaches
// twice. Both are nil if every colour is 0.
func (s *Space) colourInputs(q *Query) (colour []int32, once []bool) {
	forks := false
	for v, vertex := range q.Vertices {
		forks = forks || !vertex.Port && q.First[v+1]-q.First[v] > 1
	}
	if !forks {
		return nil, nil
	}
	reach, own := s.reachSets(q)
	colour = make([]int32, len(q.To))
	twice := make(bitset, len(reach(0)))
	// classes has what the inputs of each colour reach, and all what any does.
	all, classes := make(bitset, len(twice)), make([]bitset, maxClasses)
	for i := range classes {
		classes[i] = make(bitset, len(twice))
	}
	for v, vertex := range q.Vertices {
		if vertex.Port || q.First[v+1]-q.First[v] < 2 {
			continue
		}
		clear(all)
		colours := 0
		for e := q.First[v]; e < q.First[v+1]; e++ {
			set := reach(q.To[e])
			for w := range twice {
				twice[w] |= all[w] & set[w]
			}
			all.add(set)
			i := slices.IndexFunc(classes[:min(colours, maxClasses)], func(class bitset) bool { return !class.meets(set) })
			if i >= 0 {
				classes[i].add(set)
			} else if i, colours = colours, colours+1; i < maxClasses {
				copy(classes[i], set)
			}
			colour[e] = int32(i)
		}
	}
	if slices.Max(colour) == 0 {
		return nil, nil
	}
	once = make([]bool, len(q.Vertices))
	for v := range once {
		once[v] = own[v] < 0 || !twice.has(own[v])
	}
	// A port counts as reached twice if one of its sources is.
	scannedTwice := func(run int32) bool { return own[run] >= 0 && twice.has(own[run]) }
	for v, vertex := range q.Vertices {
		if vertex.Port {
			once[v] = once[v] && !slices.ContainsFunc(q.Below(int32(v)), scannedTwice)
		}
	}
	closeOnce(q, once)
	return colour, once
}

// closeOnce unmarks all that is below an unmarked vertex, and each port that has
// an unmarked run: a flow follows a marked port with all of its runs, or it
// would lose alternatives.
func closeOnce(q *Query, once []bool) {
	above := (&digraph.Graph{First: q.First, To: q.To}).Reversed()
	var stack []int32
	for v := range int32(len(once)) {
		if !once[v] {
			stack = append(stack, v)
		}
	}
	unmark := func(vertices []int32) {
		for _, v := range vertices {
			if once[v] {
				once[v], stack = false, append(stack, v)
			}
		}
	}
	for len(stack) > 0 {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		unmark(q.Below(v))
		if !q.Vertices[v].Port {
			unmark(above.Below(v))
		}
	}
}

type bitset []uint64

func (a bitset) set(bit int)      { a[bit/64%len(a)] |= 1 << (bit % 64) }
func (a bitset) has(bit int) bool { return a[bit/64%len(a)]&(1<<(bit%64)) != 0 }

func (a bitset) add(b bitset) {
	for i := range a {
		a[i] |= b[i]
	}
}

func (a bitset) meets(b bitset) bool {
	for i := range a {
		if a[i]&b[i] != 0 {
			return true
		}
	}
	return false
}

// reachSets returns the groups and sources at or below each vertex, and its own
// bit or -1. In a huge graph several share a bit, which only makes more inputs seem to meet.
func (s *Space) reachSets(q *Query) (reach func(v int32) bitset, own []int) {
	bits := map[int32]int{}
	own = make([]int, len(q.Vertices))
	for v, vertex := range q.Vertices {
		var key int32
		switch {
		case vertex.Port:
			key = s.Index.Inputs[vertex.ID].Group
		case vertex.IsRun() && s.Index.Candidates[vertex.ID].Scan != nil:
			key = -1 - s.Index.Candidates[vertex.ID].Source
		default:
			own[v] = -1
			continue
		}
		if _, ok := bits[key]; !ok {
			bits[key] = len(bits)
		}
		own[v] = bits[key]
	}
	words := max(1, min((len(bits)+63)/64, maxReachWords/len(q.Vertices)))
	all := make(bitset, words*len(q.Vertices))
	reach = func(v int32) bitset { return all[int(v)*words:][:words] }
	for v := range int32(len(q.Vertices)) {
		set := reach(v)
		if bit := own[v]; bit >= 0 {
			set.set(bit)
		}
		for _, to := range q.Below(v) {
			set.add(reach(to))
		}
	}
	return reach, own
}
