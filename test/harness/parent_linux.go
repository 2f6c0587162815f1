package harness

import "syscall"

// endWithParent keeps servers from outliving a test run that timed out.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
