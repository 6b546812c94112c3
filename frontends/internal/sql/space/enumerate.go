package space

import (
	"fmt"
	"math"
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/estimate"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// join is the orders in which the leaves of one join may be joined.
type join struct {
	*estimate.Join
	rel *rel.Rel
	// splits lists, for each set of leaves, the pairs that it can be made of.
	splits map[rel.Set][]split
	nodes  map[rel.Set]*node
	// pinned is the leaves whose order the user gave, in that order.
	pinned []int
}

// split is two disjoint sets. Only right can be a dependent leaf.
type split struct{ left, right rel.Set }

func (p *planner) newJoin(r *rel.Rel) *join {
	j := &join{Join: p.est.Join(r), rel: r, splits: map[rel.Set][]split{}, nodes: map[rel.Set]*node{}}
	atoms := p.pin(j)
	found := j.enumerate(atoms, p.MaxJoinPairs)
	if found == nil {
		p.notes = append(p.notes, fmt.Sprintf("%s: a join of %d inputs has more than %d pairs of connected parts, or needs a cross product, so its order is greedy",
			p.owner.query.ID, len(r.Leaves), p.MaxJoinPairs))
		found = j.greedy(atoms)
	}
	for _, s := range found {
		j.splits[s.left|s.right] = append(j.splits[s.left|s.right], s)
	}
	return j
}

func aliasOf(r *rel.Rel) string {
	if r.Alias == "" && len(r.Inputs()) == 1 {
		return aliasOf(r.Inputs()[0])
	}
	return r.Alias
}

// pin joins the leaves whose order is given, and returns the parts left to join.
func (p *planner) pin(j *join) []rel.Set {
	if q := p.owner.query; q != nil {
		for _, alias := range q.JoinOrder {
			j.pinned = append(j.pinned, slices.IndexFunc(j.Leaves, func(l rel.Leaf) bool { return aliasOf(l.Rel) == alias }))
		}
		for i, l := range j.Leaves {
			if q.JoinAsWritten && l.Kind != rel.Semi && l.Kind != rel.Anti {
				j.pinned = append(j.pinned, i)
			}
		}
	}
	var joined rel.Set
	if slices.Contains(j.pinned, -1) {
		j.pinned = nil
	}
	for _, i := range j.pinned {
		next := split{joined, rel.Only(i)}
		if !joined.Covers(j.Needs[i]) {
			p.err = fmt.Errorf("join-order: %s must come after the tables that its outer join or subquery refers to", aliasOf(j.Leaves[i].Rel))
			j.pinned, joined = nil, 0
			clear(j.splits)
			break
		}
		if joined |= next.right; next.left != 0 {
			j.splits[joined], p.owner.pinned = []split{next}, true
		}
	}
	var atoms []rel.Set
	if joined != 0 {
		atoms = append(atoms, joined)
	}
	for i := range (j.All() &^ joined).All() {
		atoms = append(atoms, rel.Only(i))
	}
	return atoms
}

// pair puts two sets in the order of a split, and says if they may be joined at
// all, and if a condition connects them.
func (j *join) pair(a, b rel.Set) (s split, legal, connected bool) {
	if j.Dependent(a) {
		a, b = b, a
	}
	if a&b != 0 || j.Dependent(a) {
		return s, false, false
	}
	if j.Dependent(b) {
		legal = a.Covers(j.Needs[b.First()])
		return split{a, b}, legal, legal
	}
	return split{a, b}, true, slices.ContainsFunc(j.Preds, func(p rel.Pred) bool {
		return p.Needs&a != 0 && p.Needs&b != 0 && (a | b).Covers(p.Needs)
	})
}

// closed reports whether nothing ties s to one other leaf, so that it can only
// go on by a cross product or a condition on three leaves or more.
func (j *join) closed(s rel.Set) bool {
	for i := range (j.All() &^ s).All() {
		if j.Needs[i].Len() == 1 && s.Covers(j.Needs[i]) {
			return false
		}
	}
	return !slices.ContainsFunc(j.Preds, func(p rel.Pred) bool { return p.Needs.Len() == 2 && (p.Needs&s).Len() == 1 })
}

// enumerate returns every pair of connected parts, left-deep and bushy, or nil
// if there are more than limit or they do not add up to the whole.
func (j *join) enumerate(atoms []rel.Set, limit int) []split {
	found := []split{}
	bySize := make([][]rel.Set, len(atoms)+1)
	bySize[1] = atoms
	seen := map[rel.Set]bool{}
	for size := 2; size <= len(atoms); size++ {
		for small := 1; 2*small <= size; small++ {
			for i, a := range bySize[size-small] {
				others := bySize[small]
				if 2*small == size {
					others = others[i+1:]
				}
				for _, b := range others {
					s, legal, connected := j.pair(a, b)
					if !legal || !connected && (!j.closed(a) || !j.closed(b)) {
						continue
					}
					if found = append(found, s); len(found) > limit {
						return nil
					}
					if !seen[a|b] {
						seen[a|b], bySize[size] = true, append(bySize[size], a|b)
					}
				}
			}
		}
	}
	if len(bySize[len(atoms)]) == 0 {
		return nil
	}
	return found
}

// greedy keeps joining the two connected parts whose result is smallest, or
// failing that, the two whose cross product is.
func (j *join) greedy(parts []rel.Set) []split {
	var found []split
	for len(parts) > 1 {
		var best split
		bestRows, bestConnected := math.Inf(1), false
		for i, a := range parts {
			for _, b := range parts[i+1:] {
				s, legal, connected := j.pair(a, b)
				if legal && (connected && !bestConnected || connected == bestConnected && j.Rows(a|b) < bestRows) {
					best, bestRows, bestConnected = s, j.Rows(a|b), connected
				}
			}
		}
		found = append(found, best)
		parts = append(lists.Drop(parts, (best.left|best.right).Covers), best.left|best.right)
	}
	return found
}
