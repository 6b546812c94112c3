package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/internal/atomicfile"
)

// Read returns what read does, or [coplan.ErrNoPlan] as soon as ctx ends. A
// read from a stalled pipe cannot be interrupted, so read is then left running
// until the command exits, and must share nothing with its caller.
func Read[T any](ctx context.Context, name string, read func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		if name == "-" {
			name = "standard input"
		}
		var none T
		return none, fmt.Errorf("%w in time: still reading %s: %w", coplan.ErrNoPlan, name, ctx.Err())
	}
}

// CheckOutputs is called before long work. It refuses an output path that
// cannot be written, or that is the same file as an input or another output.
// Empty paths are skipped, and the input "-" is standard input.
func CheckOutputs(inputs []string, outputs ...string) error {
	var targets []string
	for _, output := range outputs {
		if output == "" {
			continue
		}
		if isInput(inputs, output) {
			return Usagef("%s is an input, and will not be overwritten", output)
		}
		target, err := atomicfile.Check(output)
		if err != nil {
			return BadInput(err)
		}
		if target == "" {
			continue
		}
		for _, other := range targets {
			if filepath.Base(other) == filepath.Base(target) && SameFile(filepath.Dir(other), filepath.Dir(target)) {
				return Usagef("two outputs would both be written to %s", output)
			}
		}
		targets = append(targets, target)
	}
	return nil
}

// CheckFolder is CheckOutputs for a folder, which need not exist yet.
func CheckFolder(dir string) error {
	existing := dir
	for existing != filepath.Dir(existing) {
		if _, err := os.Stat(existing); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		existing = filepath.Dir(existing)
	}
	probe, err := os.MkdirTemp(existing, ".partial-")
	if err != nil {
		return Usagef("writing to %s: %w", dir, cmp.Or(errors.Unwrap(err), err))
	}
	return os.Remove(probe)
}

func isInput(inputs []string, output string) bool {
	old, err := os.Stat(output)
	if err != nil || !old.Mode().IsRegular() { // a terminal may be both read and written
		return false
	}
	for _, input := range inputs {
		info, err := os.Stat(input)
		if input == "-" {
			info, err = os.Stdin.Stat()
		}
		if err == nil && os.SameFile(info, old) {
			return true
		}
	}
	return false
}

// SameFile reports whether two paths lead to one existing file or folder.
func SameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}
