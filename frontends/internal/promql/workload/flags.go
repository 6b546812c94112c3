package workload

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/coplan/coplan/frontends/internal/prices"
)

// Flags are the command-line flags that say how to read a workload.
type Flags struct {
	Options
	target        *Accuracy
	stats         []string
	costs, prices string
}

// Register adds the flags that every command needs to read queries.
func (f *Flags) Register(fs *flag.FlagSet) {
	fs.Func("evaluation-interval", "`interval` of rule groups that name none (default 1m)",
		PositiveDuration(&f.EvaluationInterval))
	fs.Func("scrape-interval", "`interval` between samples where it is not known (default 15s)",
		PositiveDuration(&f.ScrapeInterval))
	fs.BoolVar(&f.SkipInvalid, "skip-invalid", false, "leave out expressions that do not parse")
	fs.Func("query-log", "Prometheus's query log, a `file`: how often panels run, and what else does; may be repeated",
		func(path string) error {
			f.QueryLogs = append(f.QueryLogs, path)
			return nil
		})
	fs.Func("var", "set a dashboard variable, as `name=value`; may be repeated", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return errors.New("want name=value")
		}
		if f.Variables == nil {
			f.Variables = map[string]string{}
		}
		f.Variables[strings.TrimPrefix(name, "$")] = value
		return nil
	})
}

// RegisterCosts adds the flags for facts, costs and prices.
func (f *Flags) RegisterCosts(fs *flag.FlagSet) {
	fs.Func("stats", "`file` of facts about the data; may be repeated", func(path string) error {
		f.stats = append(f.stats, path)
		return nil
	})
	fs.StringVar(&f.costs, "costs", "", "`file` of per-operation costs")
	fs.StringVar(&f.prices, "prices", "", "price list: a `name` or a file (default "+prices.DefaultName+")")
}

// RegisterTargets adds the flags that loosen what queries ask for.
func (f *Flags) RegisterTargets(fs *flag.FlagSet) {
	f.target = &Accuracy{FailureProbability: DefaultFailureProbability, Kinds: []string{Relative}}
	fs.BoolVar(&f.AssumeAligned, "assume-aligned", false, "take all rule groups and dashboards to run in phase")
	fs.Func("max-error", "error that queries with no target of their own accept, as a `fraction` (default exact)",
		fraction(&f.target.MaxError))
	fs.Func("failure-probability", "`chance` that a result may miss its error bound (default 0.01)",
		fraction(&f.target.FailureProbability))
	fs.Func("error-kind", "`kinds` of error accepted: relative (default), rank, absolute_stream_l1 or any",
		func(list string) (err error) {
			f.ErrorKinds, err = ParseErrorKinds(list)
			return err
		})
}

// PositiveDuration parses a flag in Prometheus's notation into place.
func PositiveDuration(place *time.Duration) func(string) error {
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

// Load reads the workload, facts and costs as the flags say.
func (f *Flags) Load(ctx context.Context, paths []string) (*Workload, Costs, error) {
	costs, err := f.readCosts()
	if err != nil {
		return nil, costs, err
	}
	opts := f.Options
	if f.target != nil {
		opts.Accuracy = new(*f.target)
		if f.ErrorKinds != nil {
			opts.Accuracy.Kinds = f.ErrorKinds
		}
	}
	w, err := Load(ctx, paths, opts)
	if err != nil {
		return nil, costs, err
	}
	for _, path := range f.stats {
		stats, err := ReadStats(path)
		if err != nil {
			return nil, costs, err
		}
		w.Facts.Merge(stats)
	}
	return w, costs, nil
}

// Paths lists every file that was read for the workload.
func (f *Flags) Paths(w *Workload) []string {
	paths := slices.Concat([]string{f.costs, f.prices}, f.stats, f.QueryLogs)
	for _, file := range w.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

func (f *Flags) readCosts() (costs Costs, err error) {
	costs = DefaultCosts()
	if f.costs != "" {
		costs, err = ReadCosts(f.costs)
	}
	if err == nil && f.prices != "" {
		err = costs.SetPrices(f.prices)
	}
	return costs, err
}
