package harness

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// hubFlags let the hub notice within seconds that a member has stopped or returned, and evict without delay.
var hubFlags = []string{
	"--cluster-status-update-frequency=1s", "--cluster-failure-threshold=3s", "--cluster-success-threshold=1s",
	"--resource-eviction-rate=100",
}

const (
	nodesFlag = "--nodes=3"
	// pullMember is the one that runs an agent of its own.
	pullMember = "member3"
)

// Sandbox is a running `flotilla sandbox`. What a spec kills and does not start again is started when that spec ends.
type Sandbox struct {
	Hub *Server
	// Members are member1, member2 and member3, which are joined. The last pulls.
	Members []*Server
	// Spare is member4, which is not.
	Spare *Server

	dir             string
	flotilla, agent Command
	// restarted holds, by name, the servers that stand in for those of the sandbox that were killed.
	restarted map[string]*gexec.Session
}

// StartSandbox starts a sandbox that lasts until the running suite ends.
func StartSandbox(programs Programs) *Sandbox {
	ginkgo.GinkgoHelper()
	s := &Sandbox{dir: TempDir(), flotilla: programs.Program("flotilla"), agent: programs.Program("flotilla-agent"), restarted: map[string]*gexec.Session{}}
	session := s.flotilla.Start(append([]string{"sandbox", "--dir", s.dir, "--members=3", "--pull-members=1", "--spare-members=1", nodesFlag}, hubFlags...)...)
	gomega.Eventually(session, 2*Patience).Should(gbytes.Say(`(?m)^ready`))
	ginkgo.DeferCleanup(func() {
		for _, session := range s.restarted {
			stop(session)
		}
	})

	s.Hub = Connect(filepath.Join(s.dir, "kubeconfig"), HubContext)
	member := func(name string) *Server { return Connect(filepath.Join(s.dir, name+".kubeconfig"), name) }
	s.Members = []*Server{member("member1"), member("member2"), member("member3")}
	s.Spare = member("member4")
	return s
}

// DataDir is the hub's data folder.
func (s *Sandbox) DataDir() string { return filepath.Join(s.dir, "hub") }

// HubLog returns what the hub has logged since it last started.
func (s *Sandbox) HubLog() string {
	ginkgo.GinkgoHelper()
	return s.log("hub")
}

// AgentLog returns what the agent of the pull member has logged since it last started.
func (s *Sandbox) AgentLog() string {
	ginkgo.GinkgoHelper()
	return s.log(agentOf(pullMember))
}

// ReportFailure adds a namespace's bindings and the logs to the report of the running spec, if that has failed.
func (s *Sandbox) ReportFailure(ns Namespace) {
	if !ginkgo.CurrentSpecReport().Failed() {
		return
	}
	bindings, err := List[workv1alpha2.ResourceBinding](s.Hub, client.InNamespace(ns))()
	for i := range bindings {
		bindings[i].ManagedFields = nil
	}
	text, _ := yaml.Marshal(bindings)
	ginkgo.AddReportEntry("Bindings", fmt.Sprintf("%s(error: %v)", text, err))
	ReportLog("the hub", s.HubLog())
	ReportLog("the agent of "+pullMember, s.AgentLog())
}

func (s *Sandbox) log(name string) string {
	ginkgo.GinkgoHelper()
	if session := s.restarted[name]; session != nil {
		return string(session.Err.Contents())
	}
	return s.read(name + ".log")
}

func agentOf(member string) string { return member + "-agent" }

// Signal sends a signal to a member's process, and to its agent's if it pulls.
func (s *Sandbox) Signal(member *Server, signal syscall.Signal) {
	ginkgo.GinkgoHelper()
	s.SignalServer(member, signal)
	if member.Name == pullMember {
		s.SignalAgent(member, signal)
	}
}

// SignalAgent sends a signal to a pull member's agent alone.
func (s *Sandbox) SignalAgent(member *Server, signal syscall.Signal) {
	ginkgo.GinkgoHelper()
	gomega.Expect(syscall.Kill(s.pid(agentOf(member.Name)), signal)).To(gomega.Succeed())
}

// SignalServer sends a signal to a member's process alone.
func (s *Sandbox) SignalServer(member *Server, signal syscall.Signal) {
	ginkgo.GinkgoHelper()
	gomega.Expect(syscall.Kill(s.pid(member.Name), signal)).To(gomega.Succeed())
}

// CrashHub kills the hub with SIGKILL, starts it again on the same data and port, and waits until it is ready.
func (s *Sandbox) CrashHub(ctx context.Context) {
	ginkgo.GinkgoHelper()
	s.KillHub()(ctx)
}

// KillHub is the first half of CrashHub, and returns the second.
func (s *Sandbox) KillHub() (revive func(context.Context)) {
	ginkgo.GinkgoHelper()
	s.end("hub", syscall.SIGKILL)
	return onceByCleanup(func(ctx context.Context) {
		ginkgo.GinkgoHelper()
		s.restart(ctx, "hub", s.Hub, append([]string{"serve"}, hubFlags...)...)
	})
}

// EndAgent ends the agent of a pull member with a signal. start runs another.
func (s *Sandbox) EndAgent(member *Server, signal syscall.Signal) (start func()) {
	ginkgo.GinkgoHelper()
	s.end(agentOf(member.Name), signal)
	start = sync.OnceFunc(func() {
		ginkgo.GinkgoHelper()
		session, err := gexec.Start(s.agent.command("--cluster-name", member.Name, "--kubeconfig", member.Kubeconfig), nil, nil)
		gomega.Expect(err).NotTo(gomega.HaveOccurred())
		s.restarted[agentOf(member.Name)] = session
	})
	ginkgo.DeferCleanup(start)
	return start
}

// KillMember kills a member, and its agent if it pulls, with SIGKILL. revive starts it again on the same data and port,
// and waits until it is ready.
func (s *Sandbox) KillMember(member *Server) (revive func(context.Context)) {
	ginkgo.GinkgoHelper()
	s.end(member.Name, syscall.SIGKILL)
	startAgent := func() {}
	if member.Name == pullMember {
		startAgent = s.EndAgent(member, syscall.SIGKILL)
	}
	return onceByCleanup(func(ctx context.Context) {
		ginkgo.GinkgoHelper()
		s.restart(ctx, member.Name, member, "sandbox-member", "--number="+strings.TrimPrefix(member.Name, "member"), nodesFlag)
		startAgent()
	})
}

// onceByCleanup makes a function run once: when it is first called, or else when the running spec ends.
func onceByCleanup(run func(context.Context)) func(context.Context) {
	var once sync.Once
	wrapped := func(ctx context.Context) { once.Do(func() { run(ctx) }) }
	ginkgo.DeferCleanup(func() { wrapped(suiteContext) })
	return wrapped
}

func (s *Sandbox) end(name string, signal syscall.Signal) {
	ginkgo.GinkgoHelper()
	pid := s.pid(name)
	gomega.Expect(syscall.Kill(pid, signal)).To(gomega.Succeed())
	gomega.Eventually(func() error { return syscall.Kill(pid, 0) }, Patience).Should(gomega.MatchError(syscall.ESRCH))
}

func (s *Sandbox) restart(ctx context.Context, name string, server *Server, args ...string) {
	ginkgo.GinkgoHelper()
	address, err := url.Parse(server.Config.Host)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	command := s.flotilla.command(append(args, "--data-dir", filepath.Join(s.dir, name), "--secure-port", address.Port())...)
	s.restarted[name], err = gexec.Start(command, nil, nil)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	server.AwaitReady(ctx)
}

func (s *Sandbox) pid(name string) int {
	ginkgo.GinkgoHelper()
	if session := s.restarted[name]; session != nil {
		return session.Command.Process.Pid
	}
	pid, err := strconv.Atoi(strings.TrimSpace(s.read(name + ".pid")))
	gomega.Expect(pid, err).To(gomega.BeNumerically(">", 1))
	return pid
}

func (s *Sandbox) read(name string) string {
	ginkgo.GinkgoHelper()
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return string(content)
}

// TakePort listens on a free loopback port until release is called or the running spec ends.
func TakePort() (port string, release func()) {
	ginkgo.GinkgoHelper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	release = func() { _ = listener.Close() }
	ginkgo.DeferCleanup(release)
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), release
}

// FreePort returns a loopback port that nothing listens on.
func FreePort() string {
	ginkgo.GinkgoHelper()
	port, release := TakePort()
	release()
	return port
}
