package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/promql/calibrate"
)

func calibrateCommand(fs *flag.FlagSet) cli.Action {
	path := fs.String("o", "", "write the costs to this `file`, for --costs, instead of standard output")
	each := fs.Duration("each", 300*time.Millisecond, "how long to time each of some fifty operations")
	return func(ctx context.Context, env cli.Env, args []string) error {
		if len(args) > 0 {
			return cli.Usagef("calibrate reads no file; -o names the one to write")
		} else if *each <= 0 {
			return cli.Usagef("--each must be positive")
		}
		if err := cli.CheckOutputs(nil, *path); err != nil {
			return err
		}
		costs, err := calibrate.Measure(ctx, *each)
		if err != nil {
			return err
		}
		return save(env, *path, func(w io.Writer) error {
			fmt.Fprintf(w, "# Nanoseconds of CPU, measured by coplan-promql calibrate with %s on %s/%s.\n",
				runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return costs.Write(w)
		})
	}
}
