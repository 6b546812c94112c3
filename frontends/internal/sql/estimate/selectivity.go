package estimate

import (
	"maps"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// The shares of rows taken to pass conditions that statistics say nothing of.
const (
	passInequality = 1.0 / 3
	passPattern    = 0.05
	passOther      = 0.5
	passNull       = 0.01
)

// interval is the part of a column's range that conditions leave, from 0 to 1.
type interval struct{ from, to float64 }

// Selectivity is the share of rows that pass all the conditions. Columns
// outside the join count as constants.
func (j *Join) Selectivity(conds ...*rel.Expr) float64 {
	share := 1.0
	var ranged []*rel.Column
	ranges := map[*rel.Column]interval{}
	for _, c := range lists.FlatMap(conds, rel.Conjuncts) {
		col, part, ok := j.asRange(c)
		if !ok {
			share *= j.passing(c)
		} else if old, seen := ranges[col]; seen {
			ranges[col] = interval{max(old.from, part.from), min(old.to, part.to)}
		} else {
			ranged, ranges[col] = append(ranged, col), part
		}
	}
	for _, col := range ranged {
		share *= max(ranges[col].to-ranges[col].from, 1/j.Distinct(rel.RefTo(col))) * (1 - col.Base.Stats.NullFraction)
	}
	return share
}

// Guesses reports whether the share of rows that pass a condition does not follow from statistics.
func (j *Join) Guesses(c *rel.Expr) bool {
	switch {
	case c.Is("and", "or", "not"):
		return slices.ContainsFunc(c.Args, j.Guesses)
	case c.Is("=", "<>", "in", "not in", "is null", "is not null"):
		return c.Args[0].Base() == nil || Hidden(c) || slices.ContainsFunc(c.Args[1:], func(a *rel.Expr) bool { return a.Kind != rel.Const })
	}
	_, _, ranged := j.asRange(c)
	return !ranged
}

// Hidden reports whether values that the statistics withhold could make far more
// or far fewer rows pass a part of a condition. The estimate is then the most that could.
func Hidden(cond *rel.Expr) bool {
	return cond.Any(func(c *rel.Expr) bool {
		i := slices.IndexFunc(c.Args, func(a *rel.Expr) bool { return a.Base() != nil })
		if c.Kind != rel.Operator || i < 0 || len(rel.ColumnsOf(c)) > 1 {
			return false
		}
		stats := c.Args[i].Base().Stats
		switch c.Name {
		case "=", "<>", "in", "not in":
			return len(stats.Shares) > 0 && (float64(len(stats.Shares)) < stats.Distinct || slices.Max(stats.Shares) > 2*slices.Min(stats.Shares))
		case "<", "<=", ">", ">=":
			_, constant := value(c.Args[1-i])
			return stats.Withheld && constant
		}
		return false
	})
}

func (j *Join) asRange(c *rel.Expr) (*rel.Column, interval, bool) {
	below := c.Is("<", "<=")
	if !below && !c.Is(">", ">=") {
		return nil, interval{}, false
	}
	x, limit := c.Args[0], c.Args[1]
	if x.Kind != rel.Ref {
		x, limit, below = limit, x, !below
	}
	low, high, known := bounds(x)
	v, constant := value(limit)
	if !known || !constant {
		return nil, interval{}, false
	}
	at := min(max((v-low)/(high-low), 0), 1)
	if below {
		return x.Col, interval{0, at}, true
	}
	return x.Col, interval{at, 1}, true
}

func (j *Join) passing(c *rel.Expr) float64 {
	if ms := Recent(c); ms > 0 {
		t := rel.ColumnsOf(c)[0].Base.Table
		return min(1, t.RowsPerSecond*float64(ms)/1000/j.TableRows(t))
	}
	if c.Kind != rel.Operator {
		return passOther
	}
	if !c.Is("and", "or", "=", "in") && Hidden(c) {
		return 1
	}
	switch c.Name {
	case "or":
		fail := 1.0
		for _, arm := range c.Args {
			fail *= 1 - j.Selectivity(arm)
		}
		return 1 - fail
	case "not":
		return 1 - j.Selectivity(c.Args[0])
	case "=", "<>":
		return negatedIf(c.Name == "<>", j.equal(c.Args[0], c.Args[1]))
	case "in", "not in":
		share := lists.Sum(c.Args[1:], func(v *rel.Expr) float64 { return j.equal(c.Args[0], v) })
		return negatedIf(c.Name == "not in", min(share, 1))
	case "<", "<=", ">", ">=":
		return passInequality
	case "~~", "~~*", "!~~", "!~~*":
		return negatedIf(strings.HasPrefix(c.Name, "!"), max(passPattern, 1/j.Distinct(c.Args[0])))
	case "is null", "is not null":
		share := passNull
		if b := c.Args[0].Base(); b != nil && b.Stats.NullFraction > 0 {
			share = b.Stats.NullFraction
		}
		return negatedIf(c.Name == "is not null", share)
	}
	return passOther
}

func negatedIf(negated bool, share float64) float64 {
	if negated {
		return 1 - share
	}
	return share
}

func (j *Join) equal(a, b *rel.Expr) float64 {
	if j.Reads(a) == 0 {
		a, b = b, a
	}
	if j.Reads(b) != 0 {
		return 1 / max(j.distinctIn(a), j.distinctIn(b))
	}
	c := a.Base()
	if a.Kind != rel.Ref { // A function may map many values to one.
		return 1 / min(j.distinctIn(a), defaultDistinct)
	} else if c == nil {
		return 1 / j.distinctIn(a)
	}
	if b.Kind == rel.Cast {
		b = b.Args[0]
	}
	rest, others := 1-c.Stats.NullFraction, j.distinctIn(a)
	if b.Kind != rel.Const {
		return rest / others
	}
	if share, ok := c.Stats.Common[b.Name]; ok {
		return share
	}
	if len(c.Stats.Shares) > 0 {
		return slices.Max(c.Stats.Shares)
	}
	for _, share := range slices.Sorted(maps.Values(c.Stats.Common)) {
		rest -= share
		others--
	}
	if others < 1 { // The value may be a listed one, spelled another way.
		return 1 / j.distinctIn(a)
	}
	return max(rest/others, 1/maxRows)
}

// distinctIn is Distinct, given that x comes from one leaf of the join.
func (j *Join) distinctIn(x *rel.Expr) float64 {
	n := j.Distinct(x)
	if from := j.Reads(x); from.Len() == 1 {
		n = min(n, j.Estimator.Rows(j.Leaves[from.First()].Rel))
	}
	return n
}
