package main

import (
	"context"
	"errors"
	"flag"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/frontends/internal/sql/verify"
	"github.com/coplan/coplan/internal/cli"
)

type verifyFlags struct {
	*batchFlags
	variables map[string]string
}

func verifyCommand(fs *flag.FlagSet) cli.Action {
	f := &verifyFlags{newBatchFlags(fs), map[string]string{}}
	fs.Lookup("json").Usage = "print the report as JSON, and nothing else"
	fs.Lookup("postgres").Usage = "the database to run on, as a `URL` or connection string; " +
		"it also gives what --schema and --stats do not"
	fs.Func("set", "give a psql variable a value, as `NAME=VALUE`; may be repeated", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return errors.New("must be NAME=VALUE")
		}
		f.variables[name] = value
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
	if err := verify.CheckVariables(planned.Space.Queries, f.variables); err != nil {
		return cli.BadInput(err)
	}
	var r *verify.Report
	err = f.database.use(ctx, func(_ context.Context, conn *pgx.Conn) (err error) {
		r, err = verify.Run(ctx, conn, s, f.variables) // The queries take as long as they do.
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
