package main

import (
	"context"
	"io"

	"github.com/coplan/coplan"
)

// interrupted says what Ctrl-C has left undone. Its exit code is that of a search stopped before any plan.
type interrupted string

func (e interrupted) Error() string { return "interrupted: " + string(e) }

func (interrupted) Unwrap() error { return coplan.ErrNoPlan }

// or is e if Ctrl-C has caused err, and else err.
func (e interrupted) or(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return e
	}
	return err
}

// stoppable is a writer that fails once its context has ended.
type stoppable struct {
	ctx context.Context
	w   io.Writer
}

func (s stoppable) Write(data []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.w.Write(data)
}
