package contexts

// Flow is a query's graph unfolded into branches. Within one branch a plan
// meets no group and no source twice, so what its edges need can be added up;
// that is what makes the flow rows and the bound tight.
//
// Inputs that cannot meet again stay in their reader's branch. Of those that
// can, all but one start a branch of their own. A group that no plan reaches
// twice counts as branch 0 wherever it is, and is never left out.
type Flow struct {
	Graph
	// Complete is false if, to keep the size down, some inputs were left out.
	Complete bool
	// Branches is the number of branches.
	Branches int

	// These lead back to the query's graph, and are nil where Graph is that graph.
	vertexOf, edgeOf, branch []int32
	once                     []bool
}

// Once reports whether no plan reaches a vertex of the query's graph twice. Then
// at most one of its copies is in a plan, and one is if the vertex is.
func (f *Flow) Once(vertex int32) bool { return f.once == nil || f.once[vertex] }

// Vertex returns the vertex of the query's graph that v is a copy of.
func (f *Flow) Vertex(v int32) int32 { return originOf(f.vertexOf, v) }

// Edge returns the edge of the query's graph that e is a copy of.
func (f *Flow) Edge(e int32) int32 { return originOf(f.edgeOf, e) }

// Branch returns the branch that v is in.
func (f *Flow) Branch(v int32) int32 {
	if f.Once(f.Vertex(v)) {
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

// An unfolding may have flowGrowth times its graph's edges, plus flowMargin.
const flowGrowth, flowMargin = 4, 2000

// mostFlowEdges is the most that a graph may be unfolded to.
func (s *Space) mostFlowEdges(g *Graph) int {
	if s.catalog.narrowFlows {
		return len(g.To)
	}
	return flowGrowth*len(g.To) + flowMargin
}

func (s *Space) unfold(q *Query) *Flow {
	if q.Tree() {
		return &Flow{Graph: q.Graph, Complete: true, Branches: 1}
	}
	u := unfolder{q: q, mostEdges: s.mostFlowEdges(&q.Graph), colour: q.colour, once: q.once, height: make([]int32, len(q.Vertices))}
	for v := range int32(len(q.Vertices)) {
		for _, to := range q.Below(v) {
			u.height[v] = max(u.height[v], u.height[to])
		}
		if q.overlap[v] {
			u.height[v]++
		}
	}
	// If not all branches fit, nest them two deep, then one; with none the result always fits.
	const shallow = 2
	u.nesting = u.height[q.Root()]
	for !u.run() {
		u.nesting = min(u.nesting-1, shallow)
	}
	return u.flow
}

// branchKey identifies a branch by where it leaves its parent. Forks of one height
// in one branch never lie below each other, so they cannot meet either.
type branchKey struct{ parent, colour, height int32 }

// overflow is the branch of the inputs nested too deeply to get their own. It follows only vertices that no plan
// reaches twice.
const overflow = -1

type unfolder struct {
	q              *Query
	colour, height []int32
	once           []bool
	nesting        int32
	mostEdges      int

	flow     *Flow
	copies   map[[2]int32]int32
	branches map[branchKey]int32
	stack    [][2]int32
}

func (u *unfolder) run() (fits bool) {
	u.flow = &Flow{Graph: newGraph(2*len(u.q.Vertices), 2*len(u.q.To)), Complete: true, once: u.once}
	u.copies = make(map[[2]int32]int32, 2*len(u.q.Vertices))
	u.branches = map[branchKey]int32{}
	u.visit(u.q.Root(), 0, 0)
	u.flow.Branches = 1 + len(u.branches)
	return !u.full()
}

func (u *unfolder) full() bool {
	return u.nesting > 0 && len(u.flow.To) > u.mostEdges
}

func (u *unfolder) visit(v, branch, depth int32) int32 {
	if at, ok := u.copies[[2]int32{v, branch}]; ok || u.full() {
		return at
	}
	f, base := u.flow, len(u.stack)
	for e := u.q.First[v]; e < u.q.First[v+1]; e++ {
		var to int32
		key := branchKey{branch, u.colour[e], u.height[v]}
		below, tooDeep := u.q.To[e], branch == overflow || depth >= u.nesting
		switch {
		case key.colour == 0 && (branch != overflow || u.once[below]):
			to = u.visit(below, branch, depth)
		case tooDeep && u.once[below]:
			to = u.visit(below, overflow, depth)
		case tooDeep:
			f.Complete = false
			continue
		default:
			if u.branches[key] == 0 {
				u.branches[key] = int32(len(u.branches)) + 1
			}
			to = u.visit(below, u.branches[key], depth+1)
		}
		u.stack = append(u.stack, [2]int32{e, to})
	}
	for _, edge := range u.stack[base:] {
		f.edgeOf = append(f.edgeOf, edge[0])
		f.To = append(f.To, edge[1])
	}
	u.stack = u.stack[:base]
	f.vertexOf = append(f.vertexOf, v)
	f.branch = append(f.branch, branch)
	at := f.close(u.q.Vertices[v])
	u.copies[[2]int32{v, branch}] = at
	return at
}
