// Package program makes a back end of any solver's program that reads MPS.
//
// Each solve writes the model into a temporary folder, runs the program there,
// and leaves neither the folder nor a process behind. When the context ends, the
// program is interrupted as by Ctrl-C, and is killed if it does not stop: after
// half a second at a deadline, after two if cancelled.
package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
)

// ModelFile is the model in the program's working folder: a minimization in free
// MPS, with any objective constant as one more column.
const ModelFile = "model.mps"

// Spec says how to run a program and how to read its answer.
type Spec struct {
	// Name is the back end's name, and Command the program's path or its name on PATH.
	Name, Command string
	// Features are those that Args and Read provide.
	Features lp.Features
	// Args returns the program's arguments. It may write further files.
	Args func(r *Run) ([]string, error)
	// Line, if set, reads each line that the program prints. A bound or an objective
	// that it puts in the result is reported as progress. An error ends the run.
	Line func(r *Run, line string) error
	// Read sets the result's status and any point, bound, duals and work, once the
	// program has ended. An optimum without a bound is taken to be exact. An exit
	// code other than 0 is a failure, unless Read sets a status.
	Read func(r *Run) error
}

// Run is one run of a program.
type Run struct {
	// Problem and Options are as [lp.Solver] describes them.
	Problem *lp.Problem
	Options lp.Options
	// Names are those of the variables in the file.
	Names []string
	// Seconds is the time limit to give the program, or 0 for none.
	Seconds float64
	// Result starts with no point and no bound.
	Result lp.Result

	dir string
}

// Path returns the path of a file in the program's working folder.
func (r *Run) Path(file string) string { return filepath.Join(r.dir, file) }

// ReadPoint sets the result's point from the lines of text that begin with a
// variable's name and its value. A variable that has no line is 0.
func (r *Run) ReadPoint(text string) error {
	unset := make(map[string]int, len(r.Names))
	for j, name := range r.Names {
		unset[name] = j
	}
	r.Result.Point = make(lp.Point, len(r.Names))
	for line := range strings.Lines(text) {
		fields := append(strings.Fields(line), "", "")
		if j, ok := unset[fields[0]]; ok {
			x, err := strconv.ParseFloat(fields[1], 64)
			if err != nil {
				return fmt.Errorf("the value of %s: %w", fields[0], err)
			}
			r.Result.Point[j] = x
			delete(unset, fields[0]) // its dual may follow
		}
	}
	return nil
}

// New returns the back end. If the program is missing, a solve gives [lp.ErrUnavailable].
func New(spec Spec) lp.Solver { return &solver{spec} }

type solver struct{ spec Spec }

func (s *solver) Name() string { return s.spec.Name }

func (s *solver) Features() lp.Features { return s.spec.Features }

func (s *solver) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (res *lp.Result, err error) {
	if s.spec.Args == nil || s.spec.Read == nil {
		return nil, errors.New("a program.Spec needs Args and Read")
	}
	path, err := exec.LookPath(s.spec.Command)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", lp.ErrUnavailable, err)
	}
	r := &Run{Problem: p, Options: opts, Result: lp.Result{Objective: lp.Inf, Bound: -lp.Inf}}
	if r.dir, err = os.MkdirTemp("", "coplan-solver-"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.dir)) }()
	if err := r.writeModel(); err != nil {
		return nil, err
	}
	child := &process{spec: &s.spec, run: r}
	return child.solve(ctx, path)
}

// writeModel leaves out the model's own names, on which readers differ.
func (r *Run) writeModel() error {
	p := *r.Problem
	p.VarNames, p.RowNames = make([]string, p.NumVars()), make([]string, p.NumRows())
	r.Names = mpsfile.VarNames(&p)
	f, err := os.Create(r.Path(ModelFile))
	if err != nil {
		return err
	}
	return errors.Join(mpsfile.Write(f, &p), f.Close())
}
