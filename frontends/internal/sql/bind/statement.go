package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// Bind binds a query, or a statement that sends a query's rows somewhere. It
// applies to the catalog what the statement creates or drops.
func (b *Binder) Bind(s *syntax.Statement) (*Query, error) {
	q := &binding{Binder: b, stmt: s}
	q.query.Select = unknownRows()
	q.query.WritesAny = b.callsWriter(s.Tree)
	if variable := s.Spliced(); variable != "" {
		q.giveUp("psql may put any SQL for %s", variable)
		q.query.WritesAny = true
	}
	frame, framed := s.Frame()
	switch n := s.Tree.Node.(type) {
	case *pg.Node_SelectStmt:
		q.whole(n.SelectStmt, nil)
	case *pg.Node_CreateTableAsStmt:
		q.createTable(n.CreateTableAsStmt)
	case *pg.Node_InsertStmt:
		q.insert(n.InsertStmt)
	case *pg.Node_CopyStmt:
		if n.CopyStmt.Filename != "" || n.CopyStmt.Query.GetSelectStmt() == nil {
			q.refuse()
		}
		q.whole(n.CopyStmt.Query.GetSelectStmt(), nil)
	case *pg.Node_DropStmt:
		q.drop(n.DropStmt)
	case *pg.Node_TruncateStmt:
		q.giveUp("it has no query")
		q.query.WritesAny = q.query.WritesAny || n.TruncateStmt.Behavior == pg.DropBehavior_DROP_CASCADE
		for _, name := range n.TruncateStmt.Relations {
			q.write(name.GetRangeVar())
		}
	default:
		q.refuse()
	}
	if !framed {
		q.giveUp("its query cannot be told from the rest of it")
	}
	q.query.Form = s.Form()
	q.query.Frame = frame
	q.query.HasVariables = len(s.Variables) > 0
	q.query.Derived, b.derived = b.derived, nil
	return &q.query, q.err
}

func (b *binding) refuse() {
	b.fail(-1, "only queries can be planned: SELECT, CREATE TABLE AS, INSERT and COPY (SELECT ...) TO STDOUT, "+
		"with DROP TABLE and TRUNCATE between them")
}

// whole binds the query of a statement or a view.
func (b *binding) whole(s *pg.SelectStmt, with *scope) {
	if b.err != nil || b.stmt.Spliced() != "" {
		return
	}
	b.query.Select = b.statement(s, with)
	if b.building() {
		b.query.Rel.Visit(b.checkPlannable)
	}
}

func (b *binding) createTable(s *pg.CreateTableAsStmt) {
	if s.Objtype != pg.ObjectType_OBJECT_TABLE || s.Query.GetSelectStmt() == nil {
		b.refuse()
		return
	}
	if s.IfNotExists || s.Into.SkipData {
		b.giveUp("with IF NOT EXISTS or WITH NO DATA, its query may not run")
	}
	b.whole(s.Query.GetSelectStmt(), nil)
	// It may hide a table of its name.
	b.query.Writes = b.Catalog.Namesakes("", s.Into.Rel.Relname)
	t := b.Catalog.Create(s.Into.Rel)
	b.query.Writes = append(b.query.Writes, t)
	for _, other := range b.Catalog.Namesakes("", t.Name) {
		if t.Schema == "" && other != t && other.Schema != catalog.Temporary {
			other.Opaque = "search_path decides whether CREATE TABLE " + t.Name + " takes its place"
		}
	}
	b.describe(t, syntax.Strings(s.Into.ColNames))
	if s.IfNotExists {
		t.Opaque = "it may have existed before its CREATE TABLE"
	}
	if b.building() {
		b.derived = append(b.derived, Derived{t, b.query.Select})
	}
}

func (b *binding) insert(s *pg.InsertStmt) {
	b.write(s.Relation)
	source := s.SelectStmt.GetSelectStmt()
	with := b.withClause(s.WithClause, nil)
	if source == nil || len(source.ValuesLists) > 0 {
		b.giveUp("it has no SELECT")
		return
	}
	// The script has no WITH before INSERT for these to read.
	rest := &pg.InsertStmt{Cols: s.Cols, OnConflictClause: s.OnConflictClause, ReturningList: s.ReturningList}
	syntax.Walk(rest, func(m proto.Message) bool {
		if _, subquery := m.(*pg.SubLink); subquery && with != nil {
			b.giveUp("it has WITH, and a subquery in ON CONFLICT or RETURNING")
		}
		return true
	})
	b.whole(source, with)
}

func (b *binding) drop(s *pg.DropStmt) {
	if s.RemoveType != pg.ObjectType_OBJECT_TABLE {
		b.refuse()
		return
	}
	b.giveUp("it has no query")
	for _, o := range s.Objects {
		name := catalog.RelationName(syntax.Strings(o.GetList().GetItems()))
		b.query.Writes = append(b.query.Writes, b.Catalog.Namesakes(name.Schemaname, name.Relname)...)
	}
	b.Catalog.Drop(s)
}

// write records that the statement changes a table.
func (b *binding) write(name *pg.RangeVar) {
	targets := b.Catalog.Namesakes(name.Schemaname, name.Relname)
	if t := b.Catalog.Unplaced(name.Relname); t != nil && len(targets) == 0 {
		targets = append(targets, t)
	}
	if len(targets) == 0 && b.stmt.Spliced() == "" {
		b.unknownTable(name)
	}
	for _, t := range targets {
		b.query.Writes = append(b.query.Writes, t)
		b.query.WritesAny = b.query.WritesAny || slices.ContainsFunc(t.Family(), func(member *catalog.Table) bool {
			return member.WritesOthers || member.Opaque != ""
		})
	}
}

// callsWriter reports whether a tree calls a function that may change a table or a setting.
func (b *Binder) callsWriter(tree proto.Message) (writes bool) {
	syntax.Walk(tree, func(m proto.Message) bool {
		if call, ok := m.(*pg.FuncCall); ok {
			name := syntax.Last(call.Funcname)
			steady, declared := b.Catalog.Functions[name]
			_, builtIn := functions[name]
			writes = writes || declared && !steady || !declared && !builtIn || name == "set_config"
		}
		return !writes
	})
	return writes
}
