package main

import (
	"context"
	"flag"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/prices"
	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/pgread"
	"github.com/coplan/coplan/frontends/internal/sql/report"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/lp"
)

// The most that the flags may ask for. The first is PostgreSQL's own limit.
const (
	maxWorkers   = 1024
	maxJoinPairs = 100_000
)

const (
	defaultGap = 1e-3
	// quickWork is about a tenth of a second.
	quickWork = 0.1
)

// batchFlags are the flags of the commands that plan.
type batchFlags struct {
	search         *cli.Search
	database       *databaseFlags
	schemas, stats []string
	prices         string
	sharing        bool
	input          batch.Input
	options        space.Options
}

func appendTo(list *[]string) func(string) error {
	return func(value string) error { *list = append(*list, value); return nil }
}

func parseInto[T any](place *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) { *place, err = parse(text); return err }
}

func newBatchFlags(fs *flag.FlagSet) *batchFlags {
	f := &batchFlags{search: cli.SearchFlags(fs, defaultGap, 30*time.Second)}
	f.database = newDatabaseFlags(fs, "a database that gives what --schema and --stats do not")
	fs.Func("schema", "a `file` of CREATE statements, such as pg_dump --schema-only writes; may be repeated", appendTo(&f.schemas))
	fs.Func("stats", "a statistics `file`, as coplan-sql stats writes; may be repeated", appendTo(&f.stats))
	fs.StringVar(&f.prices, "prices", prices.DefaultName, "a price list's `name`, or a file of prices")
	fs.Func("every", "the `interval` of queries that give no schedule (default 1h)", parseInto(&f.input.Every, batch.ParseDuration))
	fs.Func("latency", "the latency `bound` of queries that give none", parseInto(&f.input.MaxLatency, batch.ParseDuration))
	fs.BoolVar(&f.input.JoinAsWritten, "join-as-written", false, "pin every join in the order of its FROM clause")
	fs.BoolVar(&f.input.JoinAsPlanned, "join-as-planned", false, "hold PostgreSQL to the plan's join order, in every query")
	fs.Var((*cli.Limits)(&f.options.Limits), "limit", "the most that the plan may use, as `NAME=AMOUNT`: spools=3, spool_bytes=2GiB, "+
		"memory_bytes=8GiB or cores=4; may be repeated")
	fs.BoolVar(&f.sharing, "sharing", true, "offer spools and roll-ups")
	fs.BoolVar(&f.options.AllowBlocking, "allow-blocking", false, "let a query that could follow its stream block, where that is cheaper")
	fs.IntVar(&f.options.MaxWorkers, "max-workers", space.DefaultMaxWorkers, "the most workers that a latency bound may buy for one operator")
	fs.IntVar(&f.options.MaxJoinPairs, "max-join-pairs", space.DefaultMaxJoinPairs, "the most pairs of connected parts in one join; past it, the order is greedy")
	return f
}

// planning is a memo, and what is needed to select from it.
type planning struct {
	*batchFlags
	start     time.Time
	opts      coplan.Options
	batch     *batch.Batch
	space     *space.Space
	priceList string
}

// build reads the inputs, none of which may be among the outputs, and makes the memo.
func (f *batchFlags) build(ctx context.Context, env cli.Env, args []string, outputs ...string) (*planning, error) {
	p := &planning{batchFlags: f}
	var err error
	switch p.opts, err = f.search.Options(); {
	case err != nil:
		return nil, err
	case len(args) == 0:
		return nil, cli.Usagef("name at least one file or folder of queries")
	case len(f.schemas) == 0 && f.database.url == "":
		return nil, cli.Usagef("--schema is required, or else --postgres; pg_dump --schema-only writes such a file")
	case f.options.MaxWorkers < 1 || f.options.MaxWorkers > maxWorkers || f.options.MaxJoinPairs < 0 || f.options.MaxJoinPairs > maxJoinPairs:
		return nil, cli.Usagef("--max-workers must be from 1 to %d, and --max-join-pairs from 0 to %d", maxWorkers, maxJoinPairs)
	}
	costs := prices.Default()
	if err := costs.SetPrices(f.prices); err != nil {
		return nil, cli.BadInput(err)
	}
	p.priceList, f.options.Prices, f.options.NoSharing = costs.PriceList, costs.Prices, !f.sharing
	if err := f.read(env, args, outputs); err != nil {
		return nil, cli.BadInput(err)
	}
	load := func() (err error) {
		p.batch, err = batch.Load(ctx, f.input)
		return cli.BadInput(err)
	}
	if f.database.url == "" || len(f.schemas) > 0 && len(f.stats) > 0 {
		err = load()
	} else {
		err = f.database.use(ctx, func(ctx context.Context, conn *pgx.Conn) error {
			if err := f.readDatabase(ctx, conn); err != nil {
				return err
			}
			return load() // It fetches the views that the queries read.
		})
	}
	p.start = time.Now() // Loading the parser would use up a short deadline.
	if err == nil {
		p.space, err = space.Build(ctx, p.batch.Queries, f.options)
		err = cli.BadInput(err)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, err
	}
	p.space.Memo.Label = human.Count(len(p.batch.Queries), "SQL query", "SQL queries")
	return p, nil
}

func (f *batchFlags) read(env cli.Env, args, outputs []string) (err error) {
	if f.input.Schemas, err = batch.ReadFiles(f.schemas, env.Stdin, nil); err != nil {
		return err
	}
	if f.input.Stats, err = batch.ReadFiles(f.stats, env.Stdin, nil); err != nil {
		return err
	}
	if f.input.Queries, err = batch.ReadFiles(args, env.Stdin, f.schemas); err != nil {
		return err
	}
	return checkOutputs(slices.Concat(f.input.Queries, f.input.Schemas, f.input.Stats, []batch.File{{Name: f.prices}}), outputs...)
}

// readDatabase reads the schema and the statistics, where no file gives them.
func (f *batchFlags) readDatabase(ctx context.Context, conn *pgx.Conn) (err error) {
	if len(f.schemas) == 0 {
		f.input.Catalog, err = pgread.Schema(ctx, conn)
	} else {
		f.input.Catalog, err = batch.ReadSchema(f.input.Schemas)
		err = cli.BadInput(err)
	}
	if err != nil || len(f.stats) > 0 {
		return err
	}
	// What is missing is listed as assumed, if a query needs it.
	f.input.Measured, _, err = pgread.Stats(ctx, conn, f.input.Catalog, true)
	return err
}

func checkOutputs(inputs []batch.File, outputs ...string) error {
	return cli.CheckOutputs(append(lists.Map(inputs, func(in batch.File) string { return in.Name }), "-"), outputs...)
}

// selectPlan goes on past the default gap while that is quick, since beside one
// dear query, the gap can hold all that the others would save.
func (p *planning) selectPlan(ctx context.Context, env cli.Env) (*coplan.Selection, error) {
	first, err := p.search.Select(ctx, env, p.start, p.space.Memo, p.opts)
	if err != nil || p.opts.Gap != defaultGap || p.opts.Work > 0 ||
		first.Status != coplan.Optimal || first.Gap() <= lp.DefaultGap || first.Search.Work > quickWork {
		return first, err
	}
	further := p.opts
	further.Gap, further.Work = lp.DefaultGap, quickWork
	if best, err := p.search.Select(ctx, env, p.start, p.space.Memo, further); err == nil && best.Status == coplan.Optimal {
		return best, nil
	}
	return first, nil
}

func (p *planning) solve(ctx context.Context, env cli.Env) (*report.Report, error) {
	selected, err := p.selectPlan(ctx, env)
	if err != nil {
		return nil, err
	}
	r, err := report.New(p.space, selected)
	r.PriceList = p.priceList
	r.Assumptions, r.Notes = slices.Concat(p.batch.Assumptions, r.Assumptions), slices.Concat(p.batch.Notes, r.Notes)
	return r, err
}
