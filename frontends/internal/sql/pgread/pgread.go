// Package pgread reads a schema, and the statistics that ANALYZE has left, from
// PostgreSQL's own catalogs, as one session sees them. It reads no table.
package pgread

import (
	"context"
	"reflect"

	"github.com/jackc/pgx/v5"
)

// inSnapshot runs the steps in one read-only transaction, up to the first that fails.
func inSnapshot(ctx context.Context, conn *pgx.Conn, steps ...func(context.Context) error) error {
	// With JIT, the server would take longer to compile these queries than to run them.
	const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off; SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC"
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: begin}, func(pgx.Tx) error {
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

// each scans the rows of a query into the fields of a T, in their order.
func each[T any](ctx context.Context, conn *pgx.Conn, sql string, use func(T), args ...any) error {
	var row T
	var into []any // pgx.RowToStructByPos would look the fields up for every row.
	for _, field := range reflect.ValueOf(&row).Elem().Fields() {
		into = append(into, field.Addr().Interface())
	}
	rows, _ := conn.Query(ctx, sql, args...) // ForEachRow returns its error.
	_, err := pgx.ForEachRow(rows, into, func() error {
		use(row)
		return nil
	})
	return err
}
