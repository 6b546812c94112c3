package lptest

import "fmt"

// A failure ends a check, as t.Fatal ends a test: it unwinds to try. None may
// start in a back end's callback, or on a goroutine with no try of its own.
type failure struct{ error }

func failIf(wrong bool, format string, args ...any) {
	if wrong {
		panic(failure{fmt.Errorf(format, args...)})
	}
}

func must[T any](value T, err error) T {
	failIf(err != nil, "%w", err)
	return value
}

// try returns the failure of f, if any. Any other panic goes on.
func try(f func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	f()
	return nil
}

// within says where any failure of f happened.
func within(where string, f func()) {
	err := try(f)
	failIf(err != nil, "%s: %w", where, err)
}

// each runs f on n seeds.
func each(n uint64, f func(seed uint64)) {
	for seed := range n {
		within(fmt.Sprint("seed ", seed), func() { f(seed) })
	}
}
