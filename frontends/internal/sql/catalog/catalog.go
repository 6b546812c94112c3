// Package catalog holds what is known of a database: tables, keys, indexes,
// declared orderings and statistics.
package catalog

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// Catalog is a schema with its statistics.
type Catalog struct {
	Tables []*Table
	// Functions says of each declared function whether it is a scalar that gives
	// one result per argument list within a transaction.
	Functions map[string]bool
	// Immutable has those that read no table and no clock.
	Immutable map[string]bool
	// Enums and Sequences have the names of enum types and of sequences, without their schemas.
	Enums, Sequences map[string]bool
	// Path is the search_path that names are read under, or nil if that is not known.
	Path []string
	// Describe gives a table the columns of a query, as they are at that moment.
	Describe func(*Catalog, *Table, *View)
	// Notes tell of the statements that could not be read.
	Notes []string
	// Routines has the text of each function and procedure, with that of its overloads, by its name in lower case.
	Routines map[string]string

	// nondeterministic has the names of the collations that are.
	nondeterministic map[string]bool
	// err is the first error in the statement being applied, which goes on with placeholders.
	err error
}

// New returns an empty catalog.
func New() *Catalog {
	return &Catalog{
		Functions: map[string]bool{}, Immutable: map[string]bool{}, Enums: map[string]bool{}, Sequences: map[string]bool{},
		Routines: map[string]string{}, nondeterministic: map[string]bool{},
	}
}

// Temporary is the schema of temporary tables.
const Temporary = "pg_temp"

// Table is a table, a view or a composite type.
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
	// View is set for a view that is computed when it is read.
	View *View

	// Opaque, unless empty, says why the columns are not known.
	Opaque string
	// Unordered is set if the order of the columns is not known.
	Unordered bool
	// Children are its partitions, the tables that inherit from it, or those of its type.
	Children    []*Table
	Partitioned bool
	// Unlockable is set if LOCK TABLE cannot hold its rows still: it is a foreign table
	// or a materialized view, or has a policy that may read other tables.
	Unlockable bool
	// Fallible is set if to read a row may raise an error.
	Fallible bool
	// Under lists the tables that a scan of a view scans.
	Under []*Table

	// Rows is negative while unknown.
	Rows float64
	// RowsPerSecond is positive for a table that keeps growing.
	RowsPerSecond float64
}

// View is the query behind a name.
type View struct {
	Statement *syntax.Statement
	Query     *pg.SelectStmt
	// Columns are the names that it was given, if any.
	Columns []string
	// Path is the search_path that it was defined under.
	Path []string
	// Fetch, if it is set, fills in Statement and Query.
	Fetch func() error
}

// Column is a column of a table.
type Column struct {
	Table *Table
	Name  string
	// Type is the internal name, followed by the collation if one is declared.
	Type string
	// Modifier tells apart the lengths and scales of one type.
	Modifier string
	NotNull  bool
	// Nondeterministic is set if its collation takes different strings for equal.
	Nondeterministic bool
	// Searchable is set if an index of any kind, or the partitioning, may find rows by it.
	Searchable bool
	// Width is the mean size in bytes.
	Width float64
	// References is the table that the column alone is a foreign key to.
	References *Table
	Stats      ColumnStats

	generated bool
}

// NoModifier is the Modifier of a column declared without a length or scale.
const NoModifier = "[]"

// Index is a B-tree or hash index over plain columns.
type Index struct {
	Name    string
	Columns []Sorted
	// Included are the columns of its INCLUDE, which it holds but cannot search.
	Included []*Column
}

// Key lists the columns that the index can search.
func (ix Index) Key() []*Column {
	return lists.Map(ix.Columns, func(s Sorted) *Column { return s.Column })
}

// Sorted is a column with a direction.
type Sorted struct {
	Column *Column
	syntax.Direction
}

// FullName is a table's name, with its schema unless that is the default.
func FullName(schema, name string) string {
	if schema == "" || schema == "public" {
		return name
	}
	return schema + "." + name
}

// FullName is the table's own.
func (t *Table) FullName() string { return FullName(t.Schema, t.Name) }

// Column returns the column of that name, or nil.
func (t *Table) Column(name string) *Column {
	return lists.Find(t.Columns, func(c *Column) bool { return c.Name == name })
}

// ColumnNames lists the columns in order.
func (t *Table) ColumnNames() []string {
	return lists.Map(t.Columns, func(c *Column) string { return c.Name })
}

// AddColumn appends a column.
func (t *Table) AddColumn(name, typ string) *Column {
	col := &Column{Table: t, Name: name, Type: typ, Width: TypeWidth(typ)}
	t.Columns = append(t.Columns, col)
	return col
}

// Family lists the table and all below it.
func (t *Table) Family() []*Table {
	family := []*Table{t}
	seen := map[*Table]bool{t: true}
	for i := 0; i < len(family); i++ {
		for _, child := range family[i].Children {
			if !seen[child] {
				seen[child] = true
				family = append(family, child)
			}
		}
	}
	return family
}

// Scanned lists the tables that a scan of t scans.
func (t *Table) Scanned() []*Table {
	if len(t.Under) > 0 {
		return t.Under
	}
	return []*Table{t}
}

// Width is the mean size of a row's values.
func (t *Table) Width() float64 {
	return lists.Sum(t.Columns, func(c *Column) float64 { return c.Width })
}

// Table finds a table. Without a schema it is a temporary one, the first on the
// path, the one in the default schema, or else any of that name.
func (c *Catalog) Table(schema, name string) *Table {
	if schema != "" {
		return c.exactly(schema, name)
	}
	for _, schema := range slices.Concat([]string{Temporary}, c.Path, []string{""}) {
		if t := c.exactly(schema, name); t != nil {
			return t
		}
	}
	return lists.Find(c.Tables, func(t *Table) bool { return t.Name == name })
}

// Namesakes lists the tables that a name may mean: several if only the search_path could tell.
func (c *Catalog) Namesakes(schema, name string) []*Table {
	t := c.Table(schema, name)
	switch {
	case t == nil:
		return nil
	case schema != "" || c.Path != nil || t.Schema == Temporary:
		return []*Table{t}
	}
	return lists.Keep(c.Tables, func(t *Table) bool { return t.Name == name })
}

// Unplaced returns the table of that name that was created under no known schema, or nil.
func (c *Catalog) Unplaced(name string) *Table {
	if t := c.exactly("", name); t != nil && t.Schema == "" {
		return t
	}
	return nil
}

// IsEnum reports whether typ is an enum.
func (c *Catalog) IsEnum(typ string) bool { return c.Enums[typ[strings.LastIndex(typ, ".")+1:]] }

func (c *Catalog) exactly(schema, name string) *Table {
	return lists.Find(c.Tables, func(t *Table) bool { return t.Name == name && cmp.Or(t.Schema, "public") == cmp.Or(schema, "public") })
}

// TableNames lists the tables' full names.
func (c *Catalog) TableNames() []string { return lists.Map(c.Tables, (*Table).FullName) }

var typeWidths = map[string]float64{
	"bool": 1, "int2": 2, "int4": 4, "float4": 4, "date": 4, "uuid": 16, "interval": 16,
	"int8": 8, "float8": 8, "numeric": 8, "timestamp": 8, "timestamptz": 8, "time": 8,
}

// TypeWidth guesses the size of a value of a type, in bytes.
func TypeWidth(typ string) float64 { return cmp.Or(typeWidths[typ], 24) }
