package memo

import (
	"errors"
	"fmt"
	"strings"
)

// The limits past which a memo is refused.
const (
	maxFileBytes  = 512 << 20
	maxCandidates = 2_000_000
	maxQueries    = 100_000
	// maxDepth is the longest chain of groups, where all that share a cycle count as one. With
	// maxOnCycles, the number of groups that lie on cycles, it bounds the depth of recursion.
	maxDepth, maxOnCycles = 10_000, 500_000
	// maxNumber keeps a product of four numbers finite.
	maxNumber = 1e75
	// maxMS keeps a sum of times exact in a float64.
	maxMS = 1 << 51
	// minHorizonS keeps what is spread over the horizon finite.
	minHorizonS = 1e-3
)

var (
	// ErrInvalid matches every [InvalidError].
	ErrInvalid = errors.New("invalid memo")
	// ErrUnsupportedCostModel is wrapped by the [InvalidError] for a cost model other than 1, 2 and 3.
	ErrUnsupportedCostModel = errors.New("unsupported cost model")
)

// InvalidError says what is wrong with a memo, and where.
type InvalidError struct {
	// File, Line and Column are set as far as they are known. They count from 1.
	File         string
	Line, Column int
	// Path is the place within the memo, such as "groups[2].candidates[0].keep".
	Path string
	Err  error
}

func (e *InvalidError) Error() string {
	place := e.File
	if e.Line > 0 {
		place = strings.TrimPrefix(fmt.Sprintf("%s:%d:%d", e.File, e.Line, e.Column), ":")
	}
	var text strings.Builder
	for _, part := range []string{place, e.Path} {
		if part != "" {
			text.WriteString(part + ": ")
		}
	}
	return text.String() + fmt.Sprint(e.Err)
}

// Is makes the error match [ErrInvalid].
func (e *InvalidError) Is(target error) bool { return target == ErrInvalid }

func (e *InvalidError) Unwrap() error { return e.Err }

func invalid(path string, err error) *InvalidError { return &InvalidError{Path: path, Err: err} }

// under puts a step in front of the path. Paths are built only on the way out
// of a failure, so valid memos pay nothing for them.
func (e *InvalidError) under(step string) *InvalidError {
	if e != nil {
		if e.Path != "" && e.Path[0] != '[' {
			step += "."
		}
		e.Path = step + e.Path
	}
	return e
}

func item(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i) }

// entry is the step to a key of the user's own, which may hold any character.
func entry(name string) string { return fmt.Sprintf("[%q]", name) }

// of names the thing that the failure is in.
func (e *InvalidError) of(kind, id string) *InvalidError {
	if id != "" {
		e.Err = fmt.Errorf("%s %q: %w", kind, id, e.Err)
	}
	return e
}
