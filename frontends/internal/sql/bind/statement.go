package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// Bind binds a statement, and applies to the catalog what it defines. Only a
// query that changes nothing is planned. A doubt says why the statement may be
// skipped or fail without ending the batch; it then runs as written.
func (b *Binder) Bind(s *syntax.Statement, doubt string) (*Query, error) {
	q := &binding{Binder: b, stmt: s, query: Query{Select: unknownRows(), Written: s, Opaque: doubt}}
	var tree *pg.SelectStmt
	q.query.Frame, tree = s.Frame()
	f := &q.query.Footprint
	switch b.trace(f, s.Tree); {
	case s.Spliced() != "":
		q.giveUp("psql may put any SQL for %s", s.Spliced())
		f.Effect, f.runsCode = Writes, true
	case s.Tokens == nil:
		q.giveUp("it is a command of psql")
		f.Effect = Writes
	case s.Psql != nil:
		q.giveUp("it has the psql command %s", s.Psql[0].Name)
		f.Effect = max(f.Effect, ReadsAlone)
	case tree == nil || f.changes:
		q.giveUp("only queries that change nothing are planned")
	default:
		q.whole(tree)
	}
	if export := s.Tree.GetCopyStmt(); s.StartsWith("set reset show") || export != nil && !export.IsFrom && export.Filename == "" && tree == nil {
		f.Effect = max(f.Effect, ReadsAlone)
	} else if tree == nil {
		f.Effect = Writes
	}
	q.query.Confidential = f.Effect == Writes || f.runsCode || s.StartsWith("set")
	if q.err != nil && (b.incomplete || doubt != "") {
		q.giveUp("%v", q.err)
		q.query.Select, q.err = unknownRows(), nil
	}
	b.follow(s, doubt == "", f.runsCode || s.Err != nil || s.StartsWith("do call execute explain"))
	q.query.Derived, b.derived = b.derived, nil
	err := cmp.Or(b.failure, q.err)
	b.failure = nil
	return &q.query, err
}

// whole binds the query of a statement or a view.
func (b *binding) whole(s *pg.SelectStmt) {
	b.query.Select = b.statement(s, nil)
	if b.building() {
		b.query.Rel.Visit(b.checkPlannable)
	}
}

// follow brings the catalog up to date with a statement.
func (b *Binder) follow(s *syntax.Statement, sure, runsCode bool) {
	var source *binding
	create := s.Tree.GetCreateTableAsStmt()
	if create != nil {
		source = b.definition(&catalog.View{Statement: s, Query: create.Query.GetSelectStmt()})
	}
	if !b.Catalog.Follow(s, sure, runsCode) {
		b.incomplete = true
	}
	if source != nil && source.building() && !create.IfNotExists {
		if t := b.Catalog.Table(create.Into.Rel.Schemaname, create.Into.Rel.Relname); t != nil && t.Opaque == "" {
			b.derived = append(b.derived, Derived{t, source.query.Select})
		}
	}
	if runsCode || s.Tree.GetSelectStmt() == nil { // What a view reads may have changed.
		clear(b.views)
	}
}
