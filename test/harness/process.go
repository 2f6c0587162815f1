package harness

import (
	"syscall"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

// Process is a server that a spec may kill, pause and start again. It is killed when the spec, ordered container or
// suite that made it ends, and its log is reported after a failure.
type Process struct {
	// Args are what the next Start runs with.
	Args []string

	program Command
	session *gexec.Session
}

// Process starts the command as a Process.
func (c Command) Process(args ...string) *Process {
	ginkgo.GinkgoHelper()
	p := &Process{program: c, Args: args}
	p.Start()
	ginkgo.DeferCleanup(func() {
		p.Kill()
		if ginkgo.CurrentSpecReport().Failed() {
			ReportLog(c.name, p.Log())
		}
	})
	return p
}

// Start starts the process unless it is running, and does not wait for it to serve.
func (p *Process) Start() {
	ginkgo.GinkgoHelper()
	if p.Running() {
		return
	}
	var err error
	p.session, err = gexec.Start(p.program.command(p.Args...), nil, nil)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
}

// Running reports whether the process exists. It may be paused.
func (p *Process) Running() bool { return p.session != nil && p.session.ExitCode() == -1 }

// Kill ends the process with SIGKILL.
func (p *Process) Kill() {
	ginkgo.GinkgoHelper()
	p.session.Kill().Wait(Patience)
}

// Stop ends the process with SIGTERM, and returns its exit code.
func (p *Process) Stop() int {
	ginkgo.GinkgoHelper()
	return p.session.Terminate().Wait(Patience).ExitCode()
}

// Terminate sends SIGTERM, and does not wait.
func (p *Process) Terminate() { p.session.Terminate() }

// AwaitExit returns the exit code of a process that ends by itself.
func (p *Process) AwaitExit() int {
	ginkgo.GinkgoHelper()
	return p.session.Wait(Patience).ExitCode()
}

// Pause freezes the process with SIGSTOP.
func (p *Process) Pause() { p.session.Signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (p *Process) Resume() { p.session.Signal(syscall.SIGCONT) }

// Log returns what the process has logged since it last started.
func (p *Process) Log() string { return string(p.session.Err.Contents()) }
