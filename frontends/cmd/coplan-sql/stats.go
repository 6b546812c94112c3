package main

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/pgread"
	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/internal/human"
)

type statsFlags struct {
	database *databaseFlags
	output   string
	schemas  []string
	values   bool
}

func statsCommand(fs *flag.FlagSet) cli.Action {
	f := &statsFlags{database: newDatabaseFlags(fs, "the database")}
	fs.StringVar(&f.output, "o", "", "write to this `file` instead of standard output")
	fs.Func("schema", "keep only the tables of this schema `file`; may be repeated", appendTo(&f.schemas))
	fs.BoolVar(&f.values, "values", false, "keep frequent values and extremes too, which are the database's own data")
	return f.run
}

func (f *statsFlags) run(ctx context.Context, env cli.Env, args []string) error {
	if f.database.url == "" || len(args) > 0 {
		return cli.Usagef("stats takes --postgres URL, and no other arguments")
	}
	schema, err := f.schema(env)
	if err != nil {
		return cli.BadInput(err)
	}
	var stats *catalog.Stats
	var notes []string
	err = f.database.use(ctx, func(ctx context.Context, conn *pgx.Conn) (err error) {
		stats, notes, err = pgread.Stats(ctx, conn, schema, f.values)
		return err
	})
	if err != nil {
		return err
	}
	for _, note := range notes {
		fmt.Fprintln(env.Stderr, human.Plain(note))
	}
	write := func(w io.Writer) error { return cli.WriteJSON(w, stats) }
	if f.output == "" {
		return write(env.Stdout)
	}
	if f.values {
		return atomicfile.WriteWithin(f.output, 0o600, write)
	}
	return atomicfile.Write(f.output, write)
}

// schema returns nil if none was given.
func (f *statsFlags) schema(env cli.Env) (*catalog.Catalog, error) {
	files, err := batch.ReadFiles(f.schemas, env.Stdin, nil)
	if err == nil {
		err = checkOutputs(files, f.output)
	}
	if err != nil || len(files) == 0 {
		return nil, err
	}
	return batch.ReadSchema(files)
}
