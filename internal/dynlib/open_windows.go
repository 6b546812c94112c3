//go:build !nodlopen && (amd64 || arm64)

package dynlib

import "syscall"

func open(path string) (*Library, error) {
	handle, err := syscall.LoadLibrary(path)
	return &Library{handle: uintptr(handle)}, err
}

func symbol(handle uintptr, name string) (uintptr, error) {
	return syscall.GetProcAddress(syscall.Handle(handle), name)
}
