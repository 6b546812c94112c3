package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// Effect is the most that a statement may do.
type Effect int

const (
	// Reads may run in one transaction with others, once its tables are locked.
	Reads Effect = iota
	// ReadsAlone writes nothing, but would tell that it shares a transaction: it shows
	// the time, is volatile, changes a setting, or reads what cannot be locked.
	ReadsAlone
	// Writes may do anything.
	Writes
)

// Footprint is what a statement does beside giving rows. Unlike the algebra, it covers opaque queries.
type Footprint struct {
	Effect Effect
	// Locks has the tables and views that it names, as it spells them.
	Locks []string
	// ReadsClock is set if it reads the time at which its transaction began.
	ReadsClock bool

	// changes is set if it has a clause that writes, and runsCode if a function of it may do anything.
	changes, runsCode bool
}

var (
	clocks      = strings.Fields("now transaction_timestamp current_timestamp current_time localtimestamp localtime")
	comparisons = []string{"<", "<=", ">", ">=", "BETWEEN", "NOT BETWEEN"}
)

// trace adds a tree to a footprint. Within a comparison, one time for several
// statements is as if they had followed each other at once.
func (b *Binder) trace(f *Footprint, tree proto.Message) {
	compared := false
	var with []string
	var relations []*pg.RangeVar
	var visit func(m proto.Message) bool
	visit = func(m proto.Message) bool {
		name := ""
		switch n := m.(type) {
		case *pg.A_Expr:
			if !compared && slices.Contains(comparisons, syntax.Last(n.Name)) {
				compared = true
				syntax.Walk(n, visit)
				compared = false
				return false
			}
		case *pg.InsertStmt, *pg.UpdateStmt, *pg.DeleteStmt, *pg.MergeStmt, *pg.IntoClause:
			f.Effect, f.changes = Writes, true
		case *pg.LockingClause:
			f.Effect = Writes
		case *pg.CommonTableExpr:
			with = append(with, n.Ctename)
		case *pg.RangeVar:
			relations = append(relations, n)
		case *pg.A_Const:
			name = strings.ToLower(n.GetSval().GetSval()) // 'now' is a time too.
		case *pg.SQLValueFunction:
			name = valueFunction(n).Name
		case *pg.FuncCall:
			name = syntax.Last(n.Funcname)
			b.traceCall(f, n)
		}
		if slices.Contains(clocks, name) {
			if f.ReadsClock = true; !compared {
				f.Effect = max(f.Effect, ReadsAlone)
			}
		}
		return true
	}
	syntax.Walk(tree, visit)
	for _, r := range relations {
		b.traceRelation(f, r, r.Schemaname == "" && slices.Contains(with, r.Relname))
	}
}

func (b *Binder) traceCall(f *Footprint, call *pg.FuncCall) {
	name := syntax.Last(call.Funcname)
	class, builtIn := functions[name]
	steady, declared := b.Catalog.Functions[name]
	switch {
	case declared && !steady || !declared && (!builtIn || !ofTheCatalog(call)):
		f.Effect, f.runsCode = Writes, true
	case name == "nextval" || name == "setval":
		f.Effect = Writes
	case class == volatile || declared && !b.Catalog.Immutable[name]:
		f.Effect, f.runsCode = max(f.Effect, ReadsAlone), f.runsCode || name == "set_config"
	}
}

// traceRelation adds a name in FROM, which may be that of a WITH query.
func (b *Binder) traceRelation(f *Footprint, r *pg.RangeVar, maybeWith bool) {
	tables := b.Catalog.Namesakes(r.Schemaname, r.Relname)
	if tables != nil {
		f.Locks = lists.Add(f.Locks, syntax.Qualified(r.Schemaname, r.Relname))
	} else if !maybeWith {
		f.Effect = max(f.Effect, ReadsAlone)
	}
	for _, t := range tables {
		if t.Opaque != "" || slices.ContainsFunc(t.Family(), func(member *catalog.Table) bool { return member.Unlockable }) {
			f.Effect = max(f.Effect, ReadsAlone)
		}
		if t.View != nil { // A lock on a view reaches its tables.
			v := b.viewOf(t)
			f.Effect, f.ReadsClock = max(f.Effect, v.Effect), f.ReadsClock || v.ReadsClock
		}
	}
}
