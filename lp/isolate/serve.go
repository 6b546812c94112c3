package isolate

import (
	"context"
	"encoding/gob"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/coplan/coplan/lp"
)

// repliesOnStdout is set where a child cannot inherit a further file. Elsewhere
// replies have their own, which nothing that a library prints can garble.
const repliesOnStdout = runtime.GOOS == "windows"

// server is the inside of a child.
type server struct {
	solvers []lp.Solver
	session *lp.Session
	replies *gob.Encoder
	// resume takes the answer to a checkpoint of the last job.
	resume chan bool
}

// serve answers requests until the parent closes standard input, or dies.
func serve(solvers []lp.Solver) {
	// These reach the whole process group, and it is for the parent to say what they mean.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	out := os.Stdout
	if !repliesOnStdout {
		out = os.NewFile(3, "replies")
	}
	s := &server{solvers: solvers, replies: gob.NewEncoder(out)}
	requests := gob.NewDecoder(os.Stdin)
	cancel := func() {}
	for {
		var r request
		if requests.Decode(&r) != nil {
			os.Exit(0)
		}
		if r.Resume || r.Stop {
			s.resume <- r.Resume
			continue
		}
		cancel() // the last job is over, or this request is to end it
		switch {
		case r.Job != nil:
			cancel = s.start(r.Job)
		case r.Forget && s.session != nil:
			s.session.Close()
			s.session = nil
		}
	}
}

// start runs a job in the background, and returns how to cancel it.
func (s *server) start(j *job) context.CancelFunc {
	solver := s.solvers[j.Solver]
	if j.Keep {
		if s.session == nil {
			s.session = lp.Open(solver)
		}
		solver = s.session
	}
	opts := j.options()
	if j.WantProgress {
		opts.Progress = func(now lp.Progress) { s.send(reply{Progress: &now}) }
	}
	if j.WantLog {
		opts.Log = logWriter{s}
	}
	ctx, cancel := j.context()
	if j.WantCheckpoint {
		opts.Checkpoint = s.checkpoints(ctx)
	}
	go func() {
		res, err := solver.Solve(ctx, j.problem(), opts)
		if err != nil {
			s.send(reply{Failure: newFailure(err)})
		} else {
			s.send(reply{Result: res})
		}
	}()
	return cancel
}

// checkpoints returns a checkpoint that waits for the parent's, until ctx ends.
func (s *server) checkpoints(ctx context.Context) func(lp.Progress) bool {
	resume := make(chan bool, 1) // room for an answer that comes too late
	s.resume = resume
	return func(now lp.Progress) bool {
		if ctx.Err() != nil {
			return false
		}
		s.send(reply{Checkpoint: &now})
		select {
		case goOn := <-resume:
			return goOn
		case <-ctx.Done():
			return false
		}
	}
}

func (j *job) context() (context.Context, context.CancelFunc) {
	if j.Deadline.IsZero() {
		return context.WithCancel(context.Background())
	}
	return context.WithDeadline(context.Background(), j.Deadline)
}

func (s *server) send(r reply) {
	if s.replies.Encode(r) != nil {
		os.Exit(1)
	}
}

type logWriter struct{ server *server }

func (w logWriter) Write(text []byte) (int, error) {
	if len(text) > 0 {
		w.server.send(reply{Log: text})
	}
	return len(text), nil
}
