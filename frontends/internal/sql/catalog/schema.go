package catalog

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/suggest"
)

// AddSchema reads definitions, such as those that pg_dump --schema-only writes.
// Statements that say nothing about planning are passed over.
func (c *Catalog) AddSchema(f *syntax.File) error {
	if c.Functions == nil {
		c.Functions = map[string]bool{}
	}
	for _, s := range f.Statements {
		if err := c.define(s); err != nil {
			return f.Errorf(s.Start, "%v", err)
		}
		for _, setting := range s.Settings {
			if err := c.declareOrder(s, setting); err != nil {
				return f.Errorf(setting.Offset, "%v", err)
			}
		}
	}
	return nil
}

func (c *Catalog) define(s *syntax.Statement) error {
	switch n := s.Tree.Node.(type) {
	case *pg.Node_CreateStmt:
		return c.createTable(n.CreateStmt)
	case *pg.Node_CreateForeignTableStmt:
		return c.createTable(n.CreateForeignTableStmt.BaseStmt)
	case *pg.Node_ViewStmt:
		v := n.ViewStmt // Options such as security_barrier forbid looking inside.
		c.createView(v.View, &View{s.File, v.Query.GetSelectStmt(), syntax.Strings(v.Aliases), len(v.Options) > 0})
	case *pg.Node_CreateTableAsStmt:
		v := n.CreateTableAsStmt
		c.createView(v.Into.Rel, &View{s.File, v.Query.GetSelectStmt(), syntax.Strings(v.Into.ColNames), true})
	case *pg.Node_IndexStmt:
		return c.createIndex(n.IndexStmt)
	case *pg.Node_AlterTableStmt:
		return c.alter(n.AlterTableStmt)
	case *pg.Node_RenameStmt:
		c.rename(n.RenameStmt)
	case *pg.Node_DropStmt:
		c.drop(n.DropStmt)
	case *pg.Node_ClusterStmt:
		if t := c.lookup(n.ClusterStmt.Relation); t != nil {
			t.cluster(n.ClusterStmt.Indexname)
		}
	case *pg.Node_CreateFunctionStmt:
		c.createFunction(n.CreateFunctionStmt)
	case *pg.Node_DefineStmt:
		if n.DefineStmt.Kind == pg.ObjectType_OBJECT_AGGREGATE {
			c.Functions[syntax.Last(n.DefineStmt.Defnames)] = false
		}
	}
	return nil
}

func (c *Catalog) lookup(r *pg.RangeVar) *Table { return c.Table(r.GetSchemaname(), r.GetRelname()) }

func (c *Catalog) need(r *pg.RangeVar) (*Table, error) {
	if t := c.lookup(r); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("unknown table %q%s", r.GetRelname(), suggest.Hint(r.GetRelname(), c.TableNames()))
}

func (c *Catalog) createView(name *pg.RangeVar, v *View) {
	if v.Query == nil {
		return
	}
	if old := c.exactly(name.Schemaname, name.Relname); old != nil {
		old.View = v
		return
	}
	c.Tables = append(c.Tables, &Table{Schema: name.Schemaname, Name: name.Relname, View: v, Rows: -1})
}

func (c *Catalog) createTable(s *pg.CreateStmt) error {
	if c.exactly(s.Relation.Schemaname, s.Relation.Relname) != nil {
		if s.IfNotExists {
			return nil
		}
		return fmt.Errorf("table %q is defined twice", s.Relation.Relname)
	}
	t := &Table{Schema: s.Relation.Schemaname, Name: s.Relation.Relname, Rows: -1}
	c.Tables = append(c.Tables, t)
	for _, parent := range s.InhRelations {
		if err := c.copyColumns(t, parent.GetRangeVar()); err != nil {
			return err
		}
	}
	for _, e := range s.TableElts {
		var err error
		if def := e.GetColumnDef(); def != nil {
			err = c.addColumn(t, def)
		} else if like := e.GetTableLikeClause(); like != nil {
			err = c.copyColumns(t, like.Relation)
		}
		if err != nil {
			return err
		}
	}
	for _, e := range s.TableElts {
		if err := c.constrain(t, e.GetConstraint(), nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *Catalog) copyColumns(t *Table, from *pg.RangeVar) error {
	source, err := c.need(from)
	if err != nil {
		return err
	}
	for _, col := range source.Columns {
		if t.Column(col.Name) == nil {
			t.Columns = append(t.Columns, &Column{Table: t, Name: col.Name, Type: col.Type, Width: col.Width})
		}
	}
	return nil
}

func (c *Catalog) addColumn(t *Table, def *pg.ColumnDef) error {
	col := t.Column(def.Colname)
	if col == nil {
		col = &Column{Table: t, Name: def.Colname}
		col.setType(def)
		t.Columns = append(t.Columns, col)
	}
	for _, con := range def.Constraints {
		if err := c.constrain(t, con.GetConstraint(), []string{col.Name}); err != nil {
			return err
		}
	}
	return nil
}

func (col *Column) setType(def *pg.ColumnDef) {
	col.Type = syntax.TypeOf(def.GetTypeName())
	col.Width = TypeWidth(col.Type)
	if mods := def.GetTypeName().GetTypmods(); len(mods) == 1 && strings.HasSuffix(col.Type, "char") {
		col.Width = 1 + min(float64(mods[0].GetAConst().GetIval().GetIval()), 64)
	}
	if def.GetCollClause() != nil {
		col.Type += " collate " + syntax.Last(def.CollClause.Collname)
	}
}

func (t *Table) columns(names []string) ([]*Column, error) {
	cols := make([]*Column, len(names))
	for i, name := range names {
		if cols[i] = t.Column(name); cols[i] == nil {
			return nil, fmt.Errorf("table %q has no column %q%s", t.Name, name, suggest.Hint(name, t.ColumnNames()))
		}
	}
	return cols, nil
}

// constrain applies a constraint of a table, or of the column named in own.
func (c *Catalog) constrain(t *Table, con *pg.Constraint, own []string) error {
	if own == nil {
		own = syntax.Strings(slices.Concat(con.GetKeys(), con.GetFkAttrs()))
	}
	cols, err := t.columns(own)
	if err != nil || len(cols) == 0 {
		return err
	}
	switch con.GetContype() {
	case pg.ConstrType_CONSTR_NOTNULL:
		cols[0].NotNull = true
	case pg.ConstrType_CONSTR_FOREIGN:
		if len(cols) == 1 {
			cols[0].References = c.lookup(con.Pktable)
		}
	case pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE:
		index := Index{Name: con.Conname}
		if con.Contype == pg.ConstrType_CONSTR_PRIMARY {
			t.PrimaryKey = cols
			if index.Name == "" {
				index.Name = t.Name + "_pkey"
			}
		}
		for _, col := range cols {
			index.Columns = append(index.Columns, Sorted{Column: col})
		}
		t.Keys, t.Indexes = append(t.Keys, cols), append(t.Indexes, index)
	}
	return nil
}

func (c *Catalog) createIndex(s *pg.IndexStmt) error {
	t, err := c.need(s.Relation)
	if err != nil || t.View != nil || s.WhereClause != nil || s.AccessMethod != "btree" && s.AccessMethod != "hash" {
		return err
	}
	index := Index{Name: s.Idxname}
	var key []*Column
	for _, p := range s.IndexParams {
		e := p.GetIndexElem()
		if e.GetName() == "" {
			break
		}
		cols, err := t.columns([]string{e.Name})
		if err != nil {
			return err
		}
		desc, nullsFirst := syntax.Descending(e.Ordering, e.NullsOrdering)
		index.Columns, key = append(index.Columns, Sorted{cols[0], desc, nullsFirst}), append(key, cols[0])
	}
	if len(key) > 0 {
		t.Indexes = append(t.Indexes, index)
	}
	if s.Unique && len(key) == len(s.IndexParams) {
		t.Keys = append(t.Keys, key)
	}
	return nil
}

func (c *Catalog) alter(s *pg.AlterTableStmt) error {
	t := c.lookup(s.Relation)
	if t == nil || t.View != nil { // pg_dump also alters sequences this way.
		return nil
	}
	for _, n := range s.Cmds {
		var err error
		switch cmd := n.GetAlterTableCmd(); cmd.GetSubtype() {
		case pg.AlterTableType_AT_AddColumn:
			err = c.addColumn(t, cmd.Def.GetColumnDef())
		case pg.AlterTableType_AT_DropColumn:
			t.Columns = slices.DeleteFunc(t.Columns, func(col *Column) bool { return col.Name == cmd.Name })
		case pg.AlterTableType_AT_AlterColumnType:
			if col := t.Column(cmd.Name); col != nil {
				col.setType(cmd.Def.GetColumnDef())
			}
		case pg.AlterTableType_AT_AddConstraint:
			err = c.constrain(t, cmd.Def.GetConstraint(), nil)
		case pg.AlterTableType_AT_DropConstraint:
			t.PrimaryKey = nil // It may be the one dropped, and GROUP BY would rely on it.
		case pg.AlterTableType_AT_ClusterOn:
			t.cluster(cmd.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Catalog) rename(s *pg.RenameStmt) {
	switch t := c.lookup(s.Relation); {
	case t == nil:
	case s.RenameType == pg.ObjectType_OBJECT_COLUMN && t.Column(s.Subname) != nil:
		t.Column(s.Subname).Name = s.Newname
	case s.Subname == "":
		t.Name = s.Newname
	}
}

func (c *Catalog) drop(s *pg.DropStmt) {
	switch s.RemoveType {
	case pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_MATVIEW:
		for _, o := range s.Objects {
			name := append([]string{"", ""}, syntax.Strings(o.GetList().GetItems())...)
			gone := c.exactly(name[len(name)-2], name[len(name)-1])
			c.Tables = slices.DeleteFunc(c.Tables, func(t *Table) bool { return t == gone })
		}
	}
}

func (t *Table) cluster(index string) {
	for _, ix := range t.Indexes {
		if ix.Name == index && index != "" {
			t.Orderings = append(t.Orderings, ix.Columns)
		}
	}
}

// createFunction trusts a name only if all its overloads can be trusted.
func (c *Catalog) createFunction(s *pg.CreateFunctionStmt) {
	steady := false
	for _, o := range s.Options {
		if def := o.GetDefElem(); def.GetDefname() == "volatility" {
			steady = def.Arg.GetString_().GetSval() != "volatile"
		}
	}
	name := syntax.Last(s.Funcname)
	earlier, overloaded := c.Functions[name]
	scalar := s.ReturnType != nil && !s.ReturnType.Setof && syntax.TypeOf(s.ReturnType) != "record"
	c.Functions[name] = steady && scalar && (earlier || !overloaded)
}

// declareOrder reads "-- coplan: ordered by a, b desc" at a CREATE TABLE.
func (c *Catalog) declareOrder(s *syntax.Statement, setting syntax.Setting) error {
	list := setting.Value
	if by, rest, _ := strings.Cut(strings.Replace(list, "(", " (", 1), " "); setting.Key == "ordered" && strings.EqualFold(by, "by") {
		list = rest
	} else if setting.Key != "ordered-by" {
		return fmt.Errorf("unknown setting %q: a schema takes \"ordered by COLUMN, ...\"", setting.Key)
	}
	create := s.Tree.GetCreateStmt()
	if create == nil {
		create = s.Tree.GetCreateForeignTableStmt().GetBaseStmt()
	}
	if create == nil {
		return fmt.Errorf("\"ordered by\" belongs above or inside a CREATE TABLE")
	}
	return c.lookup(create.Relation).DeclareOrder(strings.Trim(list, " \t\r()"))
}

// DeclareOrder says that rows arrive sorted by a list like "a, b DESC".
func (t *Table) DeclareOrder(list string) error {
	f, err := syntax.Parse("", "SELECT ORDER BY "+list)
	if err != nil || len(f.Statements) != 1 {
		return fmt.Errorf("%q is not a list of columns", list)
	}
	var order []Sorted
	for _, n := range f.Statements[0].Tree.GetSelectStmt().GetSortClause() {
		by := n.GetSortBy()
		if by.Node.GetColumnRef() == nil {
			return fmt.Errorf("%q is not a list of columns", list)
		}
		cols, err := t.columns([]string{syntax.Last(by.Node.GetColumnRef().Fields)})
		if err != nil {
			return err
		}
		desc, nullsFirst := syntax.Descending(by.SortbyDir, by.SortbyNulls)
		order = append(order, Sorted{cols[0], desc, nullsFirst})
	}
	t.Orderings, t.Stream = append(t.Orderings, order), true
	return nil
}
