// Package estimate guesses how many rows a relation has, by the classic
// assumptions: values are uniform, conditions are independent, and the smaller
// side of an equality is contained in the larger.
package estimate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// What is assumed where statistics are silent.
const (
	defaultRows     = 100_000
	defaultDistinct = 200
	secondsPerDay   = 86400
)

// maxRows caps estimates, so that costs stay within what a solver can scale.
const maxRows = 1e13

// Estimator estimates, and remembers what it had to assume.
type Estimator struct {
	rows    map[*rel.Rel]float64
	joins   map[*rel.Rel]*Join
	guessed map[string]map[string]bool
}

// New returns an estimator for one batch.
func New() *Estimator {
	return &Estimator{map[*rel.Rel]float64{}, map[*rel.Rel]*Join{}, map[string]map[string]bool{}}
}

func clamp(rows float64) float64 { return min(max(rows, 1), maxRows) }

func (e *Estimator) assume(what, of string) {
	if e.guessed[what] == nil {
		e.guessed[what] = map[string]bool{}
	}
	e.guessed[what][of] = true
}

// Assumptions lists the guesses made so far.
func (e *Estimator) Assumptions() []string {
	return lists.Map(slices.Sorted(maps.Keys(e.guessed)), func(what string) string {
		return what + ": " + strings.Join(slices.Sorted(maps.Keys(e.guessed[what])), ", ")
	})
}

// TableRows is the size of a table.
func (e *Estimator) TableRows(t *catalog.Table) float64 {
	switch {
	case t.Rows >= 0:
		return clamp(t.Rows)
	case t.RowsPerSecond > 0:
		e.assume("a day of rows is kept in", t.FullName())
		return clamp(t.RowsPerSecond * secondsPerDay)
	}
	e.assume(fmt.Sprintf("%d rows in", defaultRows), t.FullName())
	return defaultRows
}

// Rows is the size of a relation.
func (e *Estimator) Rows(r *rel.Rel) float64 {
	if rows, ok := e.rows[r]; ok {
		return rows
	}
	rows := clamp(e.count(r))
	e.rows[r] = rows
	return rows
}

func (e *Estimator) count(r *rel.Rel) float64 {
	switch r.Op {
	case rel.Scan:
		return e.TableRows(r.Table)
	case rel.Source:
		return r.Rows
	case rel.Join:
		j := e.Join(r)
		return j.Rows(j.All())
	case rel.Aggregate:
		return e.Groups(rel.DefExprs(r.Keys), e.Rows(r.Input))
	case rel.SetOp:
		left, right := e.Rows(r.Branches[0].Rel), e.Rows(r.Branches[1].Rel)
		if strings.HasPrefix(r.Text, "UNION") {
			return left + right
		}
		return left / 2
	case rel.Limit:
		if r.Rows >= 0 {
			return min(r.Rows, e.Rows(r.Input))
		}
	}
	return e.Rows(r.Input)
}

// Groups is how many combinations of the keys occur among rows.
func (e *Estimator) Groups(keys []*rel.Expr, rows float64) float64 {
	// Keys made from one column have no more combinations than it has values,
	// and those from one table no more than it has rows.
	var cols []*rel.Column
	values, tests := map[*rel.Column]float64{}, map[*rel.Column]float64{}
	groups := 1.0
	for _, k := range keys {
		from := rel.ColumnsOf(k)
		if len(from) != 1 {
			groups *= e.Distinct(k)
			continue
		}
		c := from[0]
		if values[c] == 0 {
			cols, values[c] = append(cols, c), 1
		}
		if k.Type == "bool" {
			tests[c]++
		} else {
			values[c] *= e.Distinct(k)
		}
	}
	perTable := map[string]float64{}
	for _, c := range cols {
		n := min(values[c]*(1+tests[c]), e.Distinct(rel.RefTo(c)))
		if c.Base != nil {
			before := max(perTable[c.Alias], 1)
			perTable[c.Alias] = min(before*n, max(before, e.TableRows(c.Base.Table)))
			n = perTable[c.Alias] / before
		}
		groups *= n
	}
	return clamp(min(groups, rows))
}

// Distinct is how many values an expression takes, before any filter.
func (e *Estimator) Distinct(x *rel.Expr) float64 {
	switch {
	case x.Type == "bool":
		return 2
	case x.Kind == rel.Agg || x.Kind == rel.Over:
		return defaultDistinct
	case x.Base() != nil:
		return e.baseDistinct(x.Col.Base)
	case x.Kind == rel.Ref && x.Col.Def != nil:
		return e.Distinct(x.Col.Def)
	case x.Kind == rel.Ref:
		return defaultDistinct
	case x.Is("case") && !x.Args[len(x.Args)-1].Has(rel.Ref):
		return float64(len(x.Args)/2 + 1)
	}
	n := 1.0
	for _, a := range x.Args {
		n *= e.Distinct(a)
	}
	return clamp(min(n, buckets(x)))
}

func (e *Estimator) baseDistinct(c *catalog.Column) float64 {
	rows := e.TableRows(c.Table)
	switch {
	case c.Stats.Distinct > 0:
		return clamp(min(c.Stats.Distinct, rows))
	case slices.ContainsFunc(c.Table.Keys, func(key []*catalog.Column) bool { return len(key) == 1 && key[0] == c }):
		return rows
	case c.References != nil:
		return min(rows, e.TableRows(c.References))
	}
	e.assume(fmt.Sprintf("%d distinct values in", defaultDistinct), c.Table.FullName()+"."+c.Name)
	return min(rows, defaultDistinct)
}

var fieldValues = map[string]float64{"quarter": 4, "month": 12, "week": 53, "day": 31, "dow": 7, "isodow": 7, "doy": 366, "hour": 24, "minute": 60}

// buckets bounds the values of an expression that coarsens a column.
func buckets(x *rel.Expr) float64 {
	if len(x.Args) != 2 {
		return math.Inf(1)
	}
	field := strings.ToLower(x.Args[0].Name)
	extract := x.Name == "extract" || x.Name == "date_part"
	of, width := x.Args[1], 0.0
	switch divisor, constant := value(x.Args[1]); {
	case extract && fieldValues[field] > 0:
		return fieldValues[field]
	case x.Is("%") && constant:
		return 2 * math.Abs(divisor)
	case x.Is("/") && constant && strings.HasPrefix(x.Type, "int"):
		of, width = x.Args[0], math.Abs(divisor)
	case extract || x.Name == "date_trunc":
		width = unitSeconds[field]
	}
	if low, high, known := bounds(of); known && width > 0 {
		return math.Floor((high-low)/width) + 1
	} else if c := of.Base(); c != nil && c.Stats.Days > 0 && width > 0 {
		return math.Floor(c.Stats.Days*secondsPerDay/width) + 1
	}
	return math.Inf(1)
}
