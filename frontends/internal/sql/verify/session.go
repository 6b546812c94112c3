package verify

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/frontends/internal/sql/bind"
	"github.com/coplan/coplan/frontends/internal/sql/script"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// session stands in for psql, and measures what it sends.
type session struct {
	Options
	conn *pgx.Conn
	// values are the variables of the moment.
	values map[string]string
	report *Report
}

// outcome is what one run of a query gives.
type outcome struct {
	Work
	*answer
}

func newSession(conn *pgx.Conn, opts Options) *session {
	s := &session{opts, conn, map[string]string{}, &Report{Format: Format, Same: true, Queries: []Query{}, Spools: []Spool{}}}
	maps.Copy(s.values, opts.Variables)
	return s
}

func (s *session) apply(q *space.Query) {
	for _, c := range slices.Concat(q.Written.Commands, q.Written.Psql) {
		c.Apply(s.values, s.Variables)
	}
}

func (s *session) exec(ctx context.Context, sql string) error {
	_, err := s.conn.Exec(ctx, sql)
	return err
}

func (s *session) lockTimeout() string {
	return fmt.Sprint("lock_timeout = ", s.LockTimeout.Milliseconds())
}

// transaction does work between two statements. After an error, COMMIT rolls back too.
func (s *session) transaction(ctx context.Context, begin, end string, work func() error) error {
	err := s.exec(ctx, begin+"; SET LOCAL "+s.lockTimeout()) // The batch may have set its own.
	if err == nil {
		err = work()
	}
	return cmp.Or(err, s.exec(context.WithoutCancel(ctx), end))
}

// fetch runs one statement, and never more, whatever a variable holds.
func (s *session) fetch(ctx context.Context, q *space.Query, sql string) (*answer, error) {
	sql, err := syntax.Interpolate(sql, s.values)
	if err != nil {
		return nil, err
	}
	return fetch(ctx, s.conn, sql, q.SortColumns())
}

// query runs a statement for its rows. If that is harmless, it runs it again for
// its work, so that each side is measured with its data in the cache.
func (s *session) query(ctx context.Context, q *space.Query, sql string) (*outcome, error) {
	start := time.Now()
	rows, err := s.fetch(ctx, q, sql)
	o := &outcome{Work{MS: time.Since(start).Seconds() * 1000}, rows}
	if err == nil && (q.Effect == bind.Reads || q.Opaque == "") {
		o.Work, err = s.explain(ctx, sql)
	}
	return o, err
}

// setUp runs a statement of a part's setup, and adds its work to that of its spool.
func (s *session) setUp(ctx context.Context, stmt script.Statement) error {
	last := len(s.report.Spools) - 1
	if stmt.Spool != "" && (last < 0 || s.report.Spools[last].Name != stmt.Spool) {
		// EXPLAIN misses the TOAST that is read to store the rows, and this count misses parallel workers.
		const fetched = `SELECT sum(pg_catalog.pg_stat_get_xact_blocks_fetched(oid))::float8 FROM pg_catalog.pg_class
			WHERE relpersistence <> 't' AND relnamespace <> 'pg_catalog'::regnamespace`
		var before, after float64
		errBefore := s.conn.QueryRow(ctx, fetched).Scan(&before)
		work, err := s.explain(ctx, stmt.SQL)
		err = cmp.Or(errBefore, err, s.conn.QueryRow(ctx, fetched).Scan(&after))
		work.Buffers = max(work.Buffers, after-before)
		s.report.Spools = append(s.report.Spools, Spool{Name: stmt.Spool, Readers: stmt.Readers, Measure: Measure{Work: work}})
		return err
	}
	start := time.Now()
	if err := s.exec(ctx, stmt.SQL); err != nil || stmt.Spool == "" {
		return err
	}
	// EXPLAIN does not count the pages that are written, and read again by ANALYZE.
	const size = `SELECT reltuples::int8, pg_catalog.pg_table_size(oid) / pg_catalog.current_setting('block_size')::int
		FROM pg_catalog.pg_class WHERE oid = $1::text::regclass`
	spool, took := &s.report.Spools[last], time.Since(start)
	var pages float64
	err := s.conn.QueryRow(ctx, size, stmt.Spool).Scan(&spool.Rows, &pages)
	spool.Work = spool.plus(Work{took.Seconds() * 1000, 2 * pages}, 1)
	return err
}

func (s *session) explain(ctx context.Context, sql string) (Work, error) {
	sql, err := syntax.Interpolate(sql, s.values)
	if err != nil {
		return Work{}, err
	}
	result := s.conn.PgConn().ExecParams(ctx, "EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) "+sql, nil, nil, nil, nil).Read()
	if result.Err != nil {
		return Work{}, result.Err
	}
	var plans []struct {
		Plan struct {
			SharedHit   float64 `json:"Shared Hit Blocks"`
			SharedRead  float64 `json:"Shared Read Blocks"`
			LocalHit    float64 `json:"Local Hit Blocks"`
			LocalRead   float64 `json:"Local Read Blocks"`
			TempRead    float64 `json:"Temp Read Blocks"`
			TempWritten float64 `json:"Temp Written Blocks"`
		}
		Planning  float64 `json:"Planning Time"`
		Execution float64 `json:"Execution Time"`
	}
	err = json.Unmarshal(result.Rows[0][0], &plans)
	var work Work
	for _, p := range plans {
		work.MS += p.Planning + p.Execution
		b := p.Plan
		work.Buffers += b.SharedHit + b.SharedRead + b.LocalHit + b.LocalRead + b.TempRead + b.TempWritten
	}
	return work, err
}
