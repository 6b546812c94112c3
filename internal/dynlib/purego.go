//go:build !nodlopen && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package dynlib

import (
	"reflect"

	"github.com/ebitengine/purego"
)

var errUnsupported error

func register(handle uintptr, fn reflect.Value, name string) bool {
	address, err := symbol(handle, name)
	if err == nil {
		purego.RegisterFunc(fn.Interface(), address)
	}
	return err == nil
}

// Callback returns a C pointer to fn. A process can make only about 2,000 of
// them, so make one per signature and dispatch through [Handles].
func Callback[F any](fn F) uintptr { return purego.NewCallback(fn) }
