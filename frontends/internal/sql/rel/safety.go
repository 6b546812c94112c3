package rel

import (
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
)

// Infallible reports whether no row makes e raise an error, so that it may be
// computed for rows that its query filters out. A constant that fails does so in
// that query too.
func (e *Expr) Infallible() bool {
	if e.Kind == Nested || e.Kind == Agg {
		return false
	}
	return !e.Has(Ref) || e.safeItself() && lists.All(e.Args, (*Expr).Infallible)
}

// Total reports whether e raises no error at all, so that it may be computed
// even if its query would never get to it.
func (e *Expr) Total() bool {
	switch {
	case e.Kind == Nested: // As a value, a second row is an error.
		return e.Sub.Total() && e.Sub.Rel.Op == Aggregate && len(e.Sub.Rel.Keys) == 0
	case e.Is("exists", "in subquery", "quantified"):
		return lists.All(e.Args, func(a *Expr) bool { return a.Kind == Nested && a.Sub.Total() || a.Total() })
	case !e.Has(Ref) && e.Is("+", "-", "*"):
		return lists.All(e.Args, (*Expr).Total)
	}
	return e.safeItself() && lists.All(e.Args, (*Expr).Total)
}

// Total reports whether s raises no error, whatever its tables hold.
func (s Select) Total() bool { return s.Rel.Total() && lists.All(s.Outputs, (*Expr).Total) }

// Total reports whether r raises no error, whatever its tables hold.
func (r *Rel) Total() bool {
	if r.Op == Scan {
		return !r.Table.Fallible
	}
	if r.Op == Source {
		return lists.All(r.From.Args, (*Expr).Total) && (r.From.Name != "generate_series" || len(r.From.Args) == 2)
	}
	return lists.All(r.Exprs(), (*Expr).Total) && lists.All(r.Inputs(), (*Rel).Total)
}

// Lazy reports whether a column of r may raise an error, and is computed by
// PostgreSQL only where it is read, which may be under a CASE or a FILTER.
func (r *Rel) Lazy() bool {
	switch r.Op {
	case Scan:
		return r.Table.Fallible
	case Aggregate, SetOp:
		return false
	}
	return r.Op == Compute && !lists.All(DefExprs(r.Defs), (*Expr).Total) || slices.ContainsFunc(r.Inputs(), (*Rel).Lazy)
}

var (
	safeOperators = strings.Fields(`and or not = <> < <= > >= in is distinct case collate row`)
	safeFunctions = strings.Fields(`coalesce nullif greatest least lower upper length btrim ltrim rtrim left right`)
	// safeAggregates include window functions.
	safeAggregates = strings.Fields(`count sum avg min max bool_and bool_or every bit_and bit_or
		stddev stddev_pop stddev_samp variance var_pop var_samp
		row_number rank dense_rank percent_rank cume_dist lag lead first_value last_value`)
)

// safeItself reports whether e raises no error if its arguments raise none.
func (e *Expr) safeItself() bool {
	if e.narrows() {
		return false
	}
	switch e.Kind {
	case Ref, Const:
		return true
	case Agg, Over:
		return slices.Contains(safeAggregates, e.Name)
	case Cast:
		from := e.Args[0].Type
		widens := IsInteger(from) && (IsInteger(e.Type) && from <= e.Type || e.Text[1] == " AS numeric)")
		spells := IsPlain(from) && (e.Type == "text" || e.Type == "varchar")
		return from == "unknown" || widens || spells || IsTime(from) && e.Type == "date"
	case Call:
		return e.safeCall()
	}
	switch e.Name {
	case "not in", "is null", "is not null":
		return true
	case "~~", "!~~", "~~*", "!~~*":
		return e.Args[1].Kind == Const && !strings.HasSuffix(e.Args[1].Name, `\`)
	case "+", "-", "*", "negate":
		return e.Type == "numeric"
	case "/", "%":
		return IsExact(e.Type) && e.Args[1].positive()
	}
	return slices.Contains(safeOperators, e.Name)
}

// narrows reports whether e may make a float of a numeric that is out of its range.
func (e *Expr) narrows() bool {
	float := func(a *Expr) bool { return IsNumber(a.Type) && !IsExact(a.Type) }
	numeric := func(a *Expr) bool { return a.Type == "numeric" && a.Has(Ref) }
	return slices.ContainsFunc(e.Args, float) && slices.ContainsFunc(e.Args, numeric)
}

func (e *Expr) safeCall() bool {
	switch e.Name {
	case "date_trunc", "extract", "date_part":
		return len(e.Args) > 0 && e.Args[0].Kind == Const
	case "substr", "substring", "round":
		return len(e.Args) > 0 && lists.All(e.Args[1:], (*Expr).positive)
	case "now", "current_date", "current_timestamp", "localtimestamp", "current_user", Variable:
		return true
	}
	return slices.Contains(safeFunctions, e.Name)
}

// Variable is the name of the call that stands for a psql variable.
const Variable = "psql variable"

func (e *Expr) positive() bool {
	value, err := strconv.ParseFloat(e.Name, 64)
	return e.Kind == Const && IsNumber(e.Type) && err == nil && value > 0
}

// Wavers names something in r that two evaluations could compute differently, given
// the same for each table or view. It returns "" if there is nothing.
func (r *Rel) Wavers(within func(*catalog.Table) string) (cause string) {
	r.Visit(func(r *Rel) {
		if r.Op == Scan && cause == "" {
			cause = within(r.Table)
		}
		if r.Op == Limit && r.Text != "" && !strings.HasSuffix(r.Text, "WITH TIES") {
			cause = "ties at its LIMIT or OFFSET"
		}
		for _, k := range r.Keys {
			if k.Expr.HasSpellings() {
				cause = "which of equal values stands for a group of " + k.Col.Name
			}
		}
		for _, d := range r.Defs {
			switch e := d.Expr; {
			case e.Kind != Agg && e.Kind != Over:
			case e.Kind == Over && e.Window.ByRows, !e.ignoresOrder():
				cause = "the order in which rows reach " + e.Name + "()"
			}
		}
	})
	return cause
}

// HasSpellings reports whether e is a column that is known to hold equal values that differ, as 1.0 and 1.00 do.
func (e *Expr) HasSpellings() bool {
	base := e.Base()
	if base == nil {
		return false
	}
	unsized := (e.Type == "numeric" || e.Type == "bpchar") && base.Modifier == catalog.NoModifier
	return unsized || e.Type == "interval" || e.Type == "jsonb" || strings.HasSuffix(e.Type, "citext") || base.Nondeterministic
}

// ignoresOrder reports whether an aggregate or a window function gives equal
// values in whatever order tied rows come.
func (e *Expr) ignoresOrder() bool {
	switch e.Name {
	case "count", "min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or", "bit_xor",
		"rank", "dense_rank", "percent_rank", "cume_dist", "percentile_cont", "percentile_disc":
		return true
	case "sum", "avg", "stddev", "stddev_pop", "stddev_samp", "variance", "var_pop", "var_samp":
		return len(e.Args) > 0 && IsExact(e.Args[0].Type)
	}
	return false
}
