package catalog

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// declareOrder reads "-- coplan: ordered by a, b desc" at a CREATE TABLE.
func (c *Catalog) declareOrder(s *syntax.Statement, setting syntax.Setting) error {
	list := setting.Value
	by, rest, _ := strings.Cut(strings.Replace(list, "(", " (", 1), " ")
	if setting.Key == "ordered" && strings.EqualFold(by, "by") {
		list = rest
	} else if setting.Key != "ordered-by" {
		return fmt.Errorf("unknown setting %q: a schema takes \"ordered by COLUMN, ...\"", setting.Key)
	}
	create := cmp.Or(s.Tree.GetCreateStmt(), s.Tree.GetCreateForeignTableStmt().GetBaseStmt())
	if create == nil {
		return fmt.Errorf("\"ordered by\" belongs above or inside a CREATE TABLE")
	}
	t := c.lookup(create.Relation)
	if t.Opaque != "" {
		return nil
	}
	list = strings.Trim(list, " \t\r()")
	f, err := syntax.Parse("", "SELECT ORDER BY "+list)
	if err != nil || len(f.Statements) != 1 || f.Statements[0].Err != nil {
		return fmt.Errorf("%q is not a list of columns", list)
	}
	var order []Sorted
	for _, n := range f.Statements[0].Tree.GetSelectStmt().GetSortClause() {
		by := n.GetSortBy()
		if by.Node.GetColumnRef() == nil {
			c.fail("%q is not a list of columns", list)
		}
		col := c.column(t, syntax.Last(by.Node.GetColumnRef().GetFields()))
		order = append(order, Sorted{col, syntax.DirectionOf(by.SortbyDir, by.SortbyNulls)})
	}
	t.Orderings, t.Stream = append(t.Orderings, order), true
	return c.err
}

func (t *Table) cluster(index string) {
	for _, ix := range t.Indexes {
		if ix.Name == index && index != "" {
			t.Orderings = append(t.Orderings, ix.Columns)
		}
	}
}
