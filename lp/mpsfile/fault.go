package mpsfile

import (
	"fmt"
	"strconv"
)

// ParseError is a fault in a file.
type ParseError struct {
	Line  int
	Cause string
}

func (e *ParseError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// place is the line that a parser has reached.
type place struct{ line int }

// fail ends the parse, as in package text/template: it unwinds to a deferred catch.
func (p place) fail(format string, args ...any) {
	panic(&ParseError{max(p.line, 1), fmt.Sprintf(format, args...)})
}

// must returns a number that was parsed, or fails.
func (p place) must(x float64, err error) float64 {
	if err != nil {
		p.fail("%v", err)
	}
	return x
}

// catch makes a parser's failure its error. Any other panic goes on.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *ParseError:
		*err = cause
	default:
		panic(cause)
	}
}

// quote keeps a message short whatever the file holds.
func quote(s string) string {
	if len(s) > 120 {
		s = s[:120] + "…"
	}
	return strconv.Quote(s)
}
