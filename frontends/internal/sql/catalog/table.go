package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

func (c *Catalog) createTable(s *pg.CreateStmt) {
	if old := c.created(s.Relation); old != nil {
		if !s.IfNotExists && old.Opaque == "" {
			c.fail("table %q is defined twice", s.Relation.Relname)
		}
		return
	}
	t := c.Create(s.Relation)
	t.Partitioned = s.Partspec != nil
	c.inherit(t, s)
	for _, e := range s.TableElts {
		if def := e.GetColumnDef(); def != nil {
			c.addColumn(t, def)
		} else if like := e.GetTableLikeClause(); like != nil {
			t.copyColumns(c.need(like.Relation))
		}
	}
	for _, e := range s.TableElts {
		c.constrain(t, e.GetConstraint())
	}
	t.searchBy(s.Partspec)
}

// inherit gives a new table the columns of its parents, or of its type.
func (c *Catalog) inherit(t *Table, s *pg.CreateStmt) {
	if s.OfTypename != nil {
		if typ := c.lookup(RelationName(syntax.Strings(s.OfTypename.Names))); typ != nil {
			typ.adopt(t)
			t.copyColumns(typ)
		} else {
			t.Opaque = fmt.Sprintf("the schema lacks its type, %s", syntax.TypeOf(s.OfTypename))
		}
	}
	for _, name := range s.InhRelations {
		parent := c.need(name.GetRangeVar())
		parent.adopt(t)
		t.copyColumns(parent)
	}
	// A column that a parent gained later comes last in the database, but not in its dump.
	ownColumns := slices.ContainsFunc(s.TableElts, func(e *pg.Node) bool {
		return e.GetTableLikeClause() != nil || e.GetColumnDef() != nil && t.Column(e.GetColumnDef().Colname) == nil
	})
	t.Unordered = t.Unordered || len(s.InhRelations) > 1 || len(s.InhRelations) == 1 && ownColumns
}

func (t *Table) adopt(child *Table) {
	if t != nil && child != nil {
		t.Children = append(t.Children, child)
	}
}

func (t *Table) disown(child *Table) {
	if t != nil {
		t.Children = slices.DeleteFunc(t.Children, func(other *Table) bool { return other == child })
	}
}

func (t *Table) copyColumns(source *Table) {
	t.Opaque = cmp.Or(source.Opaque, t.Opaque)
	t.Unordered = t.Unordered || source.Unordered
	for _, col := range source.Columns {
		if t.Column(col.Name) == nil {
			own := t.AddColumn(col.Name, col.Type)
			own.Modifier = col.Modifier
			own.Width = col.Width
			own.Nondeterministic = col.Nondeterministic
			own.generated = col.generated
		}
	}
}

func (c *Catalog) addColumn(t *Table, def *pg.ColumnDef) {
	for _, member := range t.Family() {
		if member.Column(def.Colname) == nil {
			c.setType(member.AddColumn(def.Colname, ""), def)
		}
	}
	for _, con := range def.Constraints {
		c.constrain(t, con.GetConstraint(), def.Colname)
	}
}

func (c *Catalog) setType(col *Column, def *pg.ColumnDef) {
	col.Type = syntax.TypeOf(def.GetTypeName())
	col.Width = TypeWidth(col.Type)
	mods := lists.Map(def.GetTypeName().GetTypmods(), func(mod *pg.Node) int32 { return mod.GetAConst().GetIval().GetIval() })
	col.Modifier = fmt.Sprint(mods)
	if len(mods) == 1 && strings.HasSuffix(col.Type, "char") {
		col.Width = 1 + min(float64(mods[0]), 64)
	}
	collation := syntax.Last(def.GetCollClause().GetCollname())
	if collation != "" {
		col.Type += Collate + collation
	}
	col.Nondeterministic = c.nondeterministic[collation]
}

// Collate stands between a type and its collation.
const Collate = " collate "

func (c *Catalog) alter(s *syntax.Statement, alter *pg.AlterTableStmt) {
	t := c.lookup(alter.Relation)
	if t == nil { // pg_dump also alters sequences this way.
		return
	}
	for _, n := range alter.Cmds {
		switch cmd := n.GetAlterTableCmd(); cmd.GetSubtype() {
		case pg.AlterTableType_AT_AddColumn:
			c.addColumn(t, cmd.Def.GetColumnDef())
		case pg.AlterTableType_AT_DropColumn:
			t.dropColumn(s, cmd.Name)
			if cmd.Behavior == pg.DropBehavior_DROP_CASCADE && slices.ContainsFunc(t.Columns, isGenerated) {
				obscure(s, cascades, t)
			}
		case pg.AlterTableType_AT_AlterColumnType:
			for _, col := range t.inFamily(cmd.Name) {
				c.setType(col, cmd.Def.GetColumnDef())
			}
		case pg.AlterTableType_AT_AddConstraint:
			c.constrain(t, cmd.Def.GetConstraint())
		case pg.AlterTableType_AT_DropConstraint:
			t.PrimaryKey = nil // It may be the one dropped, and GROUP BY would rely on it.
		case pg.AlterTableType_AT_ClusterOn:
			t.cluster(cmd.Name)
		case pg.AlterTableType_AT_AttachPartition:
			t.adopt(c.lookup(cmd.Def.GetPartitionCmd().GetName()))
		case pg.AlterTableType_AT_DetachPartition:
			t.disown(c.lookup(cmd.Def.GetPartitionCmd().GetName()))
		case pg.AlterTableType_AT_AddInherit:
			c.lookup(cmd.Def.GetRangeVar()).adopt(t)
		case pg.AlterTableType_AT_DropInherit:
			c.lookup(cmd.Def.GetRangeVar()).disown(t)
		case pg.AlterTableType_AT_AddOf, pg.AlterTableType_AT_DropOf:
			obscure(s, "it changes its type", t)
		}
	}
}

func (t *Table) dropColumn(s *syntax.Statement, name string) {
	for _, member := range t.Family() {
		member.Columns = slices.DeleteFunc(member.Columns, func(col *Column) bool { return col.Name == name })
		if member != t && !t.Partitioned {
			obscure(s, "it may keep the column that its parent drops", member)
		}
	}
}

// inFamily lists the columns of that name in the table and those below it.
func (t *Table) inFamily(name string) []*Column {
	return lists.Found(t.Family(), func(member *Table) *Column { return member.Column(name) })
}

func (c *Catalog) rename(s *pg.RenameStmt) {
	t := c.lookup(s.Relation)
	switch {
	case s.RenameType == pg.ObjectType_OBJECT_SCHEMA:
		for _, t := range c.inSchema(s.Subname) {
			t.Schema = s.Newname
		}
	case s.RenameType == pg.ObjectType_OBJECT_FUNCTION:
		c.Functions[s.Newname] = false
	case t == nil:
	case s.RenameType == pg.ObjectType_OBJECT_COLUMN || s.RenameType == pg.ObjectType_OBJECT_ATTRIBUTE:
		for _, col := range t.inFamily(s.Subname) {
			col.Name = s.Newname
		}
	case s.Subname == "":
		t.Name = s.Newname
	}
}
