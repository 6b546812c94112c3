package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"unicode"

	"github.com/coplan/coplan/cmd/cli"
)

// readInput calls read on the one file that args name, as [cli.Read] does; "-" is standard input.
func readInput[T any](ctx context.Context, env cli.Env, args []string, read func(io.Reader) (T, error)) (none T, _ error) {
	if len(args) != 1 {
		return none, cli.Usagef("expected one file, but got %d arguments", len(args))
	}
	return readFile(ctx, args[0], env.Stdin, read)
}

// readFile puts the path before an error. With no stdin, "-" is a file like any other.
func readFile[T any](ctx context.Context, path string, stdin io.Reader, read func(io.Reader) (T, error)) (T, error) {
	return cli.Read(ctx, path, func() (value T, err error) {
		in := stdin
		if path != "-" || stdin == nil {
			f, err := os.Open(path)
			if err != nil {
				return value, cli.BadInput(err)
			}
			defer f.Close() //nolint:errcheck // only read
			in = f
		}
		switch value, err = read(in); {
		case err == nil:
			return value, nil
		case unicode.IsDigit(rune(err.Error()[0])): // a line and column
			return value, fmt.Errorf("%s:%w", path, err)
		}
		return value, fmt.Errorf("%s: %w", path, err)
	})
}
