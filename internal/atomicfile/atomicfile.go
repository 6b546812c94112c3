// Package atomicfile writes files that are never seen half written.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what write produces, or on any error
// leaves it as it was. It keeps an existing file's permissions and follows
// symbolic links. A device or pipe, such as /dev/stdout, is written directly.
func Write(path string, write func(io.Writer) error) error {
	target := path
	old, err := os.Stat(path)
	switch {
	case err != nil:
		old, err = nil, nil
	case old.Mode().IsRegular():
		target, err = filepath.EvalSymlinks(path)
	default:
		return describe(path, writeDirectly(path, write))
	}
	if err == nil {
		err = replace(target, old, write)
	}
	return describe(path, err)
}

func writeDirectly(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(fill(f, write), f.Close())
}

func replace(path string, old fs.FileInfo, write func(io.Writer) error) error {
	temp := filepath.Join(filepath.Dir(path), tempPrefix+rand.Text()[:10])
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { _, _ = f.Close(), os.Remove(temp) }() // both fail harmlessly after success
	if old != nil {
		if err := f.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if err := fill(f, write); err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

const tempPrefix = ".partial-"

func fill(f *os.File, write func(io.Writer) error) error {
	w := bufio.NewWriterSize(f, 1<<16)
	if err := write(w); err != nil {
		return callerError{err}
	}
	return w.Flush()
}

// callerError marks an error of the write function, which is passed on as it is.
type callerError struct{ error }

// describe names the file that was asked for, not the temporary one.
func describe(path string, err error) error {
	var caller callerError
	var system *fs.PathError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &caller):
		return caller.error
	case errors.As(err, &system):
		err = system.Err
	}
	return fmt.Errorf("writing %s: %w", path, err)
}
