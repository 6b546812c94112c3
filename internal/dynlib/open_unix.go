//go:build !nodlopen && (linux || darwin) && !android && !ios && (amd64 || arm64)

package dynlib

import "github.com/ebitengine/purego"

func open(path string) (*Library, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return &Library{handle: handle}, err
}

func symbol(handle uintptr, name string) (uintptr, error) { return purego.Dlsym(handle, name) }
