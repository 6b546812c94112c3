// Package pgschema reads a schema from PostgreSQL's own catalogs, as one
// session sees it. It reads no table.
package pgschema

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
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
       c.collname, c.collisdeterministic IS FALSE, a.atttypmod, a.attnotnull, a.attgenerated = 'v', t.typtype = 'e', t.typname,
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
SELECT inhparent, '', inhrelid FROM pg_catalog.pg_inherits
UNION ALL
SELECT conrelid, attname::text, confrelid
FROM pg_catalog.pg_constraint JOIN pg_catalog.pg_attribute ON attrelid = conrelid AND conkey = ARRAY[attnum]
WHERE contype = 'f' AND conparentid = 0
ORDER BY 1, 2, 3`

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

type reader struct {
	conn    *pgx.Conn
	catalog *catalog.Catalog
	byOID   map[uint32]*catalog.Table
}

// Read returns the schema of a database, with the connection's search_path. To read
// a view's definition locks its tables, so that waits until a query needs it, and
// conn and ctx must last until then.
func Read(ctx context.Context, conn *pgx.Conn) (*catalog.Catalog, error) {
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // nothing was written
	// The server would take longer to compile these queries than to run them.
	if _, err := tx.Exec(ctx, "SET LOCAL jit = off"); err != nil {
		return nil, err
	}
	r := &reader{conn, catalog.New(), map[uint32]*catalog.Table{}}
	for _, read := range []func(context.Context) error{r.path, r.tables, r.columns, r.indexes, r.links, r.functions} {
		if err := read(ctx); err != nil {
			return nil, fmt.Errorf("reading the schema: %w", err)
		}
	}
	return r.catalog, nil
}

func (r *reader) each(ctx context.Context, sql string, into []any, use func(), args ...any) error {
	rows, _ := r.conn.Query(ctx, sql, args...) // ForEachRow returns its error.
	_, err := pgx.ForEachRow(rows, into, func() error {
		use()
		return nil
	})
	return err
}

func (r *reader) path(ctx context.Context) error {
	return r.conn.QueryRow(ctx, "SELECT pg_catalog.current_schemas(false)::text[]").Scan(&r.catalog.Path)
}

func (r *reader) tables(ctx context.Context) error {
	var (
		oid  uint32
		kind string
		t    = catalog.Table{Rows: -1}
	)
	return r.each(ctx, tablesSQL, []any{&oid, &t.Schema, &t.Name, &kind, &t.Unlockable}, func() {
		if kind == "S" {
			r.catalog.Sequences[t.Name] = true
			return
		}
		table, oid := new(t), oid
		r.byOID[oid] = table
		r.catalog.Tables = append(r.catalog.Tables, table)
		if table.Partitioned = kind == "p"; kind == "v" {
			table.View = &catalog.View{Path: r.catalog.Path, Fetch: func() error { return r.define(ctx, table, oid) }}
		}
	})
}

func (r *reader) define(ctx context.Context, view *catalog.Table, oid uint32) error {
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

func (r *reader) columns(ctx context.Context) error {
	var (
		oid                                uint32
		name, typ, bareType                string
		collation                          *string
		modifier                           int32
		notNull, virtual, enum, searchable bool
		nondeterministic                   bool
	)
	into := []any{&oid, &name, &typ, &collation, &nondeterministic, &modifier, &notNull, &virtual, &enum, &bareType, &searchable}
	return r.each(ctx, columnsSQL, into, func() {
		t := r.byOID[oid]
		col := t.AddColumn(name, typ)
		col.Searchable = searchable
		col.Modifier = catalog.NoModifier
		if modifier >= 0 {
			col.Modifier = fmt.Sprint(modifier)
		}
		col.NotNull = notNull
		col.Nondeterministic = nondeterministic
		if collation != nil {
			col.Type += catalog.Collate + *collation
		}
		if enum {
			r.catalog.Enums[bareType] = true
		}
		t.Fallible = t.Fallible || virtual
	}, slices.AppendSeq([]uint32{}, maps.Keys(r.byOID)))
}

func (r *reader) indexes(ctx context.Context) error {
	var (
		oid                        uint32
		unique, primary, clustered bool
		names, included            []string
		options                    []int16
	)
	return r.each(ctx, indexesSQL, []any{&oid, &unique, &primary, &clustered, &names, &options, &included}, func() {
		t := r.byOID[oid]
		if t == nil || names[0] == "" {
			return
		}
		var index catalog.Index
		var key []*catalog.Column
		for i := 0; i < len(names) && names[i] != ""; i++ {
			col := t.Column(names[i])
			key = append(key, col)
			index.Columns = append(index.Columns,
				catalog.Sorted{Column: col, Desc: options[i]&descending != 0, NullsFirst: options[i]&nullsFirst != 0})
		}
		for _, name := range included {
			index.Included = append(index.Included, t.Column(name))
		}
		t.Indexes = append(t.Indexes, index)
		if unique && len(key) == len(names) {
			t.Keys = append(t.Keys, key)
		}
		if primary {
			t.PrimaryKey = key
		}
		if clustered {
			t.Orderings = append(t.Orderings, index.Columns)
		}
	})
}

func (r *reader) links(ctx context.Context) error {
	var (
		from, to uint32
		column   string
	)
	return r.each(ctx, linksSQL, []any{&from, &column, &to}, func() {
		switch t, other := r.byOID[from], r.byOID[to]; {
		case t == nil || other == nil:
		case column == "":
			t.Children = append(t.Children, other)
		default:
			t.Column(column).References = other
		}
	})
}

func (r *reader) functions(ctx context.Context) error {
	var (
		name, code        string
		steady, immutable bool
	)
	return r.each(ctx, functionsSQL, []any{&name, &steady, &immutable, &code}, func() {
		r.catalog.Functions[name], r.catalog.Immutable[name] = steady, immutable
		r.catalog.Routines[strings.ToLower(name)] += code
	})
}
