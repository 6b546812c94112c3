// Package verify runs a batch as written and as its script, in one snapshot
// that it rolls back, and compares their rows and their work.
package verify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/coplan/coplan/frontends/internal/sql/script"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// outcome is what one side gives for a query or a spool.
type outcome struct {
	Work
	answer *answer
	err    error
}

// side is one run of the batch.
type side struct {
	conn *pgx.Conn
	// given are the caller's variables, and values those of the moment.
	given, values map[string]string
	queries       map[*space.Query]*outcome
	spools        []Spool
	// failure is the error that ended the run.
	failure error
}

// Run compares a script with its queries. variables has the values of psql's.
// A script that fails is reported, while an original that fails is an error.
func Run(ctx context.Context, conn *pgx.Conn, s script.Script, variables map[string]string) (*Report, error) {
	planned := s[1 : len(s)-1] // The transaction is this function's.
	var written script.Script
	for _, stmt := range planned {
		if q := stmt.Query; q != nil {
			written = append(written, script.Statement{Commands: q.Commands, SQL: q.Text, Query: q, Select: q.Frame.Query})
		}
	}
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback(context.WithoutCancel(ctx)) //nolint:errcheck // A lost connection rolls back too.
	// The first query takes the snapshot.
	if _, err := tx.Exec(ctx, "SELECT; "+script.CheckEachStatement+"; SAVEPOINT coplan_side"); err != nil {
		return nil, err
	}
	original := run(ctx, conn, written, variables)
	if original.failure != nil {
		return nil, fmt.Errorf("as written, %w", original.failure)
	}
	if _, err := tx.Exec(ctx, "ROLLBACK TO coplan_side"); err != nil {
		return nil, err
	}
	scripted := run(ctx, conn, planned, variables)
	if _, refused := errors.AsType[*pgconn.PgError](scripted.failure); scripted.failure != nil && !refused {
		return nil, scripted.failure
	}
	return newReport(planned, original, scripted), ctx.Err()
}

// CheckVariables returns an error if a variable of the queries would have no value.
func CheckVariables(queries []*space.Query, variables map[string]string) error {
	s := newSide(nil, variables)
	for _, q := range queries {
		s.apply(q.Commands)
		if _, err := syntax.Interpolate(q.Text, s.values); err != nil {
			return fmt.Errorf("%s: %w", q.Place, err)
		}
	}
	return nil
}

func newSide(conn *pgx.Conn, variables map[string]string) *side {
	s := &side{conn: conn, given: variables, values: map[string]string{}, queries: map[*space.Query]*outcome{}}
	maps.Copy(s.values, variables)
	return s
}

func (s *side) apply(commands []syntax.Command) {
	for _, c := range commands {
		c.Apply(s.values, s.given)
	}
}

func run(ctx context.Context, conn *pgx.Conn, statements script.Script, variables map[string]string) *side {
	s := newSide(conn, variables)
	for _, stmt := range statements {
		s.apply(stmt.Commands)
		switch q := stmt.Query; {
		case q != nil:
			o := &outcome{}
			s.queries[q] = o
			if o.err = s.query(ctx, stmt, o); o.err != nil {
				s.failure = fmt.Errorf("%s (%s) fails: %w", q.ID, q.Place, o.err)
			}
		case stmt.Spool != "":
			if err := s.spool(ctx, stmt); err != nil {
				s.failure = fmt.Errorf("%s fails: %w", stmt.Spool, err)
			}
		default:
			_, s.failure = conn.Exec(ctx, stmt.SQL)
		}
		if s.failure != nil {
			break
		}
	}
	return s
}

// query runs a query twice: for its rows, with whatever it writes undone, and then
// for its work. So each side is measured with its data in the cache.
func (s *side) query(ctx context.Context, stmt script.Statement, o *outcome) (err error) {
	q := stmt.Query
	if q.Form == syntax.Utility {
		o.answer = &answer{}
		o.Work, err = s.timed(ctx, stmt.SQL)
		return err
	}
	rows, measured := stmt.Select, stmt.SQL
	if q.Opaque != "" && q.Form != syntax.Copy { // Its query may not stand alone, or not be run at all.
		rows = stmt.SQL
	}
	if q.Form == syntax.Copy { // EXPLAIN does not take it.
		measured = stmt.Select
	}
	if rows, err = syntax.Interpolate(rows, s.values); err != nil {
		return err
	}
	if _, err := s.conn.Exec(ctx, "SAVEPOINT coplan_rows"); err != nil {
		return err
	}
	if o.answer, err = fetch(ctx, s.conn, rows, q.SortColumns()); err != nil {
		return err
	}
	if _, err := s.conn.Exec(ctx, "ROLLBACK TO coplan_rows; RELEASE coplan_rows"); err != nil {
		return err
	}
	o.Work, err = s.explain(ctx, measured)
	return err
}

// spool adds a statement's work to its spool's.
func (s *side) spool(ctx context.Context, stmt script.Statement) error {
	if last := len(s.spools) - 1; last >= 0 && s.spools[last].Name == stmt.Spool {
		return s.analyze(ctx, stmt, &s.spools[last])
	}
	work, err := s.explain(ctx, stmt.SQL)
	s.spools = append(s.spools, Spool{Name: stmt.Spool, Readers: stmt.Readers, Work: work})
	return err
}

// analyze counts the pages that were written, and read again, which EXPLAIN does not.
func (s *side) analyze(ctx context.Context, stmt script.Statement, spool *Spool) error {
	const size = `SELECT reltuples::int8, relpages FROM pg_catalog.pg_class WHERE oid = $1::text::regclass`
	work, err := s.timed(ctx, stmt.SQL)
	if err != nil {
		return err
	}
	var pages float64
	err = s.conn.QueryRow(ctx, size, stmt.Spool).Scan(&spool.Rows, &pages)
	work.Buffers = 2 * pages
	spool.Work = spool.plus(work, 1)
	return err
}

// send runs one statement, and never more, whatever a variable holds.
func (s *side) send(ctx context.Context, prefix, sql string) (*pgconn.Result, time.Duration, error) {
	sql, err := syntax.Interpolate(sql, s.values)
	if err != nil {
		return nil, 0, err
	}
	start := time.Now()
	result := s.conn.PgConn().ExecParams(ctx, prefix+sql, nil, nil, nil, nil).Read()
	return result, time.Since(start), result.Err
}

func (s *side) timed(ctx context.Context, sql string) (Work, error) {
	_, took, err := s.send(ctx, "", sql)
	return Work{MS: took.Seconds() * 1000}, err
}

func (s *side) explain(ctx context.Context, sql string) (Work, error) {
	result, _, err := s.send(ctx, "EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ", sql)
	if err != nil || len(result.Rows) == 0 {
		return Work{}, err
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
	// A statement that does nothing is explained by a word, and has no work.
	if _, word := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(result.Rows[0][0], &plans)); word {
		return Work{}, nil
	}
	var work Work
	for _, p := range plans {
		work.MS += p.Planning + p.Execution
		b := p.Plan
		work.Buffers += b.SharedHit + b.SharedRead + b.LocalHit + b.LocalRead + b.TempRead + b.TempWritten
	}
	return work, nil
}
