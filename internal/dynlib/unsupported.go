//go:build nodlopen || !(linux || darwin || windows) || android || ios || !(amd64 || arm64)

package dynlib

import (
	"errors"
	"reflect"
)

var errUnsupported = errors.New("this build cannot load shared libraries; " +
	"install one made without the nodlopen tag, for Linux, macOS or Windows on amd64 or arm64")

func open(string) (*Library, error) { return nil, errUnsupported }

func register(uintptr, reflect.Value, string) bool { return false }

// Callback has no C code to serve in this build.
func Callback[F any](F) uintptr { return 0 }
