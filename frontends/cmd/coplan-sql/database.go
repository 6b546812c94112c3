package main

import (
	"context"
	"flag"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/sql/batch"
)

// cancelWait is how long the server has to stop a statement, once it is told to.
const cancelWait = 5 * time.Second

// databaseFlags say how to reach a database.
type databaseFlags struct {
	url     string
	timeout time.Duration
}

func newDatabaseFlags(fs *flag.FlagSet, use string) *databaseFlags {
	f := &databaseFlags{timeout: 30 * time.Second}
	fs.StringVar(&f.url, "postgres", "", use+", as a `URL` or connection string; PGPASSWORD and ~/.pgpass are honoured")
	fs.Func("timeout", "give up connecting and reading the catalogs after this `duration` (default 30s)",
		parseInto(&f.timeout, batch.ParseDuration))
	return f
}

// use calls work with a connection, and with a context that ends at the timeout.
func (f *databaseFlags) use(ctx context.Context, work func(context.Context, *pgx.Conn) error) error {
	config, err := pgx.ParseConfig(f.url)
	if err != nil || misread(f.url, config) { // The error may quote the password.
		return cli.Usagef("--postgres, with the PG variables, is not a valid URL or connection string, such as " +
			"postgres://user@host:5432/database; in a URL's password, write @ / ? as %%40 %%2F %%3F")
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	// Only to hang up would leave a long statement running, with its locks.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelWait}
	}
	ctx, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx)) //nolint:errcheck // The work has had its answers.
	// Such a server would refuse to send us text that is not UTF-8.
	if conn.PgConn().ParameterStatus("server_encoding") == "SQL_ASCII" {
		if _, err := conn.Exec(ctx, "SET client_encoding = SQL_ASCII"); err != nil {
			return err
		}
	}
	return work(ctx, conn)
}
