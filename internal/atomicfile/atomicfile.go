// Package atomicfile writes files that are never seen half written.
package atomicfile

import (
	"bufio"
	"cmp"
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
func Write(path string, write func(io.Writer) error) error { return replaceAt(path, nil, write) }

// WriteWithin is [Write] for a file that gets these permissions, less any that it lacked before.
func WriteWithin(path string, permissions fs.FileMode, write func(io.Writer) error) error {
	return replaceAt(path, &permissions, write)
}

// replaceAt leaves a new file's permissions to the umask if they are nil.
func replaceAt(path string, permissions *fs.FileMode, write func(io.Writer) error) error {
	old, _ := os.Stat(path) // nil for a new file; any other failure comes again below
	if old != nil && !old.Mode().IsRegular() {
		return describe(path, writeDirectly(path, write))
	}
	if old != nil {
		kept := old.Mode().Perm()
		kept &= *cmp.Or(permissions, &kept)
		permissions = &kept
	}
	target, err := resolve(path)
	if err == nil {
		err = replace(target, permissions, write)
	}
	return describe(path, err)
}

// Check finds out, as far as it can without writing it, whether Write would
// fail. It returns the file that Write would replace or
// create, or "" for a device or pipe.
func Check(path string) (target string, err error) {
	old, _ := os.Stat(path)
	switch {
	case old != nil && old.IsDir():
		return "", describe(path, errors.New("it is a folder"))
	case old != nil && !old.Mode().IsRegular():
		return "", nil
	}
	target, err = resolve(path)
	if err != nil {
		return "", describe(path, err)
	}
	probe, err := createBeside(target, 0o600)
	if err != nil {
		return "", describe(path, err)
	}
	return target, describe(path, errors.Join(probe.Close(), os.Remove(probe.Name())))
}

// resolve follows symbolic links to a file that need not exist yet.
func resolve(path string) (string, error) {
	const maxLinks = 40 // as in Linux
	for range maxLinks {
		// Nothing is cleaned before its links are followed, since ".." may come after one.
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		info, err := os.Lstat(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if info == nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil
		}
		path, err = os.Readlink(path)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path
		}
	}
	return "", errors.New("too many levels of symbolic links")
}

func writeDirectly(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(fill(f, write), f.Close())
}

func replace(path string, permissions *fs.FileMode, write func(io.Writer) error) error {
	usual := fs.FileMode(0o666)
	f, err := createBeside(path, *cmp.Or(permissions, &usual))
	if err != nil {
		return err
	}
	defer func() { _, _ = f.Close(), os.Remove(f.Name()) }() // both fail harmlessly after success
	if permissions != nil {                                  // The umask may have taken some away.
		if err := f.Chmod(*permissions); err != nil {
			return err
		}
	}
	if err := fill(f, write); err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func createBeside(path string, permissions fs.FileMode) (*os.File, error) {
	temp := filepath.Join(filepath.Dir(path), ".partial-"+rand.Text()[:10])
	return os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
}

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
