package pgread

import (
	"context"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/internal/human"
)

// A scan of a table reads all below it. A partitioned table has no rows of its
// own, and autovacuum never analyzes it, so it goes by its partitions if it can.
// Only VACUUM counts the pages of TOAST, so they are measured, unless that would wait for a lock.
const sizesSQL = `
WITH RECURSIVE family (root, member) AS (
    SELECT oid, oid FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p', 'm', 'f') AND relpersistence <> 't'
    UNION
    SELECT root, inhrelid FROM family JOIN pg_catalog.pg_inherits ON inhparent = member
), sizes AS (
    SELECT root, sum(m.reltuples::float8) FILTER (WHERE m.relkind <> 'p' AND m.reltuples >= 0) AS tuples,
           sum(CASE WHEN t.oid IN (SELECT relation FROM pg_catalog.pg_locks WHERE mode = 'AccessExclusiveLock')
               THEN t.relpages * 8192.0 ELSE pg_catalog.pg_relation_size(t.oid) END) AS toast
    FROM family JOIN pg_catalog.pg_class m ON m.oid = member LEFT JOIN pg_catalog.pg_class t ON t.oid = m.reltoastrelid
    GROUP BY root
)
SELECT n.nspname, c.relname, coalesce(s.tuples, c.reltuples::float8), coalesce(s.toast::float8, 0), pg_catalog.row_security_active(c.oid),
       ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute
             WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
               AND NOT pg_catalog.has_column_privilege(c.oid, attnum, 'SELECT') ORDER BY attnum)
FROM sizes s JOIN pg_catalog.pg_class c ON c.oid = s.root JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE n.nspname NOT IN ('pg_catalog', 'information_schema')
ORDER BY 1, 2`

// A parent's statistics with its children come last, and replace its own. Values
// come as they are stored, since they may have no spelling in UTF-8.
const valuesSQL = `
SELECT s.schemaname, s.tablename, s.attname, s.null_frac::float8, s.avg_width::float8, s.n_distinct::float8,
       t.typcategory::text, a.attstorage IN ('x', 'e') AND a.atttypmod NOT BETWEEN 0 AND 500, s.most_common_freqs::float8[],
       CASE WHEN t.typcategory = 'D' OR $1 AND t.typcategory IN ('N', 'S', 'B', 'E') THEN
           ARRAY(SELECT pg_catalog.convert_to(v, 'SQL_ASCII') FROM unnest(s.most_common_vals::text::text[]) v) END,
       CASE WHEN t.typcategory = 'D' OR $1 AND t.typcategory = 'N' THEN s.histogram_bounds::text::text[] END
FROM pg_catalog.pg_stats s
JOIN pg_catalog.pg_namespace n ON n.nspname = s.schemaname
JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = s.tablename
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attname = s.attname
JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
WHERE s.schemaname NOT IN ('pg_catalog', 'information_schema')
ORDER BY s.inherited`

// So that the file holds categories rather than records, a column with more than
// fewValues lists only those with minShare of the rows, and minSkew times the mean.
const (
	fewValues = 50
	minShare  = 0.001
	minSkew   = 2
)

const secondsPerDay = 86400

// Stats returns the statistics of the tables that the schema has, or of all if
// it is nil, and a note for each that has none, or whose are hidden. They
// have frequent values and extremes only if values is set.
func Stats(ctx context.Context, conn *pgx.Conn, schema *catalog.Catalog, values bool) (*catalog.Stats, []string, error) {
	r := &statsReader{conn: conn, schema: schema, toast: map[string]float64{}}
	r.stats = &catalog.Stats{Format: catalog.StatsFormat, Withheld: !values, Tables: map[string]catalog.TableStats{}}
	if err := inSnapshot(ctx, conn, r.tables, r.columns); err != nil {
		return nil, nil, fmt.Errorf("reading statistics: %w", err)
	}
	for _, name := range r.visible {
		if t := r.stats.Tables[name]; *t.Rows > 0 && len(t.Columns) == 0 {
			r.notef("%s has no statistics of its columns; run ANALYZE on it", name)
		}
	}
	return r.stats, r.notes, nil
}

type statsReader struct {
	conn   *pgx.Conn
	schema *catalog.Catalog
	stats  *catalog.Stats
	notes  []string
	// visible lists the tables of which nothing is hidden.
	visible []string
	// toast has the bytes that each table stores out of line.
	toast map[string]float64
}

func (r *statsReader) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

func (r *statsReader) tables(ctx context.Context) error {
	type row struct {
		Schema, Name string
		Rows, Toast  float64
		Secured      bool
		Denied       []string
	}
	return each(ctx, r.conn, sizesSQL, func(x row) {
		name := catalog.FullName(x.Schema, x.Name)
		switch {
		case r.schema != nil && r.schema.Table(x.Schema, x.Name) == nil && r.schema.Unplaced(x.Name) == nil:
			return
		case x.Rows < 0:
			r.notef("%s has no statistics; run ANALYZE on it", name)
			return
		case x.Secured:
			r.notef("%s: row security hides its columns in pg_stats; connect as a role that bypasses it", name)
		case len(x.Denied) > 0:
			r.notef("%s: pg_stats hides the columns that this role may not SELECT: %s", name, human.Names(x.Denied))
		default:
			r.visible = append(r.visible, name)
		}
		r.toast[name] = x.Toast
		r.stats.Tables[name] = catalog.TableStats{Rows: new(math.Round(x.Rows)), Columns: map[string]catalog.ColumnStats{}}
	})
}

func (r *statsReader) columns(ctx context.Context) error {
	type row struct {
		Schema, Table, Name           string
		NullFraction, Width, Distinct float64
		Category                      string
		Long                          bool
		Shares                        []float64
		Common                        [][]byte
		Histogram                     []string
	}
	return each(ctx, r.conn, valuesSQL, func(c row) {
		table := catalog.FullName(c.Schema, c.Table)
		t, ok := r.stats.Tables[table]
		if !ok {
			return
		}
		column := catalog.ColumnStats{Distinct: c.Distinct, NullFraction: rounded(c.NullFraction), Width: c.Width}
		if c.Distinct < 0 { // A share of the rows.
			column.Distinct = math.Round(-c.Distinct * *t.Rows)
		}
		// Nothing tells which column has the table's TOAST, but ANALYZE counts every long value as distinct.
		if c.Long && column.Distinct > min(fewValues, *t.Rows*(1-c.NullFraction)/2) {
			column.Toast = math.Round(r.toast[table] / max(1, *t.Rows*(1-c.NullFraction)))
		}
		column.Common = map[string]float64{}
		for i, share := range c.Shares {
			named := i < len(c.Common) && utf8.Valid(c.Common[i])
			if named {
				c.Histogram = append(c.Histogram, string(c.Common[i]))
			}
			switch {
			case column.Distinct > fewValues && share < max(minShare, minSkew/column.Distinct):
			case named && !r.stats.Withheld:
				column.Common[strings.TrimRight(string(c.Common[i]), " ")] = rounded(share)
			default:
				column.Shares = append(column.Shares, rounded(share))
			}
		}
		switch low, high, span := extremes(c.Histogram); {
		case r.stats.Withheld && span > 0: // The exact span would give away one end, where the other is today.
			column.Days = math.Exp2(math.Ceil(math.Log2(max(1, span/secondsPerDay))))
		case !r.stats.Withheld && (c.Category == "N" || c.Category == "D"):
			column.Min, column.Max = low, high
		}
		t.Columns[c.Name] = column
	}, !r.stats.Withheld)
}

func rounded(share float64) float64 { return math.Round(share*1e6) / 1e6 }

func extremes(values []string) (low, high catalog.Bound, span float64) {
	least, most := math.Inf(1), math.Inf(-1)
	for _, value := range values {
		v, ok := catalog.Bound(value).Number()
		if ok && v < least {
			least, low = v, catalog.Bound(value)
		}
		if ok && v > most {
			most, high = v, catalog.Bound(value)
		}
	}
	return low, high, most - least
}
