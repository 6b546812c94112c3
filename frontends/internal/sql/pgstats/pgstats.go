// Package pgstats reads the statistics that ANALYZE has left in a PostgreSQL
// database. It reads no table.
package pgstats

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
)

const tablesSQL = `
SELECT n.nspname, c.relname, c.reltuples::float8
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'm', 'f') AND c.relpersistence <> 't' AND n.nspname NOT IN ('pg_catalog', 'information_schema')
ORDER BY 1, 2`

// A parent's statistics with its children come last, and replace its own.
const columnsSQL = `
SELECT s.schemaname, s.tablename, s.attname, s.null_frac::float8, s.avg_width::float8, s.n_distinct::float8,
       t.typcategory IN ('N', 'D'), s.most_common_freqs::float8[],
       CASE WHEN t.typcategory IN ('N', 'D', 'S', 'B', 'E') THEN s.most_common_vals::text::text[] END,
       CASE WHEN t.typcategory IN ('N', 'D') THEN s.histogram_bounds::text::text[] END
FROM pg_catalog.pg_stats s
JOIN pg_catalog.pg_namespace n ON n.nspname = s.schemaname
JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = s.tablename
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attname = s.attname
JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
WHERE s.schemaname NOT IN ('pg_catalog', 'information_schema')
ORDER BY s.inherited`

// maxCommon is the most distinct values that a column may have for its frequent
// ones to be listed, so that the file holds categories rather than records.
const maxCommon = 50

// Read returns the statistics of the tables that the schema has, or of all if
// it is nil, and a note for each that has none.
func Read(ctx context.Context, conn *pgx.Conn, schema *catalog.Catalog) (stats *catalog.Stats, notes []string, err error) {
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{AccessMode: pgx.ReadOnly})
	if err != nil {
		return nil, nil, err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // nothing was written
	if _, err := tx.Exec(ctx, "SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC"); err != nil {
		return nil, nil, err
	}
	stats = &catalog.Stats{Format: catalog.StatsFormat, Tables: map[string]catalog.TableStats{}}
	var table catalog.Table
	var count float64
	rows, _ := tx.Query(ctx, tablesSQL) // ForEachRow returns its error.
	_, err = pgx.ForEachRow(rows, []any{&table.Schema, &table.Name, &count}, func() error {
		switch {
		case schema != nil && schema.Table(table.Schema, table.Name) == nil && !unqualifiedIn(schema, table.Name):
		case count < 0:
			notes = append(notes, fmt.Sprintf("%s has no statistics; run ANALYZE on it", table.FullName()))
		default:
			stats.Tables[table.FullName()] = catalog.TableStats{Rows: new(math.Round(count)), Columns: map[string]catalog.ColumnStats{}}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return stats, notes, readColumns(ctx, tx, stats)
}

func unqualifiedIn(schema *catalog.Catalog, name string) bool {
	t := schema.Table("", name)
	return t != nil && t.Schema == ""
}

func readColumns(ctx context.Context, tx pgx.Tx, stats *catalog.Stats) error {
	var (
		table             catalog.Table
		name              string
		c                 catalog.ColumnStats
		ranged            bool
		common, histogram []string
		shares            []float64
	)
	rows, _ := tx.Query(ctx, columnsSQL) // ForEachRow returns its error.
	into := []any{&table.Schema, &table.Name, &name, &c.NullFraction, &c.Width, &c.Distinct, &ranged, &shares, &common, &histogram}
	_, err := pgx.ForEachRow(rows, into, func() error {
		t, ok := stats.Tables[table.FullName()]
		if !ok {
			return nil
		}
		column := catalog.ColumnStats{Distinct: c.Distinct, NullFraction: rounded(c.NullFraction), Width: c.Width}
		if c.Distinct < 0 { // A share of the rows.
			column.Distinct = math.Round(-c.Distinct * *t.Rows)
		}
		if ranged {
			column.Min, column.Max = extremes(slices.Concat(common, histogram))
		}
		if column.Distinct <= maxCommon && len(common) == len(shares) {
			column.Common = map[string]float64{}
			for i, value := range common {
				column.Common[strings.TrimRight(value, " ")] = rounded(shares[i])
			}
		}
		t.Columns[name] = column
		return nil
	})
	return err
}

func rounded(share float64) float64 { return math.Round(share*1e6) / 1e6 }

func extremes(values []string) (low, high catalog.Bound) {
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
	return low, high
}
