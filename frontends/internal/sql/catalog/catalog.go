// Package catalog holds what is known of a database: tables, keys, indexes,
// declared orderings and statistics.
package catalog

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// Catalog is a schema with its statistics.
type Catalog struct {
	Tables []*Table
	// Functions says of each declared function whether it is a scalar that gives
	// one result per argument list within a transaction.
	Functions map[string]bool
}

// Table is a table or a view.
type Table struct {
	Schema, Name string
	Columns      []*Column
	PrimaryKey   []*Column
	// Keys are the unique sets of columns, the primary key among them.
	Keys    [][]*Column
	Indexes []Index
	// Orderings all hold at once, of the order in which a scan returns rows.
	Orderings [][]Sorted
	// Stream is set if rows arrive in a declared order, so that results can follow them.
	Stream bool
	// View defines a view, or the columns of a table made from a query.
	View *View

	// Rows is negative while unknown.
	Rows float64
	// RowsPerSecond is positive for a table that keeps growing.
	RowsPerSecond float64
}

// View is the query behind a name.
type View struct {
	File    *syntax.File
	Query   *pg.SelectStmt
	Columns []string
	// Stored is set if queries must read the name rather than its definition.
	Stored bool
}

// Column is a column of a table.
type Column struct {
	Table *Table
	Name  string
	// Type is the internal name, followed by the collation if one is declared.
	Type    string
	NotNull bool
	// Width is the mean size in bytes.
	Width float64
	// References is the table that the column alone is a foreign key to.
	References *Table
	Stats      ColumnStats
}

// Index is a B-tree or hash index over plain columns.
type Index struct {
	Name    string
	Columns []Sorted
}

// Sorted is a column with a direction.
type Sorted struct {
	Column           *Column
	Desc, NullsFirst bool
}

// FullName is the table's name, with its schema unless that is the default.
func (t *Table) FullName() string {
	if t.Schema == "" || t.Schema == "public" {
		return t.Name
	}
	return t.Schema + "." + t.Name
}

// Column returns the column of that name, or nil.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// ColumnNames lists the columns in order.
func (t *Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Width is the mean size of a row's values.
func (t *Table) Width() float64 {
	width := 0.0
	for _, c := range t.Columns {
		width += c.Width
	}
	return width
}

// Table finds a table. Without a schema it is the one in the default schema,
// or else the only one of that name.
func (c *Catalog) Table(schema, name string) *Table {
	if t := c.exactly(schema, name); t != nil || schema != "" {
		return t
	}
	var found *Table
	for _, t := range c.Tables {
		if t.Name == name {
			if found != nil {
				return nil
			}
			found = t
		}
	}
	return found
}

func (c *Catalog) exactly(schema, name string) *Table {
	isDefault := func(s string) bool { return s == "" || s == "public" }
	for _, t := range c.Tables {
		if t.Name == name && (t.Schema == schema || isDefault(t.Schema) && isDefault(schema)) {
			return t
		}
	}
	return nil
}

// TableNames lists the tables' full names.
func (c *Catalog) TableNames() []string {
	names := make([]string, len(c.Tables))
	for i, t := range c.Tables {
		names[i] = t.FullName()
	}
	return names
}

// TypeWidth guesses the size of a value of a type, in bytes.
func TypeWidth(typ string) float64 {
	switch typ {
	case "bool":
		return 1
	case "int2":
		return 2
	case "int4", "float4", "date":
		return 4
	case "int8", "float8", "numeric", "timestamp", "timestamptz", "time":
		return 8
	case "uuid", "interval":
		return 16
	}
	return 24
}
