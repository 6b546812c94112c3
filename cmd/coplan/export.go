package main

import (
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
)

var modelWriters = map[string]func(io.Writer, *lp.Problem) error{".mps": mpsfile.Write, ".lp": mpsfile.WriteLP}

func exportCommand(fs *flag.FlagSet) cli.Action {
	output := fs.String("o", "", "the `file` to write: .mps or .lp, with or without .gz")
	formulation := fs.String("formulation", string(coplan.Flow), "flow, or plain for the unstrengthened baseline")
	keep := fs.Bool("keep-dominated", false, "keep every legal plan, and write x[c] for every candidate, so that you can add rows")
	input := newMemoFlags(fs)
	export := func(ctx context.Context, env cli.Env, args []string) error {
		name, zipped := strings.CutSuffix(strings.ToLower(*output), ".gz")
		write := modelWriters[filepath.Ext(name)]
		if write == nil {
			return cli.Usagef("-o must name a file that ends in .mps or .lp, not %q", *output)
		}
		if err := cli.CheckOutputs(append([]string{input.from}, args...), *output); err != nil {
			return err
		}
		opts := coplan.Options{Formulation: coplan.Formulation(*formulation), KeepDominated: *keep}
		m, err := input.read(ctx, env, args, &opts)
		if err != nil {
			return err
		}
		model, err := coplan.Export(ctx, m, opts)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		p := model.Problem()
		err = atomicfile.Write(*output, func(w io.Writer) error {
			if w = (stoppable{ctx, w}); !zipped {
				return write(w, p)
			}
			z := gzip.NewWriter(w)
			return errors.Join(write(z, p), z.Close())
		})
		if err != nil {
			return err
		}
		minimized := "cost per second"
		if m.CostModel == 3 {
			minimized = "objective"
		}
		fmt.Fprintf(env.Stderr, "%s: %d variables, %d rows; its optimum divided by %g is the %s\n",
			*output, p.NumVars(), p.NumRows(), p.Scale, minimized)
		if p.Offset == 0 && !slices.ContainsFunc(p.Cost, func(cost float64) bool { return cost != 0 }) {
			fmt.Fprintln(env.Stderr, "warning: the objective is 0, so every plan is optimal; see prices")
		}
		return nil
	}
	return func(ctx context.Context, env cli.Env, args []string) error {
		return interrupted(*output+" was not written").or(ctx, export(ctx, env, args))
	}
}
