// Package verify runs a batch on a database, and compares each part that its
// script rewrites with the originals, by their rows and their work.
package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/coplan/coplan/frontends/internal/sql/bind"
	"github.com/coplan/coplan/frontends/internal/sql/script"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// Options say how to run a batch.
type Options struct {
	// Variables has the values of psql's.
	Variables map[string]string
	// CommitWrites runs the statements that may write, once and for good. Otherwise they are left out.
	CommitWrites bool
	// LockTimeout is the longest wait for a lock, or 0 for no limit.
	LockTimeout time.Duration
}

// The server's codes for a write in a read-only transaction, and for a lock that was not had in time.
const (
	readOnlyTransaction = "25006"
	lockNotAvailable    = "55P03"
)

// needsPsql says why only psql can run a statement, or returns "".
func needsPsql(q *space.Query) string {
	for _, c := range q.Written.Psql {
		if c.Sets() == "" && (c.Text != `\g` && c.Name != `\gset` || q.Written.Tokens == nil) {
			return "only psql can run " + c.Name
		}
	}
	return q.Doubt
}

// Check returns an error if a variable would have no value, or if writes would be committed without all of the batch.
func Check(queries []*space.Query, opts Options) error {
	s, filled := newSession(nil, opts), false
	for _, q := range queries {
		s.apply(q)
		why := needsPsql(q)
		if why != "" && opts.CommitWrites {
			return fmt.Errorf("%s: %s, and --commit-writes must run the whole batch", q.Place, why)
		}
		if _, err := syntax.Interpolate(q.Text, s.values); err != nil && why == "" && q.Written.Tokens != nil && !filled {
			return fmt.Errorf("%s: %w", q.Place, err)
		}
		filled = filled || slices.ContainsFunc(q.Written.Psql, func(c syntax.Command) bool { return c.Sets() == "" })
	}
	return nil
}

// Run compares a script with its queries. A script that fails is reported, while an original that fails is an error.
func Run(ctx context.Context, conn *pgx.Conn, parts script.Script, opts Options) (*Report, error) {
	// This connection holds the snapshots, so that what others commit meanwhile is no difference.
	holder, err := pgx.ConnectConfig(ctx, conn.Config())
	if err != nil {
		return nil, err
	}
	defer holder.Close(context.WithoutCancel(ctx)) //nolint:errcheck // It only reads.
	s := newSession(conn, opts)
	if err := s.exec(ctx, "SET "+s.lockTimeout()); err != nil {
		return nil, err
	}
	for _, part := range parts {
		if part.Body == nil {
			err = s.runAsWritten(ctx, part.Queries[0])
		} else {
			err = s.compare(ctx, holder, part)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.report, ctx.Err()
}

// runAsWritten runs a statement that is the same in the script, so only once.
func (s *session) runAsWritten(ctx context.Context, q *space.Query) error {
	s.apply(q)
	switch why := needsPsql(q); {
	case why != "":
		s.report.leaveOut(q, why)
	case q.Written.Tokens == nil: // It sets a variable.
	case q.Effect == bind.Writes && !s.CommitWrites:
		s.report.leaveOut(q, "it may write")
	default:
		begin := "BEGIN READ ONLY"
		if s.CommitWrites {
			begin = ""
		}
		o, err := s.original(ctx, q, begin)
		if o == nil {
			return err
		}
		s.report.add(q, true, o, o, nil)
		if psql := q.Written.Psql; psql != nil && psql[0].Name == `\gset` {
			for name, value := range o.first {
				s.values[strings.TrimSpace(psql[0].Text[len(`\gset`):])+name] = value
			}
		}
	}
	return nil
}

// original runs a query in a transaction of its own. It returns nil, and no error, if it has to be left out.
func (s *session) original(ctx context.Context, q *space.Query, begin string) (o *outcome, err error) {
	run := func() (err error) {
		o, err = s.query(ctx, q, q.Frame.Query)
		return err
	}
	if begin == "" {
		err = run()
	} else {
		err = s.transaction(ctx, begin, "COMMIT", run)
	}
	code := ""
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		code = refusal.Code
	}
	switch {
	case err == nil:
		return o, nil
	case s.CommitWrites || code == lockNotAvailable || ctx.Err() != nil || s.conn.IsClosed():
	case code == readOnlyTransaction:
		s.report.leaveOut(q, "it writes")
		return nil, nil
	case len(s.report.LeftOut) > 0:
		s.report.leaveOut(q, fmt.Sprintf("without the statements left out before it, it fails: %v", err))
		return nil, nil
	}
	return nil, fmt.Errorf("as written, %s (%s) fails: %w", q.ID, q.Place, err)
}

// compare runs a part's originals, each in its own transaction, and then the part, all in one snapshot.
func (s *session) compare(ctx context.Context, holder *pgx.Conn, part *script.Part) error {
	const hold = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0"
	var snapshot string
	if _, err := holder.Exec(ctx, hold); err != nil {
		return err
	}
	if err := holder.QueryRow(ctx, "SELECT pg_catalog.pg_export_snapshot()").Scan(&snapshot); err != nil {
		return err
	}
	begin := "BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT " + syntax.Literal(snapshot)
	atStart, want := maps.Clone(s.values), map[*space.Query]*outcome{}
	for _, q := range part.Queries {
		s.apply(q)
		o, err := s.original(ctx, q, begin+"; SET TRANSACTION READ ONLY")
		if err != nil {
			return err
		} else if o != nil {
			want[q] = o
		}
	}
	ready := len(want) == len(part.Queries)
	if ready && part.Guard != "" {
		results, err := s.conn.PgConn().Exec(ctx, part.Guard).ReadAll() // As psql does, in one message.
		if err != nil {
			return err
		}
		ready = string(results[0].Rows[0][0]) == "t"
	}
	got, failure := want, error(nil)
	if ready {
		atEnd := s.values
		s.values, got = atStart, map[*space.Query]*outcome{}
		failure = s.transaction(ctx, begin, "ROLLBACK", func() error { return s.rewritten(ctx, part, want, got) })
		s.values = atEnd
	} else {
		s.report.Notes = append(s.report.Notes, fmt.Sprintf("the part at %s ran only as written: a query of it was left out, "+
			"or the script would run the originals in this session", part.Queries[0].Place))
	}
	if _, refused := errors.AsType[*pgconn.PgError](failure); failure != nil && !refused {
		return failure
	}
	for _, stmt := range part.Body {
		if q := stmt.Query; want[q] != nil {
			s.report.add(q, !ready || stmt.SQL == q.Text, want[q], got[q], failure)
		}
	}
	_, err := holder.Exec(ctx, "ROLLBACK") // CREATE INDEX CONCURRENTLY would wait for the snapshot.
	return err
}

// rewritten runs a part up to its first failure. It writes only its temporary tables.
func (s *session) rewritten(ctx context.Context, part *script.Part, want, got map[*space.Query]*outcome) error {
	for _, stmt := range part.Setup {
		if err := s.setUp(ctx, stmt); err != nil {
			return fmt.Errorf("%.40s fails: %w", syntax.OneLine(stmt.SQL), err)
		}
	}
	for _, stmt := range slices.Concat([]script.Statement{{SQL: "SET TRANSACTION READ ONLY"}}, part.Body) {
		q := stmt.Query
		if q == nil {
			if err := s.exec(ctx, stmt.SQL); err != nil {
				return err
			}
			continue
		}
		s.apply(q)
		o, err := s.query(ctx, q, stmt.Select)
		if err != nil {
			return fmt.Errorf("%s (%s) fails: %w", q.ID, q.Place, err)
		}
		if q.ReadsClock { // Only here does the original have the same now().
			rows, err := s.fetch(ctx, q, q.Frame.Query)
			if err != nil {
				return err
			}
			want[q].answer = rows
		}
		got[q] = o
	}
	return nil
}
