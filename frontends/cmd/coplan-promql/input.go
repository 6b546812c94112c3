package main

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/prices"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// inputFlags say how to read a workload, its facts and its costs.
type inputFlags struct {
	workload.Options
	stats               []string
	costFile, priceList string
	// costs are set by load.
	costs workload.Costs
}

// register adds the flags that every command needs to read queries.
func (f *inputFlags) register(fs *flag.FlagSet) {
	fs.Func("evaluation-interval", "`interval` of rule groups that name none (default 1m)", positiveDuration(&f.EvaluationInterval))
	fs.Func("scrape-interval", "`interval` between samples where it is not known (default 15s)", positiveDuration(&f.ScrapeInterval))
	fs.BoolVar(&f.SkipInvalid, "skip-invalid", false, "leave out expressions that do not parse")
	fs.Func("query-log", "Prometheus's query log, a `file`: how often panels run, and what else does; may be repeated",
		repeated(&f.QueryLogs))
	f.Variables = map[string]string{}
	fs.Func("var", "set a dashboard variable, as `name=value`; may be repeated", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return errors.New("want name=value")
		}
		f.Variables[strings.TrimPrefix(name, "$")] = value
		return nil
	})
}

// registerCosts adds the flags for facts, costs and prices.
func (f *inputFlags) registerCosts(fs *flag.FlagSet) {
	fs.Func("stats", "`file` of facts about the data; may be repeated", repeated(&f.stats))
	fs.StringVar(&f.costFile, "costs", "", "`file` of per-operation costs")
	fs.StringVar(&f.priceList, "prices", "", "price list: a `name` or a file (default "+prices.DefaultName+")")
}

// registerTargets adds the flags that loosen what queries ask for.
func (f *inputFlags) registerTargets(fs *flag.FlagSet) {
	f.Accuracy = &workload.Accuracy{FailureProbability: workload.DefaultFailureProbability, Kinds: []string{workload.Relative}}
	fs.BoolVar(&f.AssumeAligned, "assume-aligned", false, "take all rule groups and dashboards to run in phase")
	fs.Func("max-error", "error that queries with no target of their own accept, as a `fraction` (default exact)",
		fraction(&f.Accuracy.MaxError))
	fs.Func("failure-probability", "`chance` that a result may miss its error bound (default 0.01)",
		fraction(&f.Accuracy.FailureProbability))
	fs.Func("error-kind", "`kinds` of error accepted: relative (default), rank, absolute_stream_l1 or any",
		func(list string) (err error) {
			f.ErrorKinds, err = workload.ParseErrorKinds(list)
			f.Accuracy.Kinds = f.ErrorKinds
			return err
		})
}

// load reads the files that args and the flags name, none of which may be an output.
func (f *inputFlags) load(ctx context.Context, args []string, outputs ...string) (*workload.Workload, error) {
	if len(args)+len(f.QueryLogs) == 0 {
		return nil, cli.Usagef("name at least one rule file, dashboard, workload or folder")
	}
	if err := f.readCosts(); err != nil {
		return nil, cli.BadInput(err)
	}
	w, err := workload.Load(ctx, args, f.Options)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, new(workload.InvalidError)) && !f.SkipInvalid:
		return nil, cli.Usagef("%w\n--skip-invalid goes on without such expressions", err)
	case err != nil:
		return nil, cli.BadInput(err)
	}
	for _, path := range f.stats {
		stats, err := workload.ReadStats(path)
		if err != nil {
			return nil, cli.BadInput(err)
		}
		w.Facts.Merge(stats)
	}
	inputs := slices.Concat([]string{f.costFile, f.priceList}, f.stats, f.QueryLogs)
	for _, file := range w.Files {
		inputs = append(inputs, file.Path)
	}
	return w, cli.CheckOutputs(inputs, outputs...)
}

func (f *inputFlags) readCosts() (err error) {
	f.costs = workload.DefaultCosts()
	if f.costFile != "" {
		f.costs, err = workload.ReadCosts(f.costFile)
	}
	if err == nil && f.priceList != "" {
		err = f.costs.SetPrices(f.priceList)
	}
	return err
}

// positiveDuration parses a flag in Prometheus's notation into place.
func positiveDuration(place *time.Duration) func(string) error {
	return func(text string) error {
		d, err := model.ParseDuration(text)
		if err != nil || d <= 0 {
			return errors.New("want a positive duration such as 30s or 1h")
		}
		*place = time.Duration(d)
		return nil
	}
}

func fraction(place *float64) func(string) error {
	return func(text string) (err error) {
		if *place, err = strconv.ParseFloat(text, 64); err == nil && *place >= 0 && *place < 1 {
			return nil
		}
		return errors.New("want a fraction below 1, such as 0.05")
	}
}

func repeated(place *[]string) func(string) error {
	return func(text string) error {
		*place = append(*place, text)
		return nil
	}
}
