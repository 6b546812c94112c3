package main

import (
	"cmp"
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

// planning is the flags of a command that plans, and the memo that build makes of them.
type planning struct {
	search         *cli.Search
	database       *databaseFlags
	schemas, stats []string
	prices         string
	sharing        bool
	input          batch.Input
	options        space.Options

	start     time.Time
	opts      coplan.Options
	space     *space.Space
	priceList string
}

func appendTo(list *[]string) func(string) error {
	return func(value string) error { *list = append(*list, value); return nil }
}

func parseInto[T any](place *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) { *place, err = parse(text); return err }
}

func newPlanning(fs *flag.FlagSet) *planning {
	p := &planning{search: cli.SearchFlags(fs, defaultGap, 30*time.Second)}
	p.database = newDatabaseFlags(fs, "a database that gives what --schema and --stats do not")
	fs.Func("schema", "a `file` of CREATE statements, such as pg_dump --schema-only writes; may be repeated", appendTo(&p.schemas))
	fs.Func("stats", "a statistics `file`, as coplan-sql stats writes; may be repeated", appendTo(&p.stats))
	fs.StringVar(&p.prices, "prices", prices.DefaultName, "a price list's `name`, or a file of prices")
	fs.Func("every", "the `interval` of queries that give no schedule (default 1h)", parseInto(&p.input.Every, batch.ParseDuration))
	fs.Func("latency", "the latency `bound` of queries that give none", parseInto(&p.input.MaxLatency, batch.ParseDuration))
	fs.BoolVar(&p.input.JoinAsWritten, "join-as-written", false, "pin every join in the order of its FROM clause")
	fs.BoolVar(&p.input.JoinAsPlanned, "join-as-planned", false, "hold PostgreSQL to the plan's join order, in every query")
	fs.Var((*cli.Limits)(&p.options.Limits), "limit", "the most that the plan may use, as `NAME=AMOUNT`: spools=3, spool_bytes=2GiB, "+
		"memory_bytes=8GiB or cores=4; may be repeated")
	fs.BoolVar(&p.sharing, "sharing", true, "offer spools and roll-ups")
	fs.BoolVar(&p.options.AllowBlocking, "allow-blocking", false, "let a query that could follow its stream block, where that is cheaper")
	fs.IntVar(&p.options.MaxWorkers, "max-workers", space.DefaultMaxWorkers, "the most workers that a latency bound may buy for one operator")
	fs.IntVar(&p.options.MaxJoinPairs, "max-join-pairs", space.DefaultMaxJoinPairs, "the most pairs of connected parts in one join; past it, the order is greedy")
	return p
}

// build reads the inputs, none of which may be among the outputs, and makes the memo.
func (p *planning) build(ctx context.Context, env cli.Env, args []string, outputs ...string) (err error) {
	switch p.opts, err = p.search.Options(); {
	case err != nil:
		return err
	case len(args) == 0:
		return cli.Usagef("name at least one file or folder of queries")
	case len(p.schemas) == 0 && p.database.url == "":
		return cli.Usagef("--schema is required, or else --postgres; pg_dump --schema-only writes such a file")
	case p.options.MaxWorkers < 1 || p.options.MaxWorkers > maxWorkers || p.options.MaxJoinPairs < 0 || p.options.MaxJoinPairs > maxJoinPairs:
		return cli.Usagef("--max-workers must be from 1 to %d, and --max-join-pairs from 0 to %d", maxWorkers, maxJoinPairs)
	}
	costs := prices.Default()
	if err := costs.SetPrices(p.prices); err != nil {
		return cli.BadInput(err)
	}
	p.priceList, p.options.Prices, p.options.NoSharing = costs.PriceList, costs.Prices, !p.sharing
	if err := p.read(env, args, outputs); err != nil {
		return cli.BadInput(err)
	}
	b, err := p.load(ctx)
	p.start = time.Now() // Loading the parser would use up a short deadline.
	if err == nil {
		p.space, err = space.Build(ctx, b.Queries, p.options)
		err = cli.BadInput(err)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	p.space.Memo.Label = human.Count(len(b.Queries), "SQL query", "SQL queries")
	p.space.Assumptions, p.space.Notes = slices.Concat(b.Assumptions, p.space.Assumptions), slices.Concat(b.Notes, p.space.Notes)
	return nil
}

// load binds the queries, with the database at hand unless files give all that it would.
func (p *planning) load(ctx context.Context) (b *batch.Batch, err error) {
	if p.database.url == "" || len(p.schemas) > 0 && len(p.stats) > 0 {
		b, err = batch.Load(ctx, p.input)
		return b, cli.BadInput(err)
	}
	err = p.database.use(ctx, func(timed context.Context, conn *pgx.Conn) error {
		if err := p.readDatabase(timed, conn); err != nil {
			return err
		}
		b, err = batch.Load(ctx, p.input) // It fetches the views that the queries read.
		return cli.BadInput(err)
	})
	return b, err
}

func (p *planning) read(env cli.Env, args, outputs []string) (err error) {
	if p.input.Schemas, err = batch.ReadFiles(p.schemas, env.Stdin, nil); err != nil {
		return err
	}
	if p.input.Stats, err = batch.ReadFiles(p.stats, env.Stdin, nil); err != nil {
		return err
	}
	if p.input.Queries, err = batch.ReadFiles(args, env.Stdin, p.schemas); err != nil {
		return err
	}
	return checkOutputs(slices.Concat(p.input.Queries, p.input.Schemas, p.input.Stats, []batch.File{{Name: p.prices}}), outputs...)
}

// readDatabase reads the schema and the statistics, where no file gives them.
func (p *planning) readDatabase(ctx context.Context, conn *pgx.Conn) (err error) {
	if len(p.schemas) == 0 {
		p.input.Catalog, err = pgread.Schema(ctx, conn)
	} else {
		p.input.Catalog, err = batch.ReadSchema(p.input.Schemas)
		err = cli.BadInput(err)
	}
	if err != nil || len(p.stats) > 0 {
		return err
	}
	// What is missing is listed as assumed, if a query needs it.
	p.input.Measured, _, err = pgread.Stats(ctx, conn, p.input.Catalog, true)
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
	r := report.New(p.space, selected)
	r.PriceList = p.priceList
	return r, nil
}
