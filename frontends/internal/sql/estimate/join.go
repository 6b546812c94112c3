package estimate

import (
	"math"
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// Join estimates the parts of one join. A set's size does not depend on the
// order in which it is joined.
type Join struct {
	*Estimator
	*rel.Graph
	sizes map[rel.Set]float64
	// factors has each leaf's rows after its own conditions, or for a dependent
	// leaf, what joining it multiplies rows by.
	factors []float64
	shares  []float64
}

// Join returns the estimates for a [rel.Join].
func (e *Estimator) Join(r *rel.Rel) *Join {
	if e.joins[r] != nil {
		return e.joins[r]
	}
	j := &Join{Estimator: e, Graph: rel.NewGraph(r), sizes: map[rel.Set]float64{}}
	for i := range j.Leaves {
		j.factors = append(j.factors, j.factor(i))
	}
	for _, p := range j.Preds {
		j.shares = append(j.shares, min(1, j.Selectivity(p.Expr)/max(j.Selectivity(p.Implies...), 1/maxRows)))
	}
	e.joins[r] = j
	return j
}

func (j *Join) factor(i int) float64 {
	leaf := j.Leaves[i]
	rows := j.Estimator.Rows(leaf.Rel)
	switch leaf.Kind {
	case rel.Inner:
		return clamp(rows * j.Selectivity(j.Local(i)...))
	case rel.Left, rel.Full:
		return max(1, rows*j.Selectivity(leaf.On...))
	}
	matched := 1 - math.Exp(-rows*j.Selectivity(leaf.On...))
	if len(leaf.On) == 1 && leaf.On[0].Is("=") { // Containment: every inner value is among the outer ones.
		inner, outer := leaf.On[0].Args[0], leaf.On[0].Args[1]
		if j.Reads(inner) != rel.Only(i) {
			inner, outer = outer, inner
		}
		matched = min(1, j.distinctIn(inner)/j.distinctIn(outer))
	}
	if leaf.Kind == rel.Anti {
		return max(1-matched, passPattern)
	}
	return matched
}

// Rows is the size of the join of a set of leaves.
func (j *Join) Rows(s rel.Set) float64 {
	if j.Dependent(s) {
		return j.Estimator.Rows(j.Leaves[s.First()].Rel)
	}
	if rows, ok := j.sizes[s]; ok {
		return rows
	}
	logRows := 0.0
	for i := range s.All() {
		logRows += math.Log(j.factors[i])
	}
	var equalities []rel.Pred
	for i, p := range j.Preds {
		switch {
		case !s.Covers(p.Needs) || p.Needs.Len() == 1 && !j.Dependent(p.Needs):
		case p.Class > 0:
			equalities = append(equalities, p)
		default:
			logRows += math.Log(j.shares[i])
		}
	}
	j.sizes[s] = clamp(math.Exp(logRows + j.logEqualities(equalities)))
	return j.sizes[s]
}

// logEqualities counts only as many equalities as make the columns of each
// class equal. Those that match a key of several columns count as one.
func (j *Join) logEqualities(preds []rel.Pred) float64 {
	parent := map[*rel.Column]*rel.Column{}
	root := func(c *rel.Column) *rel.Column {
		for parent[c] != nil {
			c = parent[c]
		}
		return c
	}
	// unite keeps the column with fewer values as the root, and returns the other.
	unite := func(p rel.Pred) *rel.Column {
		a, b := root(p.Expr.Args[0].Col), root(p.Expr.Args[1].Col)
		if a == b {
			return nil
		}
		if j.distinctIn(rel.RefTo(a)) > j.distinctIn(rel.RefTo(b)) {
			a, b = b, a
		}
		parent[b] = a
		return b
	}
	total := 0.0
	for _, p := range preds {
		pair := lists.Drop(preds, func(q rel.Pred) bool {
			return q.Needs != p.Needs || root(q.Expr.Args[0].Col) == root(q.Expr.Args[1].Col)
		})
		if rows := j.keyedRows(pair); rows > 0 {
			total -= math.Log(rows)
			for _, q := range pair {
				unite(q)
			}
		}
	}
	for _, p := range preds {
		if larger := unite(p); larger != nil {
			total -= math.Log(j.distinctIn(rel.RefTo(larger)))
		}
	}
	return total
}

// keyedRows is the size of a table whose composite key the equalities match, or 0.
func (j *Join) keyedRows(pair []rel.Pred) float64 {
	cols := lists.FlatMap(pair, func(p rel.Pred) []*rel.Column { return rel.ColumnsOf(p.Expr) })
	bases := lists.Found(cols, func(c *rel.Column) *catalog.Column { return c.Base })
	matched := func(key []*catalog.Column) bool { return len(key) > 1 && lists.All(key, lists.In(bases)) }
	for _, c := range bases {
		if slices.ContainsFunc(c.Table.Keys, matched) {
			return j.TableRows(c.Table)
		}
	}
	return 0
}
