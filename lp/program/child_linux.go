package program

import (
	"os"
	"syscall"
)

// childAttributes keeps a terminal's Ctrl-C from the child, which we stop
// ourselves, and has the kernel kill it if we die.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killChild kills its whole group, since a command may be a script that starts the solver.
func killChild(child *os.Process) error { return syscall.Kill(-child.Pid, syscall.SIGKILL) }
