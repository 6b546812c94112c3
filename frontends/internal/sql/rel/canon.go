package rel

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
)

// Shape identifies a result. Two results with one Key have the same rows, and
// Name pairs up their columns.
type Shape struct {
	Key  string
	Name func(*Column) string
}

// Of is the key of an expression over the result.
func (s Shape) Of(e *Expr) string { return e.Key(s.Name) }

func (s Shape) set(exprs []*Expr) string {
	return Digest(slices.Compact(slices.Sorted(slices.Values(lists.Map(exprs, s.Of))))...)
}

// Digest is a hash of a list of texts.
func Digest(parts ...string) string {
	text := make([]byte, 0, 256) // Most fit, and then need no allocation.
	for _, p := range parts {
		text = append(append(strconv.AppendInt(text, int64(len(p)), 10), ':'), p...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// maxNumberings bounds how many numberings of a self-join's equal inputs are
// compared. Past it, equal joins may get different keys, which only loses sharing.
const maxNumberings = 24

// Canon computes shapes. The zero value is ready for uncorrelated relations.
type Canon struct {
	outer  []*Column
	shapes map[*Rel]Shape
}

func (c *Canon) outerName(col *Column) string {
	if i := slices.Index(c.outer, col); i >= 0 {
		return "$" + strconv.Itoa(i)
	}
	return "#" + strconv.Itoa(col.ID)
}

func (c *Canon) selectKey(s Select) string {
	shape := c.Shape(s.Rel)
	return Digest(append(lists.Map(s.Outputs, shape.Of), shape.Key)...)
}

// Shape returns the shape of r.
func (c *Canon) Shape(r *Rel) Shape {
	if s, ok := c.shapes[r]; ok {
		return s
	}
	if c.shapes == nil {
		c.shapes = map[*Rel]Shape{}
	}
	s := c.compute(r)
	c.shapes[r] = s
	return s
}

func (c *Canon) compute(r *Rel) Shape {
	if r.Op == Join {
		g := NewGraph(r)
		return c.Subset(g, g.All())
	}
	parts := []string{fmt.Sprint(r.Op)}
	names := map[*Column]string{}
	for i, col := range r.Cols {
		names[col] = "c" + strconv.Itoa(i)
	}
	switch r.Op {
	case Scan:
		parts = append(parts, r.Table.FullName())
	case Source:
		parts = append(parts, r.From.Key(c.outerName))
	case SetOp:
		parts = append(parts, r.Text, c.selectKey(r.Branches[0]), c.selectKey(r.Branches[1]))
	default:
		in := c.Shape(r.Input)
		for _, col := range r.Input.Columns() {
			names[col] = in.Name(col)
		}
		for _, d := range slices.Concat(r.Keys, r.Defs) {
			names[d.Col] = Digest(in.Key, in.Of(d.Expr))
		}
		parts = append(parts, in.Key, in.set(DefExprs(r.Keys)), in.set(DefExprs(r.Defs)), OrderKey(r.Order, in.Of), r.Text)
	}
	return Shape{Digest(parts...), func(col *Column) string {
		if name, ok := names[col]; ok {
			return name
		}
		return c.outerName(col)
	}}
}

// Subset returns the shape of the join of some leaves of g.
func (c *Canon) Subset(g *Graph, s Set) Shape {
	keys := map[int]string{}
	for i := range s.All() {
		leaf := c.Shape(g.Leaves[i].Rel)
		if local := g.Local(i); len(local) > 0 {
			leaf.Key = Digest("filter", leaf.Key, leaf.set(local))
		}
		if s.Len() == 1 {
			return leaf
		}
		keys[i] = string(g.Leaves[i].Kind) + leaf.Key
	}
	order := slices.Collect(s.All())
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(keys[a], keys[b]) })
	var best Shape
	tried := 0
	var permute func(from int)
	permute = func(from int) {
		if from == len(order) {
			tried++
			if shape := c.numbered(g, s, slices.Clone(order), keys); best.Key == "" || shape.Key < best.Key {
				best = shape
			}
			return
		}
		for i := from; i < len(order) && keys[order[i]] == keys[order[from]] && tried < maxNumberings; i++ {
			order[from], order[i] = order[i], order[from]
			permute(from + 1)
			order[from], order[i] = order[i], order[from]
		}
	}
	permute(0)
	return best
}

// numbered is the shape of a join whose leaves are numbered in that order.
func (c *Canon) numbered(g *Graph, s Set, order []int, keys map[int]string) Shape {
	shape := Shape{Name: func(col *Column) string {
		i, ok := g.owner[col]
		if !ok {
			return c.outerName(col)
		}
		return strconv.Itoa(slices.Index(order, i)) + "." + c.Shape(g.Leaves[i].Rel).Name(col)
	}}
	parts := []string{"join"}
	for _, i := range order {
		parts = append(parts, keys[i], shape.set(g.Leaves[i].On))
	}
	conds := g.Conds(func(needs Set) bool { return s.Covers(needs) && (needs.Len() > 1 || g.Dependent(needs)) })
	shape.Key = Digest(append(parts, shape.set(conds))...)
	return shape
}
