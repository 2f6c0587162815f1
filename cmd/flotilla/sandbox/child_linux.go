package sandbox

import "syscall"

// childAttributes have the kernel kill a child with the sandbox, even a paused
// one. Its own process group keeps Ctrl-C from it, so that servers stop in order.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
