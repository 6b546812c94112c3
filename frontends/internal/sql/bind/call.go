package bind

import (
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

func (b *binding) call(f *pg.FuncCall, in *scope) *rel.Expr {
	name := syntax.Last(f.Funcname)
	outerReads := in.outerReads
	args := b.exprs(f.Args, in)
	var filter *rel.Expr
	if f.AggFilter != nil {
		filter = b.expr(f.AggFilter, in)
	}
	order := b.sortList(f.AggOrder, b.within(in))
	if f.FuncVariadic {
		b.giveUp("it uses VARIADIC")
	}
	class := b.classify(f)
	if class == scalar {
		return b.scalarCall(f, args)
	}
	if !in.calls && b.building() {
		b.fail(f.Location, "%s() is not allowed in this clause", name)
	}
	e := rel.Aggregated(name, f.AggDistinct, filter, args...)
	switch {
	case class == windowOnly && len(e.Args) == 0 && len(order) == 0:
		e.Text[0] = name + "()"
	case len(order) > 0:
		e = orderedCall(f, args, order, filter)
	case class == orderSensitive && !f.AggDistinct && f.Over == nil:
		b.giveUp("%s() without ORDER BY depends on the order of rows", name)
	}
	if f.Over != nil {
		return b.over(e, class, f.Over, in)
	}
	switch {
	case class == windowOnly && !f.AggWithinGroup && b.building():
		b.fail(f.Location, "%s() needs an OVER clause", name)
	case in.outerReads > outerReads:
		b.giveUp("an aggregate reads a column of an outer query")
	case slices.ContainsFunc(e.Args, func(a *rel.Expr) bool { return a.Has(rel.Agg, rel.Over) }):
		b.fail(f.Location, "an aggregate cannot contain an aggregate or a window function")
	}
	return e
}

func (b *binding) classify(f *pg.FuncCall) functionClass {
	name := syntax.Last(f.Funcname)
	class, builtIn := functions[name]
	steady, declared := b.Catalog.Functions[name]
	switch {
	case declared && steady && class == scalar:
	case declared:
		b.giveUp("%s() is an aggregate, returns a set, or is not declared IMMUTABLE or STABLE", name)
	case class == setReturning:
		b.giveUp("%s() returns a set", name)
	case class == volatile:
		b.giveUp("%s() is volatile", name)
	case !builtIn || !ofTheCatalog(f):
		b.giveUp("%s() is not known to be a scalar function that is not volatile", name)
	default:
		return class
	}
	if f.Over != nil {
		return aggregate
	}
	return scalar
}

// ofTheCatalog reports whether a call names no schema but that of the built-in functions.
func ofTheCatalog(f *pg.FuncCall) bool {
	return len(f.Funcname) == 1 || f.Funcname[0].GetString_().GetSval() == "pg_catalog"
}

var extractField = regexp.MustCompile(`^(year|quarter|month|week|day|hour|minute|second|dow|doy|epoch)$`)

func (b *binding) scalarCall(f *pg.FuncCall, args []*rel.Expr) *rel.Expr {
	name := syntax.Last(f.Funcname)
	if f.Over != nil || f.AggStar || f.AggDistinct || f.AggFilter != nil || len(f.AggOrder) > 0 {
		b.giveUp("%s() is called as an aggregate", name)
	}
	e := rel.List(rel.Call, name, "", syntax.Qualified(syntax.Strings(f.Funcname)...)+"(", ", ", ")", args...)
	_, builtIn := functions[name]
	if _, declared := b.Catalog.Functions[name]; declared {
		e.Declared = true
		if builtIn { // What is known of the built-in function does not hold for this one.
			e.Name = "declared " + name
		}
	} else {
		e.Type = resultType(name, args)
		if len(f.Funcname) > 1 { // After a dot, a keyword needs no quotes.
			e.Text[0] = strings.ReplaceAll(e.Text[0], `"`, "")
		}
	}
	if name == "extract" && len(args) == 2 && args[0].Kind == rel.Const && extractField.MatchString(args[0].Name) {
		e.Text, e.Args[0] = []string{"EXTRACT(", " FROM ", ")"}, rel.Literal(args[0].Name, args[0].Name, "unknown")
	}
	return e
}

func appendOrder(e *rel.Expr, before string, order []rel.SortKey) {
	for _, k := range order {
		e.Append(before, k.Expr)
		e.AppendText(k.SQL())
		before = ", "
	}
}

// orderedCall spells an aggregate with ORDER BY or WITHIN GROUP.
func orderedCall(f *pg.FuncCall, args []*rel.Expr, order []rel.SortKey, filter *rel.Expr) *rel.Expr {
	name := syntax.Last(f.Funcname)
	e := rel.List(rel.Agg, name, "", name+"(", ", ", "", args...)
	if f.AggDistinct {
		e.Text[0] += "DISTINCT "
	}
	if f.AggWithinGroup {
		appendOrder(e, ") WITHIN GROUP (ORDER BY ", order)
	} else {
		appendOrder(e, " ORDER BY ", order)
	}
	if filter != nil {
		e.Append(") FILTER (WHERE ", filter)
	}
	e.AppendText(")")
	return e
}

// over makes call a window function.
func (b *binding) over(call *rel.Expr, class functionClass, def *pg.WindowDef, in *scope) *rel.Expr {
	def = b.namedWindow(def, in, 0)
	partition, order := b.exprs(def.PartitionClause, in), b.sortList(def.OrderClause, b.within(in))
	frame := b.frame(def, in)
	if len(order) == 0 && (class != aggregate || strings.Contains(frame, "ROWS")) {
		b.giveUp("%s() over a window without ORDER BY depends on the order of rows", call.Name)
	}
	return windowed(call, partition, order, frame)
}

func windowed(call *rel.Expr, partition []*rel.Expr, order []rel.SortKey, frame string) *rel.Expr {
	w := &rel.WindowCall{Partitions: len(partition), ByRows: strings.HasPrefix(frame, " ROWS")}
	e := &rel.Expr{Kind: rel.Over, Name: call.Name, Type: call.Type, Text: call.Text, Args: call.Args, Window: w}
	e.AppendText(" OVER (")
	e.AppendList("PARTITION BY ", ", ", partition...)
	if len(partition) > 0 {
		appendOrder(e, " ORDER BY ", order)
	} else {
		appendOrder(e, "ORDER BY ", order)
	}
	w.Order = lists.Map(order, func(k rel.SortKey) syntax.Direction { return k.Direction })
	e.AppendText(frame + ")")
	w.LooksAhead = strings.Contains(frame, "FOLLOWING") || len(order) == 0 ||
		slices.Contains([]string{"lead", "ntile", "percent_rank", "cume_dist"}, e.Name)
	return e
}

// namedWindow fills in what a window takes from the WINDOW clause.
func (b *binding) namedWindow(def *pg.WindowDef, in *scope, depth int) *pg.WindowDef {
	name, whole := def.Refname, false
	if depth == 0 && def.Name != "" {
		name, whole = def.Name, true
	}
	if name == "" {
		return def
	}
	i := slices.IndexFunc(in.windows, func(w *pg.WindowDef) bool { return w.Name == name })
	if i < 0 || depth > len(in.windows) {
		b.fail(def.Location, "unknown window %q", name)
		return def
	}
	base := b.namedWindow(in.windows[i], in, depth+1)
	if whole {
		return base
	}
	return &pg.WindowDef{
		PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, def.OrderClause),
		FrameOptions: def.FrameOptions, StartOffset: def.StartOffset, EndOffset: def.EndOffset,
	}
}

type frameWord struct {
	bit  int32
	text string
}

// The bits are PostgreSQL's FRAMEOPTION values.
const frameGiven = 0x1

var (
	frameUnits  = []frameWord{{0x2, " RANGE"}, {0x4, " ROWS"}, {0x8, " GROUPS"}}
	frameStarts = []frameWord{{0x20, "UNBOUNDED PRECEDING"}, {0x200, "CURRENT ROW"}, {0x800, " PRECEDING"}, {0x2000, " FOLLOWING"}}
	frameEnds   = []frameWord{{0x100, "UNBOUNDED FOLLOWING"}, {0x400, "CURRENT ROW"}, {0x1000, " PRECEDING"}, {0x4000, " FOLLOWING"}}
	frameOmits  = []frameWord{{0x8000, " EXCLUDE CURRENT ROW"}, {0x10000, " EXCLUDE GROUP"}, {0x20000, " EXCLUDE TIES"}}
)

func (b *binding) frame(def *pg.WindowDef, in *scope) string {
	if def.FrameOptions&frameGiven == 0 {
		return ""
	}
	word := func(words []frameWord) string {
		return lists.Find(words, func(w frameWord) bool { return def.FrameOptions&w.bit != 0 }).text
	}
	offset := func(n *pg.Node) string {
		if n == nil {
			return ""
		}
		e := b.expr(n, in)
		if e.Has(rel.Ref, rel.Nested) {
			b.giveUp("a window's frame is not constant")
		}
		return e.String()
	}
	return word(frameUnits) + " BETWEEN " + offset(def.StartOffset) + word(frameStarts) +
		" AND " + offset(def.EndOffset) + word(frameEnds) + word(frameOmits)
}
