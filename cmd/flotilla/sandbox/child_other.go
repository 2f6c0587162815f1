//go:build !linux

package sandbox

import "syscall"

// childAttributes leave a child in the sandbox's process group, so that it ends
// with the terminal. Only Linux can kill a child when its parent is killed.
func childAttributes() *syscall.SysProcAttr {
	return nil
}
