package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/pgstats"
	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/internal/cli"
	"github.com/coplan/coplan/internal/human"
)

type statsFlags struct {
	url, output string
	schemas     []string
	timeout     time.Duration
}

func statsCommand(fs *flag.FlagSet) cli.Action {
	f := &statsFlags{timeout: 30 * time.Second}
	fs.StringVar(&f.url, "postgres", "", "the database, as a `URL` or connection string; PGPASSWORD and ~/.pgpass are honoured")
	fs.StringVar(&f.output, "o", "", "write to this `file` instead of standard output")
	fs.Func("schema", "keep only the tables of this schema `file`; may be repeated", appendTo(&f.schemas))
	fs.Func("timeout", "give up after this `duration` (default 30s)", parseInto(&f.timeout, batch.ParseDuration))
	return f.run
}

func (f *statsFlags) run(ctx context.Context, env cli.Env, args []string) error {
	if f.url == "" || len(args) > 0 {
		return cli.Usagef("stats takes --postgres URL, and no other arguments")
	}
	config, err := pgx.ParseConfig(f.url)
	if err != nil { // The error may quote the password.
		return cli.Usagef("--postgres is not a valid URL or connection string, such as postgres://user@host:5432/database")
	}
	schema, err := f.schema(env)
	if err != nil {
		return cli.BadInput(err)
	}
	ctx, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx) //nolint:errcheck // only read
	stats, notes, err := pgstats.Read(ctx, conn, schema)
	if err != nil {
		return fmt.Errorf("reading statistics: %w", err)
	}
	for _, note := range notes {
		fmt.Fprintln(env.Stderr, human.Plain(note))
	}
	write := func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		return encoder.Encode(stats)
	}
	if f.output == "" {
		return write(env.Stdout)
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
