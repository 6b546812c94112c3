package program

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/coplan/coplan/lp"
)

// How long a program has to stop before it is killed. It knows a deadline beforehand.
const (
	deadlineGrace = 500 * time.Millisecond
	cancelGrace   = 2 * time.Second
)

// process is the child process of a run, and the reader of its output.
type process struct {
	spec *Spec
	run  *Run
	kill context.CancelFunc

	partial []byte
	tail    []string
	// refusal is the first error of the spec's Line.
	refusal error
}

func (c *process) solve(ctx context.Context, path string) (*lp.Result, error) {
	r, res := c.run, &c.run.Result
	deadline, limited := ctx.Deadline()
	if limited { // a little early, since the program then still has to write its answer
		deadline = deadline.Add(-min(time.Until(deadline)/20, time.Second))
		r.Seconds = min(max(time.Until(deadline).Seconds(), 1e-3), 1e9)
	}
	args, err := c.spec.Args(r)
	if err != nil {
		return nil, err
	}
	err = c.execute(ctx, path, args)
	cut, printedBound := ctx.Err() != nil || limited && time.Now().After(deadline), res.Bound
	if exit := new(exec.ExitError); err == nil {
		err = c.spec.Read(r)
	} else if errors.As(err, &exit) && exit.Exited() && c.spec.Read(r) == nil && res.Status != lp.Unknown {
		err = nil // some programs, such as lp_solve, exit with their status
	}
	switch {
	case c.refusal != nil:
		return nil, c.refusal
	case cut: // it may take an unfinished search for a proof, so its status counts for nothing
		res.Status, res.Bound = lp.StopStatus(ctx), printedBound
	case err != nil:
		return nil, fmt.Errorf("%w; its last output was %q", err, c.tail)
	}
	c.finish(res)
	return res, nil
}

// finish fills in what follows from the rest of the result.
func (c *process) finish(res *lp.Result) {
	p := c.run.Problem
	if len(res.Point) == p.NumVars()+1 { // the column of the constant
		res.Point = res.Point[:p.NumVars()]
	}
	if res.Status != lp.Optimal && p.Check(res.Point) != nil { // without an incumbent, some write the relaxation
		res.Point = nil
	}
	if len(res.Point) == p.NumVars() {
		res.Objective = p.Objective(res.Point)
		if res.Status == lp.Optimal && res.Bound == -lp.Inf || res.Bound > res.Objective {
			res.Bound = res.Objective
		}
	}
}

func (c *process) execute(ctx context.Context, path string, args []string) error {
	// The child's death signal is tied to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if logger := c.run.Options.Logger; logger != nil {
		logger.Debug("running "+c.spec.Name, "program", path, "arguments", args)
	}
	var alive context.Context
	alive, c.kill = context.WithCancel(context.WithoutCancel(ctx))
	defer c.kill()
	cmd := exec.CommandContext(alive, path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.run.dir, c, c
	cmd.SysProcAttr, cmd.WaitDelay = childAttributes(), deadlineGrace
	cmd.Cancel = func() error { return killChild(cmd.Process) }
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
		time.AfterFunc(grace, c.kill)
	})()
	err := cmd.Wait()
	c.line(c.partial)
	return err
}

// Write takes the program's output.
func (c *process) Write(data []byte) (int, error) {
	if log := c.run.Options.Log; log != nil {
		fmt.Fprintf(log, "%s", data)
	}
	c.partial = append(c.partial, data...)
	for {
		line, rest, ok := bytes.Cut(c.partial, []byte("\n"))
		if !ok {
			return len(data), nil
		}
		c.line(line)
		c.partial = rest
	}
}

func (c *process) line(text []byte) {
	line, res := string(bytes.TrimSpace(text)), &c.run.Result
	if line == "" {
		return
	}
	c.tail = append(c.tail[max(len(c.tail)-3, 0):], line)
	objective, bound := res.Objective, res.Bound
	if c.spec.Line != nil {
		if c.refusal = cmp.Or(c.refusal, c.spec.Line(c.run, line)); c.refusal != nil {
			c.kill()
		}
	}
	if report := c.run.Options.Progress; report != nil && (res.Objective != objective || res.Bound != bound) {
		report(lp.Progress{Objective: res.Objective, Bound: min(res.Bound, res.Objective), Work: res.Work})
	}
}
