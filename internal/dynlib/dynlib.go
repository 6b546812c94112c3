// Package dynlib finds and calls C shared libraries without cgo.
//
// Under the build tag nodlopen, and on platforms that purego does not serve,
// nothing can be loaded and the binary stays static.
package dynlib

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"unsafe"
)

// Search says where a library may be.
type Search struct {
	// Env names a variable that holds the library's path. If it is set, no
	// other place is tried.
	Env string
	// Program is a command that is installed with the library.
	Program string
	// Files are the library's file names, by GOOS.
	Files map[string][]string
	// Dirs are further folders, which the loader does not search by itself.
	Dirs []string
	// Advice says how to install the library.
	Advice string
}

// Load returns what bind makes of the first library that opens and that it
// accepts: beside the program on PATH, in CONDA_PREFIX, on the loader's path,
// or in s.Dirs.
func Load[T any](s Search, bind func(*Library) (T, error)) (none T, _ error) {
	if errUnsupported != nil {
		return none, errUnsupported
	}
	var cause error
	for _, path := range s.paths() {
		var api T
		lib, err := open(path)
		if err == nil {
			api, err = bind(lib)
		}
		switch {
		case err == nil:
			return api, nil
		case path == os.Getenv(s.Env):
			cause = fmt.Errorf("%s=%s: %w", s.Env, path, err)
		case cause == nil && (filepath.IsAbs(path) || errors.Is(err, errNoSymbol)):
			cause = fmt.Errorf("%s: %w", path, err)
		}
	}
	if cause == nil {
		cause = fmt.Errorf("%s was not found", s.Files[runtime.GOOS][0])
	}
	return none, fmt.Errorf("%w; %s", cause, s.Advice)
}

var errNoSymbol = errors.New("it is too old or not the right library")

func (s Search) paths() []string {
	if path := os.Getenv(s.Env); path != "" {
		return []string{path}
	}
	var prefixes []string
	if program, err := exec.LookPath(s.Program); err == nil {
		prefixes = append(prefixes, filepath.Dir(filepath.Dir(program)))
		if target, err := filepath.EvalSymlinks(program); err == nil {
			prefixes = append(prefixes, filepath.Dir(filepath.Dir(target)))
		}
	}
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		prefixes = append(prefixes, prefix, filepath.Join(prefix, "Library"))
	}
	var dirs []string
	for _, prefix := range slices.Compact(prefixes) {
		for _, sub := range []string{"lib", "lib64", "bin"} {
			dirs = append(dirs, filepath.Join(prefix, sub))
		}
	}
	return slices.Concat(s.present(dirs), s.Files[runtime.GOOS], s.present(s.Dirs))
}

func (s Search) present(dirs []string) []string {
	var paths []string
	for _, dir := range dirs {
		for _, file := range s.Files[runtime.GOOS] {
			path := filepath.Join(dir, file)
			if _, err := os.Stat(path); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Library is an open shared library. It is never closed.
type Library struct {
	handle uintptr
	err    error
}

// Err names the first function that [Bind] or [BindAll] did not find.
func (l *Library) Err() error { return l.err }

// Bind makes *fn call the C function of that name.
func Bind[F any](l *Library, fn *F, name string) { l.bind(reflect.ValueOf(fn), name) }

// BindAll returns a struct in which each field with a tag such as `c:"name"` calls that C function.
func BindAll[T any](l *Library) *T {
	api := new(T)
	for i, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name, ok := field.Tag.Lookup("c"); ok {
			l.bind(reflect.ValueOf(api).Elem().Field(i).Addr(), name)
		}
	}
	return api
}

func (l *Library) bind(fn reflect.Value, name string) {
	if !register(l.handle, fn, name) && l.err == nil {
		l.err = fmt.Errorf("%w: it has no %s", errNoSymbol, name)
	}
}

// String copies a C string that a callback was given.
func String(text *byte) string {
	n := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}
