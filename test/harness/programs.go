package harness

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

// Patience is how long to wait for a program to start, to end or to do its job, on a busy machine.
const Patience = 2 * time.Minute

// Programs are the project's commands and a stock kubectl. They run outside the checkout, in a home of their own.
type Programs struct {
	bin, home string
}

// TempDir returns a folder that is removed after the running spec or suite. Its path is short enough for sockets.
func TempDir() string {
	ginkgo.GinkgoHelper()
	dir, err := os.MkdirTemp("/tmp", "e2e")
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	ginkgo.DeferCleanup(os.RemoveAll, dir)
	return dir
}

// Build builds the programs of the checkout at root.
func Build(root string) Programs {
	ginkgo.GinkgoHelper()
	// go test reuses a result until something that the test itself has opened changes.
	for _, dir := range []string{"artifacts", "cmd", "pkg"} {
		visit := func(_ string, _ fs.DirEntry, err error) error { return err }
		gomega.Expect(filepath.WalkDir(filepath.Join(root, dir), visit)).To(gomega.Succeed())
	}

	p := Programs{home: TempDir()}
	// The suites share one folder, so that only the first has to link.
	var err error
	p.bin, err = filepath.Abs(filepath.Join(root, "bin", "test"))
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	gomega.Expect(os.MkdirAll(p.bin, 0o750)).To(gomega.Succeed())
	lock, err := os.Open(p.bin)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	defer func() { _ = lock.Close() }()
	gomega.Expect(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)).To(gomega.Succeed())
	goTool(root, "build", "-o", p.bin+"/", "-ldflags=-s -w", "./cmd/...")
	version := goTool(root, "list", "-m", "-f={{.Version}}", "k8s.io/kubernetes")
	goTool(root, "build", "-o", p.bin+"/", "-ldflags=-s -w -X k8s.io/component-base/version.gitVersion="+version, "./test/kubectl")
	return p
}

func goTool(dir string, args ...string) string {
	ginkgo.GinkgoHelper()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "CGO_ENABLED=0"), ginkgo.GinkgoWriter
	out, err := cmd.Output()
	gomega.Expect(err).NotTo(gomega.HaveOccurred(), "go %v", args)
	return strings.TrimSpace(string(out))
}

// Program returns a command that has no kubeconfig.
func (p Programs) Program(name string) Command {
	return Command{bin: p.bin, home: p.home, name: name}
}

// Variant builds one of the commands of the checkout at root with further flags, into a folder of its own.
func (p Programs) Variant(root, name string, flags ...string) Command {
	ginkgo.GinkgoHelper()
	p.bin = TempDir()
	goTool(root, slices.Concat([]string{"build", "-o", p.bin + "/", "-ldflags=-s -w"}, flags, []string{"./cmd/" + name})...)
	return p.Program(name)
}

// Command is a program, ready to be run with some arguments.
type Command struct {
	bin, home, name string
	kubeconfig      string
	stdin           string
	env             []string
}

// Using returns the command with $KUBECONFIG set.
func (c Command) Using(kubeconfig string) Command {
	c.kubeconfig = kubeconfig
	return c
}

// WithEnv returns the command with these variables, each as NAME=VALUE.
func (c Command) WithEnv(env ...string) Command {
	c.env = env
	return c
}

// Reading returns the command with text on its standard input.
func (c Command) Reading(text string) Command {
	c.stdin = text
	return c
}

func (c Command) command(args ...string) *exec.Cmd {
	ginkgo.GinkgoWriter.Println("$", c.name, strings.Join(args, " "))
	cmd := exec.Command(filepath.Join(c.bin, c.name), args...)
	cmd.Dir, cmd.Stdin, cmd.SysProcAttr = c.home, strings.NewReader(c.stdin), endWithParent()
	cmd.Env = append([]string{"HOME=" + c.home, "PATH=" + os.Getenv("PATH"), "KUBECONFIG=" + c.kubeconfig}, c.env...)
	return cmd
}

// Start runs the command in the background, at most until the running spec or suite ends.
func (c Command) Start(args ...string) *gexec.Session {
	ginkgo.GinkgoHelper()
	session, err := gexec.Start(c.command(args...), ginkgo.GinkgoWriter, ginkgo.GinkgoWriter)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	ginkgo.DeferCleanup(stop, session)
	return session
}

func stop(session *gexec.Session) {
	defer session.Kill()
	session.Terminate().Wait(Patience)
}

// Result is what a command printed, and how it ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Try runs the command to its end, whatever that is.
func (c Command) Try(args ...string) Result {
	ginkgo.GinkgoHelper()
	session, err := gexec.Start(c.command(args...), ginkgo.GinkgoWriter, ginkgo.GinkgoWriter)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	defer session.Kill()
	session.Wait(Patience)
	return Result{Stdout: string(session.Out.Contents()), Stderr: string(session.Err.Contents()), Code: session.ExitCode()}
}

// Run expects the command to succeed, and returns its standard output.
func (c Command) Run(args ...string) string {
	ginkgo.GinkgoHelper()
	result := c.Try(args...)
	gomega.Expect(result.Code).To(gomega.BeZero(), "%s %v: %s", c.name, args, result.Stderr)
	return result.Stdout
}

// Fail expects the command to fail, and returns its standard error.
func (c Command) Fail(args ...string) string {
	ginkgo.GinkgoHelper()
	result := c.Try(args...)
	gomega.Expect(result.Code).NotTo(gomega.BeZero(), "%s %v: %s", c.name, args, result.Stdout)
	return result.Stderr
}
