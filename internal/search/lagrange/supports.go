package lagrange

import (
	"cmp"
	"slices"
	"sync"

	"github.com/coplan/coplan/contexts"
)

const (
	// A priced run is in a node's support if it has over supportShare of running.
	supportShare = 0.1
	// Rounding a run's share is estimated to cost roundingLoss times that share of its standing cost.
	roundingLoss = 2
	// mostSupports bounds those that wait.
	mostSupports = 16
)

// Supports keeps the most promising sets of priced runs that Branch has met, each once. Such a
// node is seldom a plan, but a good plan often runs just what it does. It is safe for concurrent use.
type Supports struct {
	mu sync.Mutex
	// waiting is sorted, the least estimate first.
	waiting []support
	taken   []support
}

type support struct {
	idle     []contexts.Vertex
	estimate float64
}

// Take returns the priced runs that the best waiting support leaves out, or nil.
func (s *Supports) Take() (idle []contexts.Vertex) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		return nil
	}
	best := s.waiting[0]
	s.waiting = s.waiting[1:]
	s.taken = append(s.taken, best)
	return best.idle
}

func (s *Supports) add(next support) {
	s.mu.Lock()
	defer s.mu.Unlock()
	same := func(other support) bool { return slices.Equal(other.idle, next.idle) }
	if len(next.idle) == 0 || slices.ContainsFunc(s.taken, same) {
		return
	}
	if k := slices.IndexFunc(s.waiting, same); k >= 0 {
		s.waiting[k].estimate = min(s.waiting[k].estimate, next.estimate)
	} else {
		s.waiting = append(s.waiting, next)
	}
	slices.SortStableFunc(s.waiting, func(a, b support) int { return cmp.Compare(a.estimate, b.estimate) })
	s.waiting = s.waiting[:min(len(s.waiting), mostSupports)]
}

// support returns that of a node below the dual.
func (d *dual) support(n *node) support {
	s := support{estimate: n.bound}
	shares := make([]float64, len(d.pools))
	for _, l := range n.pools {
		p := n.levels[l].pool
		shares[n.origin[l]] = p.share
		s.estimate += roundingLoss * min(p.share, 1-p.share) * p.run.Standing
	}
	for l, share := range shares {
		if share <= supportShare {
			s.idle = append(s.idle, d.levels[l].pool.run.Vertex)
		}
	}
	return s
}
