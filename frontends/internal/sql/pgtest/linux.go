//go:build linux

package pgtest

import "syscall"

// endWithParent stops the server even if the test is killed.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGQUIT }
