package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/suggest"
)

// AddSchema reads definitions, such as those that pg_dump --schema-only writes.
// Statements that say nothing about planning are passed over, and one that
// cannot be read makes its table opaque.
func (c *Catalog) AddSchema(f *syntax.File) error {
	defer func() { c.Path = nil }() // The queries run in another session.
	known := false
	var unread error
	for _, s := range f.Statements {
		switch {
		case s.StartsWith(`\restrict \unrestrict \connect \c \encoding \set \o \echo`):
			continue
		case s.Psql != nil && s.Psql[0].Is(`\.`):
			return s.Errorf(0, "the rows of a COPY start here; pg_dump --schema-only leaves them out")
		case s.Psql != nil:
			return f.Errorf(s.Psql[0].Offset, "a schema cannot have the psql command %.60s", s.Psql[0].Name)
		}
		if unread = cmp.Or(unread, s.Err); s.Err != nil || s.Spliced() != "" {
			known = c.unreadable(s) || known
			continue
		}
		known = true
		if err := c.define(s); err != nil {
			return s.Errorf(0, "%v", err)
		}
		for _, setting := range s.Settings {
			if err := c.declareOrder(s, setting); err != nil {
				return f.Errorf(setting.Offset, "%v", err)
			}
		}
	}
	if !known {
		return unread
	}
	return nil
}

func (c *Catalog) fail(format string, args ...any) {
	c.err = cmp.Or(c.err, fmt.Errorf(format, args...))
}

// define applies a statement. After an error, the tables that it names may be anything.
func (c *Catalog) define(s *syntax.Statement) error {
	c.err = nil
	switch n := s.Tree.Node.(type) {
	case *pg.Node_CreateStmt:
		c.createTable(n.CreateStmt)
	case *pg.Node_CreateForeignTableStmt:
		c.createTable(n.CreateForeignTableStmt.BaseStmt)
		c.created(n.CreateForeignTableStmt.BaseStmt.Relation).Unlockable = true
	case *pg.Node_CompositeTypeStmt:
		typ := n.CompositeTypeStmt
		c.createTable(&pg.CreateStmt{Relation: typ.Typevar, TableElts: typ.Coldeflist})
	case *pg.Node_CreateEnumStmt:
		c.Enums[syntax.Last(n.CreateEnumStmt.TypeName)] = true
	case *pg.Node_ViewStmt:
		t := c.Create(n.ViewStmt.View)
		t.View = c.view(s, n.ViewStmt.Query, n.ViewStmt.Aliases)
		c.Describe(c, t, t.View)
	case *pg.Node_CreateTableAsStmt:
		v := n.CreateTableAsStmt
		if !v.IfNotExists || c.created(v.Into.Rel) == nil {
			t := &Table{Unlockable: v.Objtype == pg.ObjectType_OBJECT_MATVIEW}
			c.Describe(c, t, c.view(s, v.Query, v.Into.ColNames)) // Its query may read a table that it then hides.
			c.add(v.Into.Rel, t)
		}
	case *pg.Node_CreateSeqStmt:
		c.Sequences[n.CreateSeqStmt.Sequence.Relname] = true
	case *pg.Node_IndexStmt:
		c.createIndex(n.IndexStmt)
	case *pg.Node_AlterTableStmt:
		c.alter(s, n.AlterTableStmt)
	case *pg.Node_RenameStmt:
		c.rename(n.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		if t := c.lookup(n.AlterObjectSchemaStmt.Relation); t != nil {
			t.Schema = n.AlterObjectSchemaStmt.Newschema
		}
	case *pg.Node_DropStmt:
		c.drop(n.DropStmt)
		c.cascade(s, n.DropStmt)
	case *pg.Node_ClusterStmt:
		if t := c.lookup(n.ClusterStmt.Relation); t != nil {
			t.cluster(n.ClusterStmt.Indexname)
		}
	case *pg.Node_CreatePolicyStmt:
		c.policy(n.CreatePolicyStmt.Table, n.CreatePolicyStmt.Qual)
	case *pg.Node_AlterPolicyStmt:
		c.policy(n.AlterPolicyStmt.Table, n.AlterPolicyStmt.Qual)
	case *pg.Node_RuleStmt:
		if t := c.lookup(n.RuleStmt.Relation); t != nil && n.RuleStmt.Event == pg.CmdType_CMD_SELECT {
			obscure(s, "a rule makes it a view", t)
		}
	case *pg.Node_CreateFunctionStmt:
		c.createFunction(n.CreateFunctionStmt)
		c.Routines[strings.ToLower(syntax.Last(n.CreateFunctionStmt.Funcname))] += s.Text + ";"
	case *pg.Node_AlterFunctionStmt:
		if name, to := syntax.Last(n.AlterFunctionStmt.Func.Objname), volatility(n.AlterFunctionStmt.Actions); to != "" {
			c.Functions[name] = c.Functions[name] && to != "volatile"
			c.Immutable[name] = c.Immutable[name] && to == "immutable"
		}
	case *pg.Node_DefineStmt:
		switch name := syntax.Last(n.DefineStmt.Defnames); n.DefineStmt.Kind {
		case pg.ObjectType_OBJECT_AGGREGATE:
			c.Functions[name] = false
		case pg.ObjectType_OBJECT_COLLATION: // Only one that is not deterministic has cause to say.
			c.nondeterministic[name] = option(n.DefineStmt.Definition, "deterministic") != nil
		}
	case *pg.Node_CreateSchemaStmt:
		c.createSchema(s, n.CreateSchemaStmt)
	case *pg.Node_VariableSetStmt:
		if set := n.VariableSetStmt; set.Name == "search_path" || set.Kind == pg.VariableSetKind_VAR_RESET_ALL {
			c.setPath(lists.Map(set.Args, constantText))
		}
	case *pg.Node_SelectStmt:
		c.setConfig(n.SelectStmt)
		c.execute(s)
		if into := n.SelectStmt.IntoClause; into != nil {
			obscure(s, "SELECT INTO makes it", c.Create(into.Rel))
		}
	case *pg.Node_DoStmt, *pg.Node_CallStmt:
		c.execute(s)
	case *pg.Node_TransactionStmt:
		if s.Tokens[0].Kind == pg.Token_ROLLBACK || s.Tokens[0].Kind == pg.Token_ABORT_P {
			obscure(s, "ROLLBACK may undo a change to it", c.Tables...)
		}
	}
	return c.err
}

func (c *Catalog) lookup(r *pg.RangeVar) *Table {
	if r == nil {
		return nil
	}
	return c.Table(r.Schemaname, r.Relname)
}

// need is lookup for a table that must exist.
func (c *Catalog) need(r *pg.RangeVar) *Table {
	if t := c.lookup(r); t != nil {
		return t
	}
	c.fail("unknown table %q%s", r.GetRelname(), suggest.Hint(r.GetRelname(), c.TableNames()))
	return &Table{}
}

// RelationName is a dotted name as a statement would have it.
func RelationName(parts []string) *pg.RangeVar {
	parts = append([]string{"", ""}, parts...)
	return &pg.RangeVar{Schemaname: parts[len(parts)-2], Relname: parts[len(parts)-1]}
}

// home is the schema in which a relation of that name is created.
func (c *Catalog) home(r *pg.RangeVar) string {
	switch {
	case r.Relpersistence == "t":
		return Temporary
	case r.Schemaname == "" && len(c.Path) > 0:
		return c.Path[0]
	}
	return r.Schemaname
}

// created returns the table that stands where one of that name would be created, or nil.
func (c *Catalog) created(r *pg.RangeVar) *Table { return c.exactly(c.home(r), r.Relname) }

// Create adds a table with no columns, in the place of any of that name.
func (c *Catalog) Create(r *pg.RangeVar) *Table { return c.add(r, &Table{}) }

func (c *Catalog) add(r *pg.RangeVar, t *Table) *Table {
	c.remove(c.created(r))
	t.Schema, t.Name, t.Rows = c.home(r), r.Relname, -1
	c.Tables = append(c.Tables, t)
	return t
}

func (c *Catalog) remove(gone *Table) {
	if gone != nil {
		c.Tables = slices.DeleteFunc(c.Tables, lists.In(gone.Family()))
	}
}

// drop removes the relations that a statement drops.
func (c *Catalog) drop(s *pg.DropStmt) {
	for _, o := range s.Objects {
		switch s.RemoveType {
		case pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_FOREIGN_TABLE,
			pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_MATVIEW:
			name := RelationName(syntax.Strings(o.GetList().GetItems()))
			t := c.lookup(name)
			if t != nil && (t.Schema == Temporary || t == c.created(name) || slices.Contains(c.Path, t.Schema)) {
				c.remove(t)
			}
		case pg.ObjectType_OBJECT_TYPE:
			c.remove(c.created(RelationName(syntax.Strings(o.GetTypeName().GetNames()))))
		case pg.ObjectType_OBJECT_SCHEMA:
			c.remove(&Table{Children: c.inSchema(o.GetString_().GetSval())})
		}
	}
}

func (c *Catalog) inSchema(name string) []*Table {
	return lists.Keep(c.Tables, func(t *Table) bool { return t == c.exactly(name, t.Name) })
}

func (c *Catalog) view(s *syntax.Statement, query *pg.Node, columns []*pg.Node) *View {
	return &View{Statement: s, Query: query.GetSelectStmt(), Columns: syntax.Strings(columns), Path: c.Path}
}

// policy records a condition of row security, whose subqueries and functions may read any table.
func (c *Catalog) policy(table *pg.RangeVar, using *pg.Node) {
	t := c.lookup(table)
	syntax.Walk(using, func(m proto.Message) bool {
		call, _ := m.(*pg.FuncCall)
		_, declared := c.Functions[syntax.Last(call.GetFuncname())]
		if _, reads := m.(*pg.RangeVar); t != nil && (reads || declared) {
			t.Unlockable = true
		}
		return true
	})
}

// option returns the one of that name, or nil.
func option(options []*pg.Node, name string) *pg.DefElem {
	return lists.Find(options, func(o *pg.Node) bool { return o.GetDefElem().GetDefname() == name }).GetDefElem()
}

func volatility(options []*pg.Node) string {
	return option(options, "volatility").GetArg().GetString_().GetSval()
}

// createFunction trusts a name only if all its overloads can be trusted.
func (c *Catalog) createFunction(s *pg.CreateFunctionStmt) {
	steady := slices.Contains([]string{"immutable", "stable"}, volatility(s.Options))
	name := syntax.Last(s.Funcname)
	earlier, overloaded := c.Functions[name]
	scalar := s.ReturnType != nil && !s.ReturnType.Setof && syntax.TypeOf(s.ReturnType) != "record"
	c.Functions[name] = steady && scalar && (earlier || !overloaded)
	c.Immutable[name] = volatility(s.Options) == "immutable" && (c.Immutable[name] || !overloaded)
}

func (c *Catalog) createSchema(s *syntax.Statement, schema *pg.CreateSchemaStmt) {
	outer := c.Path
	c.Path = append([]string{schema.Schemaname}, outer...)
	for _, element := range schema.SchemaElts {
		inner := *s
		inner.Tree = element
		if c.define(&inner) != nil {
			break
		}
	}
	c.Path = outer
}

func constantText(n *pg.Node) string { return n.GetAConst().GetSval().GetSval() }

// setConfig reads SELECT set_config('search_path', ...).
func (c *Catalog) setConfig(s *pg.SelectStmt) {
	for _, target := range s.TargetList {
		call := target.GetResTarget().GetVal().GetFuncCall()
		if syntax.Last(call.GetFuncname()) == "set_config" && len(call.Args) == 3 && constantText(call.Args[0]) == "search_path" {
			c.setPath(strings.FieldsFunc(constantText(call.Args[1]), func(r rune) bool { return strings.ContainsRune(`, "`, r) }))
		}
	}
}

func (c *Catalog) setPath(schemas []string) {
	if c.Path = lists.Drop(schemas, lists.In([]string{"", "$user", "pg_catalog"})); len(c.Path) == 0 {
		c.Path = nil
	}
}
