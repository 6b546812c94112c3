package isolate

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/coplan/coplan/lp"
)

// grace is how long a child has to answer an ended context before it is killed.
const grace = time.Second

// child is a process that serves solves, as its parent sees it.
type child struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
	pipe     *os.File // of the replies
	stderr   opening
	ended    bool
}

func startChild() (*child, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close() //nolint:errcheck // never written here
	c := &child{cmd: exec.Command(program), pipe: ours, replies: gob.NewDecoder(ours)}
	c.cmd.Env = append(os.Environ(), childEnv+"=1")
	c.cmd.Stderr = &c.stderr
	c.cmd.WaitDelay = grace
	if repliesOnStdout {
		c.cmd.Stdout = theirs
	} else {
		c.cmd.ExtraFiles = []*os.File{theirs}
	}
	stdin, err := c.cmd.StdinPipe()
	if err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	c.requests = gob.NewEncoder(stdin)
	return c, nil
}

// solve runs a job. The child is ended if it fails to answer, or if ctx ends.
func (c *child) solve(ctx context.Context, j *job, opts lp.Options) (*lp.Result, error) {
	answered := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() { c.interrupt(ctx, answered) })
	last, err := c.exchange(j, opts)
	close(answered)
	interrupted := !disarm()
	// The child may see the deadline first.
	late := last.Result != nil && last.Result.Status == lp.TimeLimit
	if err != nil || interrupted || late {
		c.end()
	}
	switch {
	case err != nil && interrupted:
		return &lp.Result{Status: lp.StopStatus(ctx), Bound: -lp.Inf}, nil
	case err != nil:
		return nil, fmt.Errorf("the solver crashed (%v): %q", c.cmd.ProcessState, c.stderr.firstLine())
	case last.Failure != nil:
		return nil, last.Failure
	}
	return last.Result, nil
}

// exchange sends a job, relays its reports and returns its last reply.
func (c *child) exchange(j *job, opts lp.Options) (reply, error) {
	if err := c.requests.Encode(request{Job: j}); err != nil {
		return reply{}, err
	}
	for {
		var r reply
		switch err := c.replies.Decode(&r); {
		case err != nil:
			return r, err
		case r.Progress != nil:
			opts.Progress(*r.Progress)
		case r.Checkpoint != nil:
			goOn := opts.Checkpoint(*r.Checkpoint)
			_ = c.requests.Encode(request{Resume: goOn, Stop: !goOn}) // a failure shows in the next reply
		case r.Log != nil:
			fmt.Fprintf(opts.Log, "%s", r.Log)
		default:
			return r, nil
		}
	}
}

// interrupt tells the child that ctx has ended, and kills it if it is slow to answer.
func (c *child) interrupt(ctx context.Context, answered <-chan struct{}) {
	defer time.AfterFunc(grace, c.kill).Stop()
	if lp.StopStatus(ctx) == lp.Interrupted { // a deadline it knows by itself
		_ = c.requests.Encode(request{Cancel: true}) // a failure shows in exchange
	}
	<-answered
}

func (c *child) kill() { _ = c.cmd.Process.Kill() } // it may be dead already

// end kills the child and frees what it held.
func (c *child) end() {
	c.kill()
	_ = c.cmd.Wait() // ProcessState has the cause
	_ = c.pipe.Close()
	c.ended = true
}

// opening keeps the start of what is written to it: a crash names its cause first.
type opening struct{ text []byte }

func (o *opening) Write(data []byte) (int, error) {
	const limit = 500
	o.text = append(o.text, data[:min(len(data), limit-len(o.text))]...)
	return len(data), nil
}

func (o *opening) firstLine() []byte {
	line, _, _ := bytes.Cut(bytes.TrimSpace(o.text), []byte("\n"))
	return line
}
