// Package isolate runs a back end in child processes, so that a crash in a
// native library is an error from [lp.Solve] and not the end of the program.
//
//	func main() {
//		solver := isolate.Main(highs.New())[0]
//		…
//	}
//
// A child is the program itself, started again. Each runs one solve at a time
// and is kept for the next, unless its context ended: so no solver works on
// behind the program's back. Children end with the program.
//
// [lp.Options.Logger] does not reach a child; all other options do.
package isolate

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"github.com/coplan/coplan/lp"
)

// childEnv is set in the environment of a child.
const childEnv = "COPLAN_SOLVER_CHILD"

// Main returns the given back ends, each made to solve in child processes. Call
// it once, first thing in main or TestMain. In a child it serves solves and
// never returns, so whatever comes before it happens in every child too.
func Main(solvers ...lp.Solver) []lp.Solver {
	if os.Getenv(childEnv) != "" {
		serve(solvers)
	}
	idle := make(chan *child, 2*runtime.GOMAXPROCS(0))
	isolated := make([]lp.Solver, len(solvers))
	for i, inner := range solvers {
		isolated[i] = &solver{inner: inner, number: i, idle: idle}
	}
	return isolated
}

type solver struct {
	inner  lp.Solver
	number int // among the arguments of Main
	// idle holds the children that wait for work.
	idle chan *child
}

func (s *solver) Name() string { return s.inner.Name() }

func (s *solver) Features() lp.Features { return lp.FeaturesOf(s.inner) }

func (s *solver) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	once := &instance{solver: s}
	defer once.Close()
	return once.Solve(ctx, p, opts)
}

func (s *solver) Open() lp.Instance { return &instance{solver: s, keep: true} }

// instance has a child to itself from its first solve until it is closed.
type instance struct {
	solver *solver
	child  *child
	// keep asks the child for a session.
	keep bool
}

func (in *instance) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (res *lp.Result, err error) {
	if in.child == nil {
		select {
		case in.child = <-in.solver.idle:
		default:
			if in.child, err = startChild(); err != nil {
				return nil, fmt.Errorf("cannot start a process for the solver: %w", err)
			}
		}
	}
	job := newJob(ctx, p, opts, in.solver.Features().Names)
	job.Solver = in.solver.number
	job.Keep = in.keep
	res, err = in.child.solve(ctx, job, opts)
	if in.child.ended {
		in.child = nil
	}
	return res, err
}

func (in *instance) Close() {
	c := in.child
	if c == nil {
		return
	}
	in.child = nil
	if !in.keep || c.requests.Encode(request{Forget: true}) == nil {
		select {
		case in.solver.idle <- c:
			return
		default:
		}
	}
	c.end()
}
