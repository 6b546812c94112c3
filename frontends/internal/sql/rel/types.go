package rel

import (
	"slices"
	"strconv"
	"strings"
)

// numbers are in the order in which PostgreSQL widens them.
var numbers = []string{"int2", "int4", "int8", "numeric", "float4", "float8"}

// IsNumber reports whether typ is a built-in number type.
func IsNumber(typ string) bool { return slices.Contains(numbers, typ) }

// IsExact reports whether sums of typ are the same in any order.
func IsExact(typ string) bool { return slices.Contains(numbers[:4], typ) }

// IsInteger reports whether typ is a built-in integer type.
func IsInteger(typ string) bool { return slices.Contains(numbers[:3], typ) }

// EqualIsSame reports whether equal values of typ cannot be told apart.
func EqualIsSame(typ string) bool {
	return IsInteger(typ) || IsTime(typ) || slices.Contains([]string{"text", "varchar", "bool", "uuid"}, typ)
}

// IsTime reports whether typ is a date or a timestamp.
func IsTime(typ string) bool { return typ == "date" || typ == "timestamp" || typ == "timestamptz" }

// IsPlain reports whether typ is built in, with an equality that is transitive.
func IsPlain(typ string) bool {
	return IsNumber(typ) || IsTime(typ) || slices.Contains([]string{"text", "varchar", "bpchar", "uuid", "bool"}, typ)
}

// CommonType is the type that CASE or COALESCE would give args, or "".
func CommonType(args ...*Expr) string {
	common := ""
	for _, a := range args {
		switch {
		case a.Type == "unknown":
		case a.Type == "":
			return ""
		case common == "" || common == a.Type:
			common = a.Type
		case IsNumber(common) && IsNumber(a.Type):
			common = numbers[max(slices.Index(numbers, common), slices.Index(numbers, a.Type))]
		default:
			return ""
		}
	}
	return common
}

// OperatorType is the type of "a op b", or "".
func OperatorType(op string, a, b *Expr) string {
	switch op {
	case "=", "<>", "<", "<=", ">", ">=", "~~", "!~~", "~~*", "!~~*":
		return "bool"
	case "+", "-", "*", "/", "%":
		switch {
		case IsExact(a.Type) && IsExact(b.Type):
			return CommonType(a, b)
		case IsNumber(a.Type) && IsNumber(b.Type):
			return "float8"
		case a.Type == "date" && b.Type == "date":
			return "int4"
		case a.Type == "date" && b.Type == "interval":
			return "timestamp"
		case IsTime(a.Type) && (b.Type == "interval" || b.Type == "int4"):
			return a.Type
		}
	}
	return ""
}

// AggType is the type of an aggregate's result, or "".
func AggType(name string, args []*Expr) string {
	switch {
	case name == "count" || name == "row_number" || name == "rank" || name == "dense_rank":
		return "int8"
	case len(args) != 1:
	case name == "sum" && (args[0].Type == "int2" || args[0].Type == "int4"):
		return "int8"
	case (name == "sum" || name == "avg") && IsExact(args[0].Type):
		return "numeric"
	case (name == "min" || name == "max") && (IsNumber(args[0].Type) || IsTime(args[0].Type)):
		return args[0].Type
	}
	return ""
}

// Monotone returns the column of which e is a function that keeps its order,
// or reverses it, and is NULL just where the column is. It returns nil if e is
// no such function.
func (e *Expr) Monotone() (col *Column, reversed bool) {
	if e.Kind == Ref {
		return e.Col, false
	}
	at := slices.IndexFunc(e.Args, func(a *Expr) bool { return a.Has(Ref) })
	if at < 0 || slices.ContainsFunc(e.Args[at+1:], func(a *Expr) bool { return a.Has(Ref) }) {
		return nil, false
	}
	if keeps, flips := e.slope(at); keeps || flips {
		col, reversed = e.Args[at].Monotone()
		return col, reversed != flips
	}
	return nil, false
}

// slope says how e moves as its argument at that position grows.
func (e *Expr) slope(at int) (rises, falls bool) {
	from := e.Args[at].Type
	if !IsNumber(from) && !IsTime(from) {
		return false, false
	}
	switch {
	case e.Kind == Cast:
		return IsNumber(from) && IsNumber(e.Type) || IsTime(from) && IsTime(e.Type), false
	case e.Is("negate"):
		return false, true
	case e.Is("+", "-"):
		// Adding months maps the end of a month out of order.
		steady := IsNumber(from) || from == "date"
		return steady && (e.Name == "+" || at == 0), steady && e.Name == "-" && at == 1
	case e.Is("*") || e.Is("/") && at == 0:
		factor, err := strconv.ParseFloat(e.Args[1-at].Name, 64)
		known := err == nil && e.Args[1-at].Kind == Const
		return known && factor > 0, known && factor < 0
	case e.Kind != Call:
		return false, false
	}
	switch e.Name {
	case "floor", "ceil", "ceiling", "round", "trunc", "to_timestamp", "date":
		return at == 0, false
	case "date_trunc", "date_bin", "time_bucket":
		return at == 1, false
	case "extract", "date_part":
		return at == 1 && slices.Contains([]string{"epoch", "year"}, strings.ToLower(e.Args[0].Name)), false
	}
	return false, false
}
