package catalog

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/suggest"
)

func (t *Table) columns(names ...string) ([]*Column, error) {
	cols := lists.Map(names, t.Column)
	if i := slices.Index(cols, nil); i >= 0 {
		return nil, fmt.Errorf("table %q has no column %q%s", t.Name, names[i], suggest.Hint(names[i], t.ColumnNames()))
	}
	return cols, nil
}

// constrain applies a constraint of a table, or of the column named in own.
func (c *Catalog) constrain(t *Table, con *pg.Constraint, own []string) error {
	if t.Opaque != "" {
		return nil
	}
	if own == nil {
		own = syntax.Strings(slices.Concat(con.GetKeys(), con.GetFkAttrs()))
	}
	cols, err := t.columns(own...)
	if err != nil || len(cols) == 0 {
		return err
	}
	switch con.GetContype() {
	case pg.ConstrType_CONSTR_NOTNULL:
		cols[0].NotNull = true
	case pg.ConstrType_CONSTR_GENERATED:
		cols[0].generated = true
	case pg.ConstrType_CONSTR_FOREIGN:
		if len(cols) == 1 {
			cols[0].References = c.lookup(con.Pktable)
		}
	case pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE:
		index := Index{Name: con.Conname, Columns: lists.Map(cols, func(col *Column) Sorted { return Sorted{Column: col} })}
		if index.Included, err = t.columns(syntax.Strings(con.Including)...); err != nil {
			return err
		}
		if con.Contype == pg.ConstrType_CONSTR_PRIMARY {
			t.PrimaryKey = cols
			index.Name = cmp.Or(index.Name, t.Name+"_pkey")
		}
		cols[0].Searchable = true
		t.Keys = append(t.Keys, cols)
		t.Indexes = append(t.Indexes, index)
	}
	return nil
}

func (c *Catalog) createIndex(s *pg.IndexStmt) error {
	t, err := c.need(s.Relation)
	if err != nil || t.Opaque != "" {
		return err
	}
	t.searchBy(&pg.IndexStmt{IndexParams: s.IndexParams[:1], WhereClause: s.WhereClause})
	if s.WhereClause != nil || s.AccessMethod != "btree" && s.AccessMethod != "hash" {
		return nil
	}
	index := Index{Name: s.Idxname}
	for _, p := range s.IndexParams {
		e := p.GetIndexElem()
		if e.GetName() == "" {
			break
		}
		cols, err := t.columns(e.Name)
		if err != nil {
			return err
		}
		index.Columns = append(index.Columns, Sorted{cols[0], syntax.DirectionOf(e.Ordering, e.NullsOrdering)})
	}
	for _, p := range s.IndexIncludingParams {
		if col := t.Column(p.GetIndexElem().GetName()); col != nil {
			index.Included = append(index.Included, col)
		}
	}
	if len(index.Columns) > 0 {
		t.Indexes = append(t.Indexes, index)
	}
	if s.Unique && len(index.Columns) == len(s.IndexParams) {
		t.Keys = append(t.Keys, index.Key())
	}
	return nil
}

// searchBy marks the columns that an index or a partitioning names.
func (t *Table) searchBy(definition proto.Message) {
	syntax.Walk(definition, func(m proto.Message) bool {
		var name string
		switch n := m.(type) {
		case *pg.IndexElem:
			name = n.Name
		case *pg.PartitionElem:
			name = n.Name
		case *pg.ColumnRef:
			name = syntax.Last(n.Fields)
		}
		if col := t.Column(name); col != nil {
			col.Searchable = true
		}
		return true
	})
}
