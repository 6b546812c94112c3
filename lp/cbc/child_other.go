//go:build !linux

package cbc

import "syscall"

func childAttributes() *syscall.SysProcAttr { return nil }
