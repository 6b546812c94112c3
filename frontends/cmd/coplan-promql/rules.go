package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/promql/recording"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/internal/atomicfile"
)

// rewriteFlags are those that rules and verify have in common.
type rewriteFlags struct {
	input   inputFlags
	search  *cli.Search
	options recording.Options
	limits  cli.Limits
}

func (f *rewriteFlags) register(fs *flag.FlagSet) {
	f.search = cli.SearchFlags(fs, 1e-6, time.Minute)
	fs.Lookup("json").Usage = "print the report as JSON, and nothing else"
	f.input.register(fs)
	f.input.registerCosts(fs)
	fs.BoolVar(&f.options.MergeGroups, "merge-groups", false,
		"merge groups with one interval that would share a result; moved rules run at another phase")
	fs.Func("max-staleness", "let groups with one interval, at most this `duration`, read each other's results, which are up to one interval old",
		positiveDuration(&f.options.Staleness))
	fs.BoolVar(&f.options.Dashboards, "dashboards", false,
		"rewrite dashboards to read recorded series, which are up to one interval old and have no past")
	fs.Func("fixed-window", "with --dashboards, let this `duration`, such as 5m, replace $__rate_interval and $__interval",
		positiveDuration(&f.options.FixedWindow))
	fs.Func("data-source", "with --dashboards, the `uid` or $variable of a data source that has the rules; may be repeated",
		repeated(&f.options.DataSources))
	fs.StringVar(&f.options.EnforcedLabel, "enforced-namespace-label", "",
		"the `label` that prometheus-operator enforces on rules")
	fs.Var(&f.limits, "limit", "the most series that new rules may write, as `series=N`")
	fs.Func("long-windows", "compute windows of at least this `duration`, such as 1d, from recorded panes; approximate, and needs a warm-up",
		positiveDuration(&f.options.LongWindows))
}

func (f *rewriteFlags) rewrite(ctx context.Context, w *workload.Workload) (res *recording.Result, err error) {
	opts := f.options
	opts.Costs, opts.EvaluationInterval = f.input.costs, f.input.EvaluationInterval
	if !opts.Dashboards && (opts.FixedWindow > 0 || len(opts.DataSources) > 0) {
		return nil, cli.Usagef("--fixed-window and --data-source need --dashboards")
	}
	if opts.EnforcedLabel != "" && !model.LegacyValidation.IsValidLabelName(opts.EnforcedLabel) {
		return nil, cli.Usagef("--enforced-namespace-label: %q is not the name of a label", opts.EnforcedLabel)
	}
	for name, amount := range f.limits {
		if name != recording.Series {
			return nil, cli.Usagef("--limit: rules can limit only series, not %q", name)
		}
		opts.MaxSeries = &amount
	}
	if opts.Select, err = f.search.Options(); err != nil {
		return nil, err
	}
	if f.search.Deadline > 0 {
		opts.Deadline = time.Now().Add(f.search.Deadline)
	}
	res, err = recording.Rewrite(ctx, w, opts)
	switch {
	case errors.As(err, new(recording.InputError)):
		return nil, cli.BadInput(err)
	case err == nil && len(res.Original)+len(res.Dashboards) == 0:
		return nil, cli.Usagef("there is no rule file to rewrite\n%s", strings.Join(res.Notes, "\n"))
	}
	return res, err
}

type rulesFlags struct {
	rewriteFlags
	dir       string
	overwrite bool
	// check is the share that may be left unsaved, if checking.
	check *float64
}

func rulesCommand(fs *flag.FlagSet) cli.Action {
	f := &rulesFlags{}
	f.register(fs)
	fs.StringVar(&f.dir, "o", "", "write the files to this `folder`")
	fs.BoolVar(&f.overwrite, "overwrite", false, "let the output replace the input files")
	fs.Func("check", "exit with 1 if more than this `share` of the cost, such as 10%, could be saved", f.setCheck)
	return f.run
}

func (f *rulesFlags) setCheck(text string) error {
	number, inPercent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(number, 64)
	if inPercent {
		share /= 100
	}
	f.check = &share
	if err != nil || !(share >= 0 && share < 1) {
		return errors.New("want a share below 100%, such as 10% or 0.1")
	}
	return nil
}

func (f *rulesFlags) run(ctx context.Context, env cli.Env, args []string) error {
	if f.dir == "" && f.check == nil {
		return cli.Usagef("give -o DIR to write the files, or --check SHARE to see what could be saved")
	}
	if f.dir != "" {
		if err := cli.CheckFolder(f.dir); err != nil {
			return err
		}
	}
	w, err := f.input.load(ctx, args)
	if err != nil {
		return err
	}
	res, err := f.rewrite(ctx, w)
	if err != nil {
		return err
	}
	choices, err := res.Compare(ctx)
	if err != nil {
		return err
	}
	var written []string
	if f.dir != "" {
		if written, err = f.write(res, w); err != nil {
			return err
		}
	}
	summary := res.Summarize(f.dir, written)
	summary.Options = choices
	err = show(env, f.search, summary)
	if err == nil && f.check != nil && summary.Saving > *f.check {
		return fmt.Errorf("%.1f%% of the cost could be saved, which is more than %.4g%%", 100*summary.Saving, 100**f.check)
	}
	return err
}

// write checks every place before it writes any file.
func (f *rulesFlags) write(res *recording.Result, w *workload.Workload) (written []string, err error) {
	outputs := res.Outputs()
	for i, out := range outputs {
		path := filepath.Join(f.dir, out.Path)
		if slices.Contains(written, path) {
			return nil, cli.Usagef("two inputs would both be written to %s", path)
		}
		if !f.overwrite && slices.ContainsFunc(w.Files, func(in workload.File) bool { return cli.SameFile(in.Path, path) }) {
			return nil, cli.Usagef("%s is an input; choose another folder, or pass --overwrite", path)
		}
		if outputs[i].Text, err = out.Over(path); err != nil {
			return nil, cli.BadInput(err)
		}
		written = append(written, path)
	}
	for i, path := range written {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
		write := func(w io.Writer) error { _, err := w.Write(outputs[i].Text); return err }
		if err := atomicfile.WriteWithin(path, permissions(outputs[i].Sources), write); err != nil {
			return nil, err
		}
	}
	return written, nil
}

// permissions are those that all these inputs have. What came through a pipe is kept private.
func permissions(paths []string) os.FileMode {
	common := os.ModePerm
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			common &= info.Mode()
		} else {
			common &= 0o600
		}
	}
	return common
}
