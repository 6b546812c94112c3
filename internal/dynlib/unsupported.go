//go:build nodlopen || !(linux || darwin || windows) || android || ios || !(amd64 || arm64)

package dynlib

import "errors"

var errUnsupported = errors.New("this build cannot load shared libraries (the nodlopen tag, or an unsupported platform)")

func open(string) (*Library, error) { return nil, errUnsupported }

func register[F any](uintptr, *F, string) bool { return false }

// Callback has no C code to serve in this build.
func Callback[F any](F) uintptr { return 0 }
