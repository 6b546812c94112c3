package pgread

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// A policy depends on the tables and the functions, other than built-in ones, that it names.
const tablesSQL = `
SELECT c.oid, n.nspname, c.relname, c.relkind::text, c.relkind IN ('m', 'f') OR c.relrowsecurity AND EXISTS (
    SELECT FROM pg_catalog.pg_policy p JOIN pg_catalog.pg_depend ON classid = p.tableoid AND objid = p.oid
    WHERE polrelid = c.oid AND (refclassid = 'pg_catalog.pg_proc'::regclass OR refclassid = c.tableoid AND refobjid <> c.oid))
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND c.relpersistence <> 't'
  AND n.nspname NOT IN ('pg_catalog', 'information_schema')
ORDER BY 2, 3`

const columnsSQL = `
SELECT a.attrelid, a.attname,
       CASE WHEN n.nspname = 'pg_catalog' THEN '' ELSE n.nspname || '.' END || coalesce(e.typname || '[]', t.typname),
       coalesce(c.collname, ''), CASE t.typtype WHEN 'e' THEN t.typname ELSE '' END, a.atttypmod,
       c.collisdeterministic IS FALSE, a.attnotnull, a.attgenerated = 'v',
       EXISTS (SELECT FROM pg_catalog.pg_index i WHERE i.indrelid = a.attrelid AND (i.indkey[0] = a.attnum
               OR (i.indkey[0] = 0 OR i.indpred IS NOT NULL) AND EXISTS (
                   SELECT FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_class'::regclass
                   AND objid = i.indexrelid AND refobjid = a.attrelid AND refobjsubid = a.attnum)))
       OR EXISTS (SELECT FROM pg_catalog.pg_partitioned_table WHERE partrelid = a.attrelid AND a.attnum = ANY (partattrs))
FROM pg_catalog.pg_attribute a
JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace
LEFT JOIN pg_catalog.pg_type e ON e.oid = t.typelem AND e.typarray = t.oid
LEFT JOIN pg_catalog.pg_collation c ON c.oid = a.attcollation AND c.collname <> 'default'
WHERE a.attnum > 0 AND NOT a.attisdropped AND a.attrelid = ANY ($1)
ORDER BY a.attrelid, a.attnum`

// An expression in an index has the empty name.
const indexesSQL = `
SELECT i.indrelid, i.indisunique, i.indisprimary, i.indisclustered, k.names, k.options,
       ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute
             WHERE attrelid = i.indrelid AND attnum = ANY (i.indkey[i.indnkeyatts:]) ORDER BY attnum)
FROM pg_catalog.pg_index i
JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid
JOIN pg_catalog.pg_am am ON am.oid = c.relam,
LATERAL (SELECT array_agg(coalesce(a.attname::text, '') ORDER BY n), array_agg(i.indoption[n] ORDER BY n)
         FROM generate_series(0, i.indnkeyatts - 1) n
         LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[n]) k (names, options)
WHERE i.indisvalid AND i.indpred IS NULL AND am.amname IN ('btree', 'hash')
ORDER BY c.relname, c.oid`

// The bits of indoption.
const (
	descending = 1
	nullsFirst = 2
)

// A link without a column leads to a child, and one with a column to the table that it refers to.
const linksSQL = `
SELECT inhparent, inhrelid, '' FROM pg_catalog.pg_inherits
UNION ALL
SELECT conrelid, confrelid, attname::text
FROM pg_catalog.pg_constraint JOIN pg_catalog.pg_attribute ON attrelid = conrelid AND conkey = ARRAY[attnum]
WHERE contype = 'f' AND conparentid = 0
ORDER BY 1, 3, 2`

// An extension's overloads of a built-in function, such as max(citext), count as that function.
const functionsSQL = `
SELECT p.proname, bool_and(p.prokind = 'f' AND p.provolatile <> 'v' AND NOT p.proretset AND t.typtype <> 'p'),
       bool_and(p.provolatile = 'i'), string_agg(p.prosrc, ';' ORDER BY p.oid)
FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_type t ON t.oid = p.prorettype
WHERE p.pronamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
  AND NOT (p.proname IN (SELECT proname FROM pg_catalog.pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace)
           AND p.oid IN (SELECT objid FROM pg_catalog.pg_depend
                         WHERE classid = 'pg_catalog.pg_proc'::regclass AND deptype = 'e'))
GROUP BY 1`

type schemaReader struct {
	conn    *pgx.Conn
	catalog *catalog.Catalog
	byOID   map[uint32]*catalog.Table
}

// Schema returns the schema of a database, with the connection's search_path. To read
// a view's definition locks its tables, so that waits until a query needs it, and
// conn and ctx must last until then.
func Schema(ctx context.Context, conn *pgx.Conn) (*catalog.Catalog, error) {
	r := &schemaReader{conn, catalog.New(), map[uint32]*catalog.Table{}}
	if err := inSnapshot(ctx, conn, r.path, r.tables, r.columns, r.indexes, r.links, r.functions); err != nil {
		return nil, fmt.Errorf("reading the schema: %w", err)
	}
	return r.catalog, nil
}

func (r *schemaReader) path(ctx context.Context) error {
	return r.conn.QueryRow(ctx, "SELECT pg_catalog.current_schemas(false)::text[]").Scan(&r.catalog.Path)
}

func (r *schemaReader) tables(ctx context.Context) error {
	type row struct {
		OID                uint32
		Schema, Name, Kind string
		Unlockable         bool
	}
	return each(ctx, r.conn, tablesSQL, func(x row) {
		if x.Kind == "S" {
			r.catalog.Sequences[x.Name] = true
			return
		}
		t := &catalog.Table{Schema: x.Schema, Name: x.Name, Partitioned: x.Kind == "p", Unlockable: x.Unlockable, Rows: -1}
		r.byOID[x.OID], r.catalog.Tables = t, append(r.catalog.Tables, t)
		if x.Kind == "v" {
			t.View = &catalog.View{Path: r.catalog.Path, Fetch: func() error { return r.define(ctx, t, x.OID) }}
		}
	})
}

func (r *schemaReader) define(ctx context.Context, view *catalog.Table, oid uint32) error {
	var definition string
	if err := r.conn.QueryRow(ctx, "SELECT pg_catalog.pg_get_viewdef($1::oid)", oid).Scan(&definition); err != nil {
		return fmt.Errorf("reading the view %s, which waits for locks on its tables: %w", view.FullName(), err)
	}
	f, err := syntax.Parse("its definition", definition)
	if err == nil {
		view.View.Statement, view.View.Query = f.Statements[0], f.Statements[0].Tree.GetSelectStmt()
	}
	return err
}

func (r *schemaReader) columns(ctx context.Context) error {
	type row struct {
		Table                                          uint32
		Name, Type, Collation, Enum                    string
		Modifier                                       int32
		Nondeterministic, NotNull, Virtual, Searchable bool
	}
	return each(ctx, r.conn, columnsSQL, func(x row) {
		t := r.byOID[x.Table]
		col := t.AddColumn(x.Name, x.Type)
		col.Nondeterministic, col.NotNull, col.Searchable = x.Nondeterministic, x.NotNull, x.Searchable
		col.Modifier = catalog.NoModifier
		if x.Modifier >= 0 {
			col.Modifier = fmt.Sprint(x.Modifier)
		}
		if x.Collation != "" {
			col.Type += catalog.Collate + x.Collation
		}
		if x.Enum != "" {
			r.catalog.Enums[x.Enum] = true
		}
		t.Fallible = t.Fallible || x.Virtual
	}, slices.AppendSeq([]uint32{}, maps.Keys(r.byOID)))
}

func (r *schemaReader) indexes(ctx context.Context) error {
	type row struct {
		Table                      uint32
		Unique, Primary, Clustered bool
		Names                      []string
		Options                    []int16
		Included                   []string
	}
	return each(ctx, r.conn, indexesSQL, func(x row) {
		t := r.byOID[x.Table]
		if t == nil || x.Names[0] == "" {
			return
		}
		index := catalog.Index{Included: lists.Map(x.Included, t.Column)}
		for i := 0; i < len(x.Names) && x.Names[i] != ""; i++ {
			direction := syntax.Direction{Desc: x.Options[i]&descending != 0, NullsFirst: x.Options[i]&nullsFirst != 0}
			index.Columns = append(index.Columns, catalog.Sorted{Column: t.Column(x.Names[i]), Direction: direction})
		}
		t.AddIndex(index, x.Unique && len(index.Columns) == len(x.Names))
		if x.Primary {
			t.PrimaryKey = index.Key()
		}
		if x.Clustered {
			t.Orderings = append(t.Orderings, index.Columns)
		}
	})
}

func (r *schemaReader) links(ctx context.Context) error {
	type row struct {
		From, To uint32
		Column   string
	}
	return each(ctx, r.conn, linksSQL, func(x row) {
		switch t, other := r.byOID[x.From], r.byOID[x.To]; {
		case t == nil || other == nil:
		case x.Column == "":
			t.Children = append(t.Children, other)
		default:
			t.Column(x.Column).References = other
		}
	})
}

func (r *schemaReader) functions(ctx context.Context) error {
	type row struct {
		Name              string
		Steady, Immutable bool
		Code              string
	}
	return each(ctx, r.conn, functionsSQL, func(x row) {
		r.catalog.Functions[x.Name], r.catalog.Immutable[x.Name] = x.Steady, x.Immutable
		r.catalog.Routines[strings.ToLower(x.Name)] += x.Code
	})
}
