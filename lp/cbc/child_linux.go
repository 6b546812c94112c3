package cbc

import "syscall"

// childAttributes keeps a terminal's Ctrl-C from the child, which we stop
// ourselves, and has the kernel kill it if we die.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
