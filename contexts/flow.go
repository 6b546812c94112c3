package contexts

import "slices"

// Flow is a query's graph unfolded into branches. Within one branch a plan
// meets no group and no source twice, so what its edges need can be added up;
// that is what makes the flow rows and the bound tight.
//
// Inputs that cannot meet again stay in their reader's branch. Of those that
// can, all but one start a branch of their own.
type Flow struct {
	Graph
	// Complete is false if, to keep the size down, some inputs were left out.
	Complete bool
	// Branches is the number of branches.
	Branches int

	// These lead back to the query's graph, and are nil where Graph is that graph.
	vertexOf, edgeOf, branch []int32
}

// Vertex returns the vertex of the query's graph that v is a copy of.
func (f *Flow) Vertex(v int32) int32 { return originOf(f.vertexOf, v) }

// Edge returns the edge of the query's graph that e is a copy of.
func (f *Flow) Edge(e int32) int32 { return originOf(f.edgeOf, e) }

// Branch returns the branch that v is in.
func (f *Flow) Branch(v int32) int32 {
	if f.branch == nil {
		return 0
	}
	return f.branch[v]
}

func originOf(table []int32, i int32) int32 {
	if table == nil {
		return i
	}
	return table[i]
}

const (
	// An unfolding may have flowGrowth times its graph's edges, plus flowSlack.
	flowGrowth, flowSlack = 4, 2000
	// maxReachWords bounds the memory spent on telling which inputs can meet.
	maxReachWords = 1 << 22
)

// unfold also sets q.overlap and q.tangled.
func (s *Space) unfold(q *Query) *Flow {
	u := unfolder{q: q, colour: s.colourInputs(q)}
	if u.colour == nil {
		return &Flow{Graph: q.Graph, Complete: true, Branches: 1}
	}
	q.overlap, q.tangled = make([]bool, len(q.Vertices)), make([]bool, len(q.Vertices))
	u.height = make([]int32, len(q.Vertices))
	for v := range int32(len(q.Vertices)) {
		for e := q.First[v]; e < q.First[v+1]; e++ {
			q.overlap[v], u.height[v] = q.overlap[v] || u.colour[e] > 0, max(u.height[v], u.height[q.To[e]])
		}
		if q.overlap[v] {
			u.height[v]++
		}
	}
	for v := q.Root(); v >= 0; v-- {
		for _, to := range q.Below(v) {
			q.tangled[to] = q.tangled[to] || q.tangled[v] || q.overlap[v]
		}
	}
	// Nest fewer and fewer branches until the result fits; with none it does.
	for u.nesting = u.height[q.Root()]; !u.run(); {
		u.nesting = min(u.nesting-1, 2)
	}
	return u.flow
}

// colourInputs gives each edge out of a run a colour, so that inputs of one
// colour cannot meet again. It returns nil if every colour is 0.
func (s *Space) colourInputs(q *Query) []int32 {
	forks := false
	for v, vertex := range q.Vertices {
		forks = forks || !vertex.Port && q.First[v+1]-q.First[v] > 1
	}
	if !forks {
		return nil
	}
	reach := s.reachSets(q)
	colour := make([]int32, len(q.To))
	var classes []bitset
	for v, vertex := range q.Vertices {
		if vertex.Port || q.First[v+1]-q.First[v] < 2 {
			continue
		}
		classes = classes[:0]
		for e := q.First[v]; e < q.First[v+1]; e++ {
			set := reach(q.To[e])
			i := slices.IndexFunc(classes, func(class bitset) bool { return !class.meets(set) })
			if i < 0 {
				i, classes = len(classes), append(classes, make(bitset, len(set)))
			}
			classes[i].add(set)
			colour[e] = int32(i)
		}
	}
	if slices.Max(colour) == 0 {
		return nil
	}
	return colour
}

type bitset []uint64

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

// reachSets returns the groups and sources at or below each vertex. In a huge
// graph several share a bit, which only makes more inputs seem to meet.
func (s *Space) reachSets(q *Query) func(v int32) bitset {
	bits := map[int32]int{}
	own := make([]int, len(q.Vertices))
	for v, vertex := range q.Vertices {
		var key int32
		switch {
		case vertex.Port:
			key = s.Memo.Inputs[vertex.ID].Group
		case vertex.IsRun() && s.Memo.Cands[vertex.ID].Scan != nil:
			key = -1 - s.Memo.Cands[vertex.ID].Source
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
	reach := func(v int32) bitset { return all[int(v)*words:][:words] }
	for v := range int32(len(q.Vertices)) {
		set := reach(v)
		if bit := own[v]; bit >= 0 {
			set[bit/64%words] |= 1 << (bit % 64)
		}
		for _, to := range q.Below(v) {
			set.add(reach(to))
		}
	}
	return reach
}

// spawn identifies a branch by where it leaves its parent. Forks of one height
// in one branch never lie below each other, so they cannot meet either.
type spawn struct{ parent, colour, height int32 }

type unfolder struct {
	q              *Query
	colour, height []int32
	nesting        int32

	flow     *Flow
	copies   map[[2]int32]int32
	branches map[spawn]int32
	stack    [][2]int32
}

func (u *unfolder) run() (fits bool) {
	u.flow = &Flow{Graph: newGraph(2*len(u.q.Vertices), 2*len(u.q.To)), Complete: true}
	u.copies, u.branches = make(map[[2]int32]int32, 2*len(u.q.Vertices)), map[spawn]int32{}
	u.visit(u.q.Root(), 0, 0)
	u.flow.Branches = 1 + len(u.branches)
	return !u.full()
}

func (u *unfolder) full() bool { return len(u.flow.To) > flowGrowth*len(u.q.To)+flowSlack }

func (u *unfolder) visit(v, branch, depth int32) int32 {
	if at, ok := u.copies[[2]int32{v, branch}]; ok || u.full() {
		return at
	}
	f, base := u.flow, len(u.stack)
	for e := u.q.First[v]; e < u.q.First[v+1]; e++ {
		var to int32
		switch key := (spawn{branch, u.colour[e], u.height[v]}); {
		case key.colour == 0:
			to = u.visit(u.q.To[e], branch, depth)
		case depth >= u.nesting:
			f.Complete = false
			continue
		default:
			if u.branches[key] == 0 {
				u.branches[key] = int32(len(u.branches)) + 1
			}
			to = u.visit(u.q.To[e], u.branches[key], depth+1)
		}
		u.stack = append(u.stack, [2]int32{e, to})
	}
	for _, edge := range u.stack[base:] {
		f.edgeOf, f.To = append(f.edgeOf, edge[0]), append(f.To, edge[1])
	}
	u.stack, f.vertexOf, f.branch = u.stack[:base], append(f.vertexOf, v), append(f.branch, branch)
	at := f.close(u.q.Vertices[v])
	u.copies[[2]int32{v, branch}] = at
	return at
}
