package search

import "github.com/coplan/coplan/lp/internal/simplex"

// basisBudget is the most bytes that the bases of open nodes may take.
const basisBudget = 256 << 20

// nodeQueue is a binary heap of the open nodes, the least bound on top.
type nodeQueue struct {
	nodes         []*node
	pushed, bytes int
}

func (q *nodeQueue) Len() int { return len(q.nodes) }

// bound is the least bound of an open node.
func (q *nodeQueue) bound() float64 {
	if len(q.nodes) == 0 {
		return inf
	}
	return q.nodes[0].bound
}

// afford returns the current basis, or nil if open nodes hold too many.
func (q *nodeQueue) afford(solver *simplex.Solver) simplex.Basis {
	if q.bytes > basisBudget {
		return nil
	}
	return solver.Basis()
}

func (n *node) before(other *node) bool {
	switch {
	case n.bound != other.bound:
		return n.bound < other.bound
	case n.estimate != other.estimate:
		return n.estimate < other.estimate
	}
	return n.serial > other.serial
}

func (q *nodeQueue) push(n *node) {
	q.pushed++
	n.serial, q.bytes = q.pushed, q.bytes+len(n.basis)
	at := len(q.nodes)
	q.nodes = append(q.nodes, n)
	for ; at > 0 && n.before(q.nodes[(at-1)/2]); at = (at - 1) / 2 {
		q.nodes[at] = q.nodes[(at-1)/2]
	}
	q.nodes[at] = n
}

func (q *nodeQueue) pop() *node {
	size := len(q.nodes) - 1
	top, last := q.nodes[0], q.nodes[size]
	at := 0
	for child := 1; child < size; child = 2*at + 1 {
		if child+1 < size && q.nodes[child+1].before(q.nodes[child]) {
			child++
		}
		if !q.nodes[child].before(last) {
			break
		}
		q.nodes[at], at = q.nodes[child], child
	}
	q.nodes[at] = last
	q.nodes[size] = nil
	q.nodes, q.bytes = q.nodes[:size], q.bytes-len(top.basis)
	return top
}
