package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

// stopTimeout is how long a child gets to shut down before it is killed.
const stopTimeout = 20 * time.Second

// child is a process of the sandbox.
type child struct {
	command *exec.Cmd
	logFile string
	// exited is closed when the process is gone.
	exited chan struct{}
}

// startChild appends the child's output to base.log, and keeps its process id in base.pid while it lives.
func startChild(base, program string, args []string) (*child, error) {
	c := &child{command: exec.Command(program, args...), logFile: base + ".log", exited: make(chan struct{})}
	log, err := os.OpenFile(c.logFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	c.command.Stdout, c.command.Stderr = log, log
	c.command.SysProcAttr = childAttributes()

	started := make(chan error)
	go func() {
		// Linux ties a child to the thread that started it, which must therefore live as long.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(c.exited)
		if err := errors.Join(c.command.Start(), log.Close()); err != nil {
			started <- err
			return
		}
		pidFile, pid := base+".pid", strconv.Itoa(c.command.Process.Pid)+"\n"
		started <- datadir.WriteFile(pidFile, []byte(pid))
		// How it ended is in ProcessState. Its id may now pass to another process.
		_ = c.command.Wait()
		// Whoever killed it may have started a replacement already, and written that one's id.
		if written, _ := os.ReadFile(pidFile); string(written) == pid {
			_ = os.Remove(pidFile)
		}
	}()
	return c, <-started
}

// stop ends the child, also if it is paused, and waits for it.
func (c *child) stop() {
	// Signals fail only for a process that is already gone.
	_ = c.command.Process.Signal(syscall.SIGTERM)
	_ = c.command.Process.Signal(syscall.SIGCONT)
	select {
	case <-c.exited:
	case <-time.After(stopTimeout):
		_ = c.command.Process.Kill()
		<-c.exited
	}
}

// failure says how a child that has exited ended, and what it said last.
func (c *child) failure() error {
	log, err := os.ReadFile(c.logFile)
	if err != nil {
		return fmt.Errorf("%s, and %w", c.command.ProcessState, err)
	}
	log = bytes.TrimSpace(log)
	return fmt.Errorf("%s; %s ends with: %s", c.command.ProcessState, c.logFile, log[bytes.LastIndexByte(log, '\n')+1:])
}
