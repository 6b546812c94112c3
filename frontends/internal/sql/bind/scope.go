package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/suggest"
)

// scope is the names that one level of a query can see.
type scope struct {
	parent  *scope
	items   []*item
	with    *withQuery
	windows []*pg.WindowDef
	// outerReads counts the names that were resolved from here in a parent.
	outerReads int
	// calls is set where aggregates and window functions may appear.
	calls bool
}

// item is a table, subquery or join in a FROM clause.
type item struct {
	// alias is "" for a join without one.
	alias string
	names []string
	exprs []*rel.Expr
	// star is set if its columns are visible without the alias.
	star bool
	// table is set for a stored table, which also has system columns.
	table *rel.Rel
}

var systemColumns = []string{"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"}

// matches lists the columns of that name among the items that it may mean.
func (s *scope) matches(alias, name string) (found []*rel.Expr, open bool) {
	for _, it := range s.items {
		if alias == "" && it.star || alias != "" && it.alias == alias {
			for i, n := range it.names {
				if n == name {
					found = append(found, it.exprs[i])
				}
				open = open || n == anyName
			}
			open = open || it.table != nil && slices.Contains(systemColumns, name)
		}
	}
	return found, open
}

func (s *scope) item(alias string) *item {
	return lists.Find(s.items, func(it *item) bool { return it.alias == alias })
}

// visible lists what a misspelt name may have meant.
func (s *scope) visible(alias string) (aliases, columns []string) {
	for ; s != nil; s = s.parent {
		for _, it := range s.items {
			aliases = append(aliases, it.alias)
			if alias == "" || it.alias == alias {
				columns = append(columns, it.names...)
			}
		}
	}
	return aliases, columns
}

func (b *binding) columnRef(ref *pg.ColumnRef, in *scope) *rel.Expr {
	parts := syntax.Strings(ref.Fields)
	name, alias := parts[len(parts)-1], ""
	if len(parts) > 1 {
		alias = parts[len(parts)-2]
	}
	if name == "" {
		b.giveUp("it uses a whole row as a value")
		return null()
	}
	for s := in; s != nil; s = s.parent {
		switch found, open := s.matches(alias, name); {
		case len(found) == 1:
			return found[0]
		case len(found) > 1:
			b.fail(ref.Location, "column %q is ambiguous", strings.Join(parts, "."))
			return null()
		case open:
			b.giveUp("it reads the column %s, which the schema does not describe", name)
			return null()
		}
		if alias != "" && s.item(alias) != nil {
			break
		}
		s.outerReads++
	}
	switch aliases, columns := in.visible(alias); {
	case alias == "" && slices.Contains(aliases, name):
		b.giveUp("it uses a whole row as a value")
	case alias != "" && !slices.Contains(aliases, alias):
		b.fail(ref.Location, "unknown table %q%s", alias, suggest.Hint(alias, aliases))
	default:
		b.fail(ref.Location, "unknown column %q%s", strings.Join(parts, "."), suggest.Hint(name, columns))
	}
	return null()
}

// expandStar returns the columns of "*" or "alias.*".
func (b *binding) expandStar(ref *pg.ColumnRef, in *scope) (names []string, exprs []*rel.Expr) {
	b.needColumnOrder()
	if len(ref.Fields) == 1 {
		return starOf(in.items)
	}
	alias := syntax.Last(ref.Fields[:len(ref.Fields)-1])
	for s := in; s != nil; s = s.parent {
		if it := s.item(alias); it != nil {
			return it.names, it.exprs
		}
	}
	aliases, _ := in.visible("")
	b.fail(ref.Location, "unknown table %q%s", alias, suggest.Hint(alias, aliases))
	return nil, nil
}

func starOf(items []*item) (names []string, exprs []*rel.Expr) {
	for _, it := range items {
		if it.star {
			names, exprs = append(names, it.names...), append(exprs, it.exprs...)
		}
	}
	return names, exprs
}

// withQuery is a WITH query, which is bound anew wherever it is read.
type withQuery struct {
	def *pg.CommonTableExpr
	// sees is the scope of its body.
	sees *scope
	// active is set while its own body is being bound, and read once it has been.
	active, read bool
}

func (b *binding) withClause(clause *pg.WithClause, outer *scope) *scope {
	var defined []*withQuery
	for _, n := range clause.GetCtes() {
		w := &withQuery{def: n.GetCommonTableExpr(), sees: outer}
		if w.def.Ctequery.GetSelectStmt() == nil {
			b.fail(w.def.Location, "WITH %s changes data", w.def.Ctename)
			return outer
		}
		outer, defined = &scope{parent: outer, with: w}, append(defined, w)
	}
	if clause.GetRecursive() {
		for _, w := range defined {
			w.sees = outer
		}
	}
	return outer
}

// checkUnread reports unknown names in the WITH queries from s up to outer that nothing read.
func (b *binding) checkUnread(s, outer *scope) {
	query, fence := b.query, b.fence
	for ; s != outer; s = s.parent {
		if !s.with.read {
			b.readWith(s.with)
			b.query, b.fence = query, fence
		}
	}
}

func (s *scope) withQuery(name string) *withQuery {
	for ; s != nil; s = s.parent {
		if s.with != nil && s.with.def.Ctename == name {
			return s.with
		}
	}
	return nil
}

func (b *binding) readWith(w *withQuery) rel.Select {
	if w.active {
		b.giveUp("it is recursive")
		return unknownRows()
	}
	if w.def.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways {
		b.giveUp("WITH %s is declared MATERIALIZED", w.def.Ctename)
	}
	b.withReads++
	again := w.read && w.def.Ctematerialized != pg.CTEMaterialize_CTEMaterializeNever
	w.active, w.read = true, true
	out := b.nested(w.def.Ctequery.GetSelectStmt(), w.sees)
	w.active = false
	if again && b.building() { // PostgreSQL computes it once, and the plan may do so for each reader.
		b.fence = w.def.Ctename
		if cause := out.Rel.Wavers(b.wavers); cause != "" {
			b.giveUp("WITH %s is read twice, and two evaluations could differ by %s", w.def.Ctename, cause)
		}
	}
	out.Names = b.renamed(out.Names, syntax.Strings(w.def.Aliascolnames), w.def.Location)
	if w.def.SearchClause != nil || w.def.CycleClause != nil {
		b.giveUp("it is recursive")
		out.Names, out.Outputs = append(out.Names, anyName), append(out.Outputs, null())
	}
	return out
}

// renamed applies a list of column aliases.
func (b *binding) renamed(names, aliases []string, offset int32) []string {
	if slices.Contains(names, anyName) {
		return names
	}
	if len(aliases) > len(names) {
		b.fail(offset, "%d column names are given for %d columns", len(aliases), len(names))
		return names
	}
	return slices.Concat(aliases, names[len(aliases):])
}
