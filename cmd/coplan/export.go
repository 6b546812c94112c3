package main

import (
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/internal/cli"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
)

var modelWriters = map[string]func(io.Writer, *lp.Problem) error{".mps": mpsfile.Write, ".lp": mpsfile.WriteLP}

func exportCommand(fs *flag.FlagSet) cli.Action {
	output := fs.String("o", "", "the `file` to write: .mps or .lp, with or without .gz")
	formulation := fs.String("formulation", string(coplan.Flow), "flow, or plain for the unstrengthened baseline")
	keep := fs.Bool("keep-dominated", false, "keep every legal plan, and write x[c] for every candidate, so that you can add rows")
	goal := cli.GoalFlags(fs)
	return func(ctx context.Context, env cli.Env, args []string) error {
		name, zipped := strings.CutSuffix(strings.ToLower(*output), ".gz")
		write := modelWriters[filepath.Ext(name)]
		if write == nil {
			return cli.Usagef("-o must name a file that ends in .mps or .lp, not %q", *output)
		}
		if err := cli.CheckOutputs(args, *output); err != nil {
			return err
		}
		m, err := readMemo(ctx, env, args, goal)
		if err != nil {
			return err
		}
		model, err := coplan.Export(ctx, m, coplan.Options{Formulation: coplan.Formulation(*formulation), KeepDominated: *keep})
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		p := model.Problem()
		err = atomicfile.Write(*output, func(w io.Writer) error {
			if !zipped {
				return write(w, p)
			}
			z := gzip.NewWriter(w)
			return errors.Join(write(z, p), z.Close())
		})
		if err == nil {
			fmt.Fprintf(env.Stderr, "%s: %d variables, %d rows; its optimum divided by %g is the cost per second\n",
				*output, p.NumVars(), p.NumRows(), p.Scale)
		}
		return err
	}
}
