package main

import (
	"context"
	"errors"
	"flag"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/sql/verify"
)

// lockTimeout is short, since others queue behind a session that waits for a lock.
const lockTimeout = 5 * time.Second

type verifyFlags struct {
	*planning
	verify.Options
}

func verifyCommand(fs *flag.FlagSet) cli.Action {
	f := &verifyFlags{newPlanning(fs), verify.Options{Variables: map[string]string{}}}
	fs.BoolVar(&f.CommitWrites, "commit-writes", false, "also run the statements that may write, once, and commit them: for a copy of the database")
	fs.Lookup("json").Usage = "print the report as JSON, and nothing else"
	fs.Lookup("postgres").Usage = "the database to run on, as a `URL` or connection string; " +
		"it also gives what --schema and --stats do not"
	fs.Func("set", "give a psql variable a value, as `NAME=VALUE`; may be repeated", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return errors.New("must be NAME=VALUE")
		}
		f.Variables[name] = value
		return nil
	})
	return f.run
}

func (f *verifyFlags) run(ctx context.Context, env cli.Env, args []string) error {
	if f.database.url == "" {
		return cli.Usagef("verify needs --postgres URL")
	}
	s, planned, err := f.script(ctx, env, args, "")
	if err != nil {
		return err
	}
	if err := verify.Check(planned.Queries, f.Options); err != nil {
		return cli.BadInput(err)
	}
	f.LockTimeout = min(lockTimeout, f.database.timeout)
	var r *verify.Report
	err = f.database.use(ctx, func(_ context.Context, conn *pgx.Conn) (err error) {
		r, err = verify.Run(ctx, conn, s, f.Options) // The queries take as long as they do.
		return err
	})
	if err != nil {
		return err
	}
	if f.search.JSON {
		err = cli.WriteJSON(env.Stdout, r)
	} else {
		err = r.Write(env.Stdout)
	}
	if err == nil && !r.Same {
		return errors.New("the script's rows differ from the originals'")
	}
	return err
}
