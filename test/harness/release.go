package harness

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// BuildRelease builds the hub and the agent of an earlier commit, out of the history of the checkout at root.
func BuildRelease(root, commit string) Programs {
	ginkgo.GinkgoHelper()
	// The folder is the same each time, so the build cache knows its packages. Go skips names that start with "_".
	dir, err := filepath.Abs(filepath.Join(root, "bin", "_release", commit))
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	source, archive := filepath.Join(dir, "source"), filepath.Join(TempDir(), "source.tar")
	gomega.Expect(os.RemoveAll(source)).To(gomega.Succeed())
	gomega.Expect(os.MkdirAll(source, 0o750)).To(gomega.Succeed())
	ginkgo.DeferCleanup(os.RemoveAll, source)

	out, err := exec.Command("git", "-C", root, "archive", "--output", archive, commit).CombinedOutput()
	gomega.Expect(err).NotTo(gomega.HaveOccurred(), "this needs a clone with the commit %s, so not a shallow one: %s", commit, out)
	out, err = exec.Command("tar", "-x", "-f", archive, "-C", source).CombinedOutput()
	gomega.Expect(err).NotTo(gomega.HaveOccurred(), "%s", out)
	goTool(source, "build", "-buildvcs=false", "-o", dir+"/", "-ldflags=-s -w", "./cmd/flotilla", "./cmd/flotilla-agent")
	return Programs{bin: dir, home: TempDir()}
}

// Upgrade makes these the programs of the servers and agents that are started from now on.
func (s *Sandbox) Upgrade(programs Programs) {
	s.flotilla, s.agent = programs.Program("flotilla"), programs.Program("flotilla-agent")
}
