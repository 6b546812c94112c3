package rel

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
)

// MaxLeaves is the most inputs that one Join may have.
const MaxLeaves = 63

// Set is a set of a Join's leaves.
type Set uint64

// Only is the set of one leaf.
func Only(leaf int) Set { return 1 << leaf }

// Len is the number of leaves.
func (s Set) Len() int { return bits.OnesCount64(uint64(s)) }

// First is the lowest leaf.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) }

// Covers reports whether other is a subset of s.
func (s Set) Covers(other Set) bool { return other&^s == 0 }

// All yields the leaves in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0 && yield(rest.First()); {
			rest &= rest - 1
		}
	}
}

// Pred is a condition of a join graph.
type Pred struct {
	Expr *Expr
	// Needs is the leaves that it reads; never empty.
	Needs Set
	// Class is positive, and equal, for equalities among columns that are all equal.
	Class int
	// Implies lists conditions on single leaves that were derived from this one.
	Implies []*Expr
}

// Graph is a Join with all the conditions that its own imply.
type Graph struct {
	Leaves []Leaf
	Preds  []Pred
	// Needs is, for each leaf that is not Inner, the leaves to be joined before it.
	Needs []Set
	owner map[*Column]int
}

// NewGraph analyses a Join.
func NewGraph(r *Rel) *Graph {
	g := &Graph{Leaves: r.Leaves, Needs: make([]Set, len(r.Leaves)), owner: map[*Column]int{}}
	for i, l := range r.Leaves {
		for _, c := range l.Rel.Columns() {
			g.owner[c] = i
		}
	}
	for i, l := range r.Leaves {
		if l.Kind != Inner {
			g.Needs[i] = max(g.Reads(l.On...)&^Only(i), Only(0))
		}
	}
	var classes [][]*Column
	seen := map[string]bool{}
	for _, cond := range r.Where {
		if id := cond.ID(); g.equates(cond) {
			classes = unite(classes, cond.Args[0].Col, cond.Args[1].Col)
		} else if !seen[id] {
			seen[id] = true
			g.add(cond)
		}
	}
	for n, class := range classes {
		slices.SortFunc(class, func(a, b *Column) int { return a.ID - b.ID })
		for i, a := range class {
			for _, b := range class[i+1:] {
				eq := Infix("=", "bool", RefTo(a), RefTo(b))
				g.Preds = append(g.Preds, Pred{Expr: eq, Needs: g.Reads(eq), Class: n + 1})
			}
		}
	}
	return g
}

// All is the set of every leaf.
func (g *Graph) All() Set { return Only(len(g.Leaves)) - 1 }

// Reads is the set of leaves whose columns the expressions read.
func (g *Graph) Reads(exprs ...*Expr) Set {
	var s Set
	for _, c := range ColumnsOf(exprs...) {
		if i, ok := g.owner[c]; ok {
			s |= Only(i)
		}
	}
	return s
}

// equates reports whether cond equates two columns of inner leaves, of one plain type.
func (g *Graph) equates(cond *Expr) bool {
	if !cond.Is("=") || cond.Args[0].Type != cond.Args[1].Type || cond.Args[0].Col == cond.Args[1].Col {
		return false
	}
	return lists.All(cond.Args, func(a *Expr) bool {
		i, ok := g.owner[a.Col]
		return ok && g.Leaves[i].Kind == Inner && IsPlain(a.Type)
	})
}

func unite(classes [][]*Column, a, b *Column) [][]*Column {
	merged := []*Column{a, b}
	classes = slices.DeleteFunc(classes, func(class []*Column) bool {
		if !slices.Contains(class, a) && !slices.Contains(class, b) {
			return false
		}
		merged = lists.Add(merged, class...)
		return true
	})
	return append(classes, merged)
}

// add records cond and, for an OR across leaves, what it demands of each leaf.
func (g *Graph) add(cond *Expr) {
	p := Pred{Expr: cond, Needs: max(g.Reads(cond), Only(0))}
	if cond.Is("or") && p.Needs.Len() > 1 {
		for i := range p.Needs.All() {
			if implied := g.demandOn(i, cond); implied != nil && g.Leaves[i].Kind == Inner {
				p.Implies = append(p.Implies, implied)
				g.Preds = append(g.Preds, Pred{Expr: implied, Needs: Only(i)})
			}
		}
	}
	g.Preds = append(g.Preds, p)
}

func (g *Graph) demandOn(leaf int, cond *Expr) *Expr {
	var arms []*Expr
	for _, arm := range operands(cond, "or") {
		own := lists.Keep(Conjuncts(arm), func(c *Expr) bool { return g.Reads(c) == Only(leaf) && c.Infallible() })
		if len(own) == 0 {
			return nil
		}
		arms = append(arms, Infix("and", "bool", own...))
	}
	return Infix("or", "bool", arms...)
}

// Conds lists the conditions whose Needs pass the test.
func (g *Graph) Conds(test func(needs Set) bool) (conds []*Expr) {
	for _, p := range g.Preds {
		if test(p.Needs) {
			conds = append(conds, p.Expr)
		}
	}
	return conds
}

// Local lists the conditions that apply to a leaf before it is joined.
func (g *Graph) Local(leaf int) []*Expr {
	return g.Conds(func(needs Set) bool { return needs == Only(leaf) && !g.Dependent(needs) })
}

// Dependent reports whether s is one leaf that is not Inner, which can only be
// the right side of a join.
func (g *Graph) Dependent(s Set) bool { return s.Len() == 1 && g.Leaves[s.First()].Kind != Inner }

// Between lists the conditions that become due when left and right are joined,
// with one equality per class. A dependent leaf's On is not among them.
func (g *Graph) Between(left, right Set) []*Expr {
	var conds []*Expr
	var classes []int
	for _, p := range g.Preds {
		done := left.Covers(p.Needs) || right.Covers(p.Needs) && !g.Dependent(right)
		if done || !(left | right).Covers(p.Needs) || p.Class > 0 && slices.Contains(classes, p.Class) {
			continue
		}
		conds, classes = append(conds, p.Expr), append(classes, p.Class)
	}
	return conds
}
