package lp

import (
	"context"
	"errors"
	"sync"
)

// Session is a back end that remembers its last solve. Change the model and
// pass the same Session to [Solve] again, and a linear program starts from the
// last basis. An integer program starts afresh, or from [Options.Start].
//
// That holds on a back end that is an [Opener]; any other rebuilds the model
// each time. A Session runs one solve at a time.
type Session struct {
	solver Solver

	mu       sync.Mutex
	instance Instance // nil for a back end that keeps nothing
	closed   bool
}

// Opener is a [Solver] that can keep a basis from one solve to the next.
type Opener interface {
	Open() Instance
}

// Instance is a back end's memory of one model. Its calls come one at a time.
type Instance interface {
	// Solve is that of a [Solver]. The problem is usually the last one with other
	// bounds and costs, and with rows and variables added at the end, but it may
	// be any. Its arrays can change once the call returns.
	Solve(ctx context.Context, p *Problem, opts Options) (*Result, error)
	Close()
}

// Open starts a session on a back end. Close it to free the solver's memory.
func Open(solver Solver) *Session {
	s := &Session{solver: solver}
	if opener, ok := solver.(Opener); ok {
		s.instance = opener.Open()
	}
	return s
}

// missing reports whether there is no back end, even behind sessions.
func missing(solver Solver) bool {
	if s, ok := solver.(*Session); ok {
		return s == nil || missing(s.solver)
	}
	return solver == nil
}

// Name is that of the back end.
func (s *Session) Name() string {
	if missing(s) {
		return "no solver"
	}
	return s.solver.Name()
}

// Features are those of the back end.
func (s *Session) Features() Features { return FeaturesOf(s.solver) }

// Solve implements [Solver]; call it through [Solve].
func (s *Session) Solve(ctx context.Context, p *Problem, opts Options) (*Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, errors.New("the session is closed")
	case s.solver == nil:
		return nil, errNoSolver
	case s.instance == nil:
		return s.solver.Solve(ctx, p, opts)
	}
	return s.instance.Solve(ctx, p, opts)
}

// Close ends the session. A second call does nothing.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed && s.instance != nil {
		s.instance.Close()
	}
	s.closed = true
}
