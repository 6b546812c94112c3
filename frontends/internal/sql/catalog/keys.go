package catalog

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/suggest"
)

// column finds a column that must exist.
func (c *Catalog) column(t *Table, name string) *Column {
	if col := t.Column(name); col != nil {
		return col
	}
	c.fail("table %q has no column %q%s", t.Name, name, suggest.Hint(name, t.ColumnNames()))
	return &Column{}
}

// constrain applies a constraint of a table, or of the column named in own.
func (c *Catalog) constrain(t *Table, con *pg.Constraint, own ...string) {
	if own == nil {
		own = syntax.Strings(slices.Concat(con.GetKeys(), con.GetFkAttrs()))
	}
	if t.Opaque != "" || len(own) == 0 {
		return
	}
	column := func(name string) *Column { return c.column(t, name) }
	cols := lists.Map(own, column)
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
		index.Included = lists.Map(syntax.Strings(con.Including), column)
		if con.Contype == pg.ConstrType_CONSTR_PRIMARY {
			t.PrimaryKey = cols
			index.Name = cmp.Or(index.Name, t.Name+"_pkey")
		}
		cols[0].Searchable = true
		t.AddIndex(index, true)
	}
}

// AddIndex adds an index. The columns of a unique one are a key.
func (t *Table) AddIndex(index Index, unique bool) {
	t.Indexes = append(t.Indexes, index)
	if unique {
		t.Keys = append(t.Keys, index.Key())
	}
}

func (c *Catalog) createIndex(s *pg.IndexStmt) {
	t := c.need(s.Relation)
	if t.Opaque != "" {
		return
	}
	t.searchBy(&pg.IndexStmt{IndexParams: s.IndexParams[:1], WhereClause: s.WhereClause})
	if s.WhereClause != nil || s.AccessMethod != "btree" && s.AccessMethod != "hash" {
		return
	}
	index := Index{Name: s.Idxname}
	for _, p := range s.IndexParams {
		e := p.GetIndexElem()
		if e.GetName() == "" {
			break
		}
		index.Columns = append(index.Columns, Sorted{c.column(t, e.Name), syntax.DirectionOf(e.Ordering, e.NullsOrdering)})
	}
	index.Included = lists.Found(s.IndexIncludingParams, func(p *pg.Node) *Column { return t.Column(p.GetIndexElem().GetName()) })
	if c.err == nil && len(index.Columns) > 0 {
		t.AddIndex(index, s.Unique && len(index.Columns) == len(s.IndexParams))
	}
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
