//go:build !linux

package program

import (
	"os"
	"syscall"
)

func childAttributes() *syscall.SysProcAttr { return nil }

func killChild(child *os.Process) error { return child.Kill() }
