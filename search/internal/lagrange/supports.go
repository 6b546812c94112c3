package lagrange

import "github.com/coplan/coplan/contexts"

// Support is the set of priced runs with a positive value at a node. The node is seldom integral, but a good plan
// often has the same support.
type Support struct {
	// Idle lists the priced runs that it leaves out.
	Idle []contexts.Vertex
	// Estimate is what a plan of the others may cost.
	Estimate float64
}

// support returns the support of a node, of which d is the root.
func (d *dual) support(n *node) Support {
	s := Support{Estimate: n.bound}
	shares := make([]float64, len(d.pools))
	for _, l := range n.pools {
		p := n.levels[l].pool
		shares[n.origin[l]] = p.share
		s.Estimate += roundingLoss * min(p.share, 1-p.share) * p.run.Standing
	}
	for l, share := range shares {
		if share <= supportShare {
			s.Idle = append(s.Idle, d.levels[l].pool.run.Vertex)
		}
	}
	return s
}
