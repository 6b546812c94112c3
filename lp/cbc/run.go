package cbc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/work"
	"github.com/coplan/coplan/lp/mpsfile"
)

// The files of one run.
const (
	modelFile  = "model.mps"
	startFile  = "start.txt"
	statusFile = "solution.txt"
	valuesFile = "solution.bin" // the text file has only eight digits
)

// How long CBC has to stop before it is killed. It knows a deadline beforehand.
const (
	deadlineGrace = 500 * time.Millisecond
	cancelGrace   = 2 * time.Second
)

// run is one child process.
type run struct {
	dir        string
	p          *lp.Problem
	opts       lp.Options
	preprocess bool
	log        solveLog
	// cut says that time ran out, or the context ended, before CBC exited.
	cut bool
}

func solve(ctx context.Context, program string, p *lp.Problem, opts lp.Options, preprocess bool) (res *lp.Result, err error) {
	dir, err := os.MkdirTemp("", "coplan-cbc-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	r := &run{dir: dir, p: p, opts: opts, preprocess: preprocess, log: newLog(opts)}
	if err := r.writeInput(); err != nil {
		return nil, err
	}
	err = r.execute(ctx, program)
	if err == nil {
		res, err = r.result(ctx)
	}
	switch {
	case err != nil && r.cut:
		res = &lp.Result{Status: lp.StopStatus(ctx), Bound: r.log.bound}
	case err != nil:
		return nil, fmt.Errorf("%w; its last output was %q", err, r.log.tail)
	}
	rates := work.Rates{Start: 16e6, Entry: 750, Step: 13e3, StepEntry: 0.4}
	if p.IsMIP() {
		rates = work.Rates{Start: 16e6, Entry: 50e3, Step: 40e3, StepEntry: 48}
	}
	res.Work = rates.Seconds(p.NumVars()+p.NumRows()+len(p.Value), int64(r.log.iterations+r.log.nodes))
	return res, nil
}

func (r *run) writeInput() error {
	p := *r.p
	p.VarNames, p.RowNames = make([]string, p.NumVars()), make([]string, p.NumRows())
	if err := r.create(modelFile, func(w io.Writer) error { return mpsfile.Write(w, &p) }); err != nil || !r.warm() {
		return err
	}
	return r.create(startFile, func(w io.Writer) error {
		for j, name := range mpsfile.VarNames(&p) {
			fmt.Fprintln(w, j, name, r.opts.Start[j])
		}
		return nil
	})
}

func (r *run) warm() bool { return r.opts.Start != nil && r.p.IsMIP() }

func (r *run) create(name string, write func(io.Writer) error) error {
	f, err := os.Create(filepath.Join(r.dir, name))
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	return errors.Join(write(w), w.Flush(), f.Close())
}

// arguments also returns when CBC will stop by itself: a little before the
// deadline, since it then still has to write its answer.
func (r *run) arguments(ctx context.Context) (args []string, stop time.Time) {
	number := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
	// CBC's gap is relative to the larger of objective and bound; ours, to the objective.
	args = []string{modelFile, "-ratioGap", number(r.opts.Gap / (1 + r.opts.Gap))}
	args = append(args, "-allowableGap", number(r.opts.AbsGap), "-increment", "0")
	args = append(args, "-integerTolerance", "1e-9") // the default lets a big-M of 1e8 leak
	if !r.preprocess {
		args = append(args, "-preprocess", "off")
	}
	if r.opts.NoPresolve {
		args = append(args, "-presolve", "off")
	}
	if r.opts.NodeLimit > 0 {
		args = append(args, "-maxNodes", strconv.Itoa(r.opts.NodeLimit))
	}
	if r.opts.Seed > 0 {
		args = append(args, "-randomSeed", strconv.Itoa(r.opts.Seed), "-randomCbcSeed", strconv.Itoa(r.opts.Seed))
	}
	if deadline, ok := ctx.Deadline(); ok {
		stop = deadline.Add(-min(time.Until(deadline)/20, time.Second))
		args = append(args, "-timeMode", "elapsed", "-seconds", number(min(max(time.Until(stop).Seconds(), 1e-3), 1e9)))
	}
	if r.opts.Threads > 1 {
		args = append(args, "-threads", strconv.Itoa(min(r.opts.Threads, 99)))
	}
	if r.warm() {
		args = append(args, "-mipstart", startFile)
	}
	args = append(args, paramArguments(r.opts.Params)...)
	return append(args, "-solve", "-solution", statusFile, "-saveSolution", valuesFile, "-quit"), stop
}

func (r *run) execute(ctx context.Context, program string) error {
	// The child's death signal is tied to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	args, stop := r.arguments(ctx)
	if r.opts.Logger != nil {
		r.opts.Logger.Debug("running cbc", "program", program, "arguments", args)
	}
	killCtx, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	cmd := exec.CommandContext(killCtx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, &r.log, &r.log
	cmd.SysProcAttr, cmd.WaitDelay = childAttributes(), deadlineGrace
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		grace := deadlineGrace
		if lp.StopStatus(ctx) == lp.Interrupted {
			grace = cancelGrace
		}
		if cmd.Process.Signal(os.Interrupt) != nil { // Windows has no such signal
			grace = 0
		}
		time.AfterFunc(grace, kill)
	})()
	err := cmd.Wait()
	r.cut = ctx.Err() != nil || !stop.IsZero() && time.Now().After(stop)
	return err
}
