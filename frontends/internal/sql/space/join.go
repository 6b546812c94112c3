package space

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// subset returns the node for the join of some leaves.
func (p *planner) subset(j *join, s rel.Set) *node {
	if n := j.nodes[s]; n != nil {
		return n
	}
	if s.Len() == 1 && len(j.Local(s.First())) == 0 {
		return p.node(j.Leaves[s.First()].Rel)
	}
	n := &node{rel: j.rel, join: j, set: s, rows: j.Rows(s)}
	var names []string
	for i := range s.All() {
		leaf := p.node(j.Leaves[i].Rel)
		n.cols, names = append(n.cols, j.Leaves[i].Columns()...), append(names, leaf.label+where(j.Local(i)))
		n.inherit(leaf)
	}
	n.label = short(strings.Join(names, " ⋈ "))
	if s.Len() == 1 {
		n.filter = j.Local(s.First())
		if r := j.Leaves[s.First()].Rel; r.Op == rel.Scan {
			n.scan, n.windowMS = r, windowOf(n.filter)
		}
	}
	j.nodes[s] = p.sized(n)
	return n
}

// pairing is one way to put the sides of a split: left is the one that streams.
type pairing struct {
	*join
	sides       split
	left, right *node
	kind        rel.JoinKind
	// on decides which rows match, and after applies to the result.
	on, after []*rel.Expr
	// comparisons are the conditions of the form "left op right", turned that way.
	comparisons []*rel.Expr
}

var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (p *planner) pairing(j *join, s split) pairing {
	x := pairing{
		join: j, sides: s, left: p.subset(j, s.left), right: p.subset(j, s.right),
		kind: rel.Inner, on: j.Between(s.left, s.right),
	}
	if j.Dependent(s.right) {
		leaf := j.Leaves[s.right.First()]
		x.kind, x.on, x.after = leaf.Kind, leaf.On, x.on
	}
	for _, c := range x.on {
		if c.Kind != rel.Operator || mirrored[c.Name] == "" || c.Has(rel.Nested) {
			continue
		}
		switch a, b := j.Reads(c.Args[0]), j.Reads(c.Args[1]); {
		case a == 0 || b == 0:
		case s.left.Covers(a) && s.right.Covers(b):
			x.comparisons = append(x.comparisons, c)
		case s.left.Covers(b) && s.right.Covers(a):
			x.comparisons = append(x.comparisons, rel.Infix(mirrored[c.Name], "bool", c.Args[1], c.Args[0]))
		}
	}
	return x
}

func (x pairing) equalities() []*rel.Expr {
	return lists.Keep(x.comparisons, func(c *rel.Expr) bool { return c.Is("=") })
}

func (p *planner) addJoins(g *group) {
	j := g.node.join
	for _, s := range j.splits[g.node.set] {
		sides := []split{s}
		if !j.Dependent(s.right) {
			sides = append(sides, split{s.right, s.left})
		}
		for i, side := range sides {
			x := p.pairing(j, side)
			left := p.free(x.left, g.order)
			if left == nil || x.kind == rel.Full && len(g.order) > 0 {
				continue
			}
			// Holding the larger side is dearer, and buys nothing unless the other has an order.
			smaller := x.right.rows < x.left.rows || x.right.rows == x.left.rows && i == 0
			if smaller || len(sides) == 1 || len(g.order) > 0 || x.left.stream {
				p.addHeldJoin(g, x, left)
			}
			p.addIndexJoin(g, x, left)
			p.addReversedSemiJoin(g, x)
			p.addMergeJoins(g, x)
		}
	}
}

// joinAlt completes a join that tests that many pairs of rows against its conditions.
func (p *planner) joinAlt(x pairing, kind Kind, w work, pairs float64, inputs ...*group) *alt {
	label := string(kind)
	if x.kind != rel.Inner {
		label = fmt.Sprintf("%s (%s)", kind, x.kind)
	}
	label += listed(" on ", " AND ", x.on, (*rel.Expr).Qualified) + where(x.after)
	op := Operator{Kind: kind, Label: label, Join: x.kind, On: x.on, Filter: x.after, graph: x.join, sides: x.sides}
	a := &alt{Operator: op, work: w, inputs: inputs}
	rest := x.on
	if kind != LoopJoin {
		rest = x.residual()
	}
	p.filtering(a, x.join, pairs, rest)
	return p.filtering(a, x.join, max(pairs, x.left.rows), x.after)
}

// residual lists the conditions that are not equalities between the sides.
func (x pairing) residual() []*rel.Expr {
	equalities := x.equalities()
	return lists.Drop(x.on, func(c *rel.Expr) bool {
		return c.Is("=") && slices.ContainsFunc(equalities, func(e *rel.Expr) bool { return e.Args[0] == c.Args[0] || e.Args[0] == c.Args[1] })
	})
}

// matches is how many pairs of rows agree on the equalities.
func (x pairing) matches(rows float64) float64 {
	if x.kind != rel.Inner {
		return max(rows, x.left.rows)
	}
	return min(x.left.rows*x.right.rows, rows/max(x.Selectivity(x.residual()...), 1e-9))
}

// addHeldJoin offers the join that reads all of one side before its first row:
// a hash join, or without an equality, a nested loop.
func (p *planner) addHeldJoin(g *group, x pairing, left *group) {
	right := p.group(x.right, nil)
	var a *alt
	if len(x.equalities()) > 0 {
		probe, build := x.left, x.right
		if len(g.order) == 0 && !probe.stream && probe.rows < build.rows {
			probe, build = build, probe
		}
		a = p.joinAlt(x, HashJoin, hashJoinWork(probe, build, g.node.rows), x.matches(g.node.rows), left, right)
	} else {
		pairs := min(x.left.rows*x.right.rows, maxWork)
		w := work{cpu: pairs*nsPair + x.right.rows*nsBuild + g.node.rows*nsRow, memory: x.right.bytes()}
		a = p.joinAlt(x, LoopJoin, w, pairs, left, right)
	}
	// A stream may follow once a table at rest has been loaded.
	a.Blocks = a.Blocks || !x.left.stream || x.right.stream
	p.add(g, a)
}

// addMergeJoins offers the joins of two inputs that are sorted already. On an
// equality they advance together. On "left >= right", a left row is complete as
// soon as the right side has passed it.
func (p *planner) addMergeJoins(g *group, x pairing) {
	if !x.left.ordered || !x.right.ordered || x.kind == rel.Full {
		return
	}
	for _, c := range x.comparisons {
		for _, d := range directions {
			order := []rel.SortKey{{Expr: c.Args[0], Direction: d}}
			if hasPrefix(g.order, order) {
				order = g.order
			}
			trails := strings.HasPrefix(c.Name, ">") != d.Desc && len(x.equalities()) == 0
			if !hasPrefix(order, g.order) || !c.Is("=") && !trails {
				continue
			}
			left, right := p.free(x.left, order), p.free(x.right, []rel.SortKey{{Expr: c.Args[1], Direction: d}})
			if left == nil || right == nil {
				continue
			}
			w := work{cpu: (x.left.rows+x.right.rows)*nsMerge + g.node.rows*nsRow}
			if c.Is("=") {
				w.memory = x.right.bytes() / p.est.Groups(c.Args[1:], x.right.rows)
				p.add(g, p.joinAlt(x, MergeJoin, w, x.matches(g.node.rows), left, right))
			} else {
				w.cpu, w.memory = w.cpu-x.left.rows*nsMerge, x.right.bytes()
				p.add(g, p.joinAlt(x, RangeJoin, w, min(x.left.rows*x.right.rows, maxWork)/2, left, right))
			}
			break
		}
	}
}
