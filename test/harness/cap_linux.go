package harness

import (
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

// Cap ends the running process if it maps more than so many bytes of data, or uses more than so much CPU time.
func (p *Process) Cap(bytes uint64, cpu time.Duration) {
	ginkgo.GinkgoHelper()
	for resource, most := range map[int]uint64{unix.RLIMIT_DATA: bytes, unix.RLIMIT_CPU: uint64(cpu.Seconds())} {
		gomega.Expect(unix.Prlimit(p.session.Command.Process.Pid, resource, &unix.Rlimit{Cur: most, Max: most}, nil)).To(gomega.Succeed())
	}
}
