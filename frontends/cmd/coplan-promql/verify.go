package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/coplan/coplan/frontends/internal/recording"
	"github.com/coplan/coplan/frontends/internal/verify"
	"github.com/coplan/coplan/frontends/internal/workload"
	"github.com/coplan/coplan/internal/cli"
)

type verifyFlags struct {
	rewriteFlags
	data verify.Options
	tsdb string
}

func verifyCommand(fs *flag.FlagSet) cli.Action {
	f := &verifyFlags{}
	f.register(fs)
	fs.StringVar(&f.tsdb, "tsdb", "", "use the newest data in this Prometheus data `folder`, read-only, in place of generated data")
	fs.Func("history", "the most data before the first evaluation, as a `duration` (default 3d)", workload.PositiveDuration(&f.data.History))
	fs.IntVar(&f.data.Evaluations, "evaluations", verify.DefaultEvaluations, "how many intervals to compare")
	return f.run
}

func (f *verifyFlags) run(ctx context.Context, env cli.Env, args []string) (err error) {
	if f.data.Evaluations < 1 || f.data.Evaluations > verify.MaxEvaluations {
		return cli.Usagef("--evaluations must be from 1 to %d", verify.MaxEvaluations)
	}
	w, costs, err := loadWorkload(ctx, &f.input, args)
	if err != nil {
		return err
	}
	f.data.ScrapeInterval, f.data.Variables = f.input.ScrapeInterval, f.input.Variables
	if f.tsdb != "" {
		if f.data.TSDB, err = verify.OpenTSDB(f.tsdb); err != nil {
			return cli.BadInput(err)
		}
		defer func() { err = errors.Join(err, f.data.TSDB.Close()) }()
	}
	var res *recording.Result
	if res, err = f.rewrite(ctx, w, costs); err != nil {
		return err
	}
	report, err := verify.Rules(ctx, res, f.data)
	if errors.Is(err, verify.ErrNoData) {
		return cli.BadInput(err)
	} else if err != nil {
		return err
	}
	if f.search.JSON {
		err = writeJSON(env.Stdout, report)
	} else {
		report.Write(env.Stdout)
	}
	if wrong := report.Count(verify.Wrong); err == nil && wrong > 0 {
		return fmt.Errorf("%d of %d answers are wrong", wrong, len(report.Checks))
	}
	return err
}

func writeJSON[T *verify.Report | *recording.Summary](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(value)
}
