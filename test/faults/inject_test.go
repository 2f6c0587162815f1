package faults

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/flotilla-federation/flotilla/test/harness"
)

// overlap is how many faults may be in force at once. One lasts until its server is ready again, so a slow machine
// gets its faults more slowly, and still makes progress between them.
const overlap = 3

var (
	crash     = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)
	fatalLine = regexp.MustCompile(`(?m)^(error:|F\d{4}) .*`)
)

// injector does all that is done to the processes, from the spec's own goroutine.
type injector struct {
	*fleet
	admin  admin
	active []*activeFault
	// lastAgent is the agent that was disrupted last, so probably not the one that leads.
	lastAgent int
	// timeline has a line for each fault and each exit.
	timeline []string
	// exits counts the processes that ended by themselves, and crashes has those that panicked.
	exits   int
	crashes []string
}

// activeFault is a fault in force.
type activeFault struct {
	// targetName names a process or a Cluster, which has one fault at a time.
	targetName string
	until      time.Time
	// heal is nil once it has been called. over is closed when all is well again.
	heal func()
	over chan struct{}
}

func (in *injector) note(format string, args ...any) {
	line := time.Now().Format("15:04:05.000 ") + fmt.Sprintf(format, args...)
	in.timeline = append(in.timeline, line)
	GinkgoWriter.Println(line)
}

// inject returns when the last of the faults is over.
func (in *injector) inject(faults []fault) {
	GinkgoHelper()
	for _, f := range faults {
		earliest := time.Now().Add(f.after)
		in.await(func() bool {
			targetName := in.targetName(f)
			free := len(in.active) < overlap && !slices.ContainsFunc(in.active, func(i *activeFault) bool { return i.targetName == targetName })
			if !free || time.Now().Before(earliest) {
				return false
			}
			in.note("%s: %s (the lease is %s's)", targetName, f, in.target(fault{role: aHub}).name)
			in.active = append(in.active, in.begin(f))
			return true
		})
	}
	in.await(func() bool { return len(in.active) == 0 })
}

func (in *injector) await(done func() bool) {
	GinkgoHelper()
	Eventually(func() bool {
		in.supervise()
		return done()
	}, 2*harness.Patience, 50*time.Millisecond).Should(BeTrue(), func() string {
		var names []string
		for _, i := range in.active {
			names = append(names, i.targetName)
		}
		return fmt.Sprint("these have not recovered: ", names)
	})
}

func (in *injector) targetName(f fault) string {
	if f.role == aCluster {
		return "the Cluster " + clusterOf(f)
	}
	return in.target(f).name
}

func clusterOf(f fault) string {
	return choose(f.action == unjoin, leavingMember, clusterNames[f.which])
}

func (in *injector) begin(f fault) *activeFault {
	i := &activeFault{targetName: in.targetName(f), until: time.Now().Add(f.lasts), over: make(chan struct{})}
	finish := func(rest func()) {
		go func() {
			defer close(i.over)
			rest()
		}()
	}
	switch f.action {
	case drain:
		finish(func() { in.admin.drain(clusterOf(f), f.lasts) })
	case unjoin:
		finish(func() { in.admin.unjoin(f.lasts) })
	default:
		n := in.target(f)
		if f.role == anAgent && f.action != cut {
			in.lastAgent = slices.Index(in.agents, n)
		}
		heal := in.disrupt(n, f)
		i.heal = func() {
			heal()
			finish(n.awaitReady)
		}
	}
	return i
}

func (in *injector) target(f fault) *node {
	switch leader, follower := in.roles(); {
	case f.role == anEtcd:
		return in.etcds[f.which]
	case f.role == aMember:
		return in.members[f.which]
	case f.role == anAgent:
		return in.agents[choose(f.which < 2, 1-in.lastAgent, in.lastAgent)]
	case f.which < 2:
		return leader
	default:
		return follower
	}
}

func (in *injector) disrupt(n *node, f fault) (heal func()) {
	switch f.action {
	case kill:
		n.killed = true
		n.Kill()
		return func() { in.restart(n) }
	case stop:
		n.killed = true
		n.Terminate()
		return func() {
			n.Kill()
			in.restart(n)
		}
	case pause:
		n.Pause()
		return n.Resume
	}
	var mends []func()
	for _, link := range n.links[f.link%len(n.links)] {
		mends = append(mends, link.cut(f.silent))
	}
	return func() {
		for _, mend := range mends {
			mend()
		}
	}
}

// supervise ends the faults whose time is up, and starts what has exited, as a kubelet would.
func (in *injector) supervise() {
	in.active = slices.DeleteFunc(in.active, func(i *activeFault) bool {
		if i.heal != nil && time.Now().After(i.until) {
			i.heal()
			i.heal = nil
		}
		select {
		case <-i.over:
			in.note("%s: healed", i.targetName)
			return true
		default:
			return false
		}
	})
	for _, n := range in.nodes() {
		if !n.killed && !n.Running() {
			in.exits++
			in.note("%s: exited with %d: %s", n.name, n.AwaitExit(), fatalLine.FindString(n.Log()))
			in.restart(n)
		}
	}
}

func (in *injector) restart(n *node) {
	log := n.Log()
	if line := crash.FindString(log); line != "" {
		in.crashes = append(in.crashes, fmt.Sprintf("crash: %s: %s", n.name, line))
	}
	n.earlier.WriteString(log + "\n--- started again\n")
	n.killed = false
	n.Start()
}

func (n *node) awaitReady() {
	for ; n.api != nil && ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		limited, cancel := context.WithTimeout(ctx, requestTimeout)
		response, _ := harness.Fetch(limited, n.api.Config, "/readyz")
		cancel()
		if response.Code == http.StatusOK {
			return
		}
	}
}

// saveLogs keeps every process's whole log, with other files, in a folder that it returns.
func (in *injector) saveLogs(files map[string]string) string {
	GinkgoHelper()
	dir, err := os.MkdirTemp("", "flotilla-faults")
	Expect(err).NotTo(HaveOccurred())
	for _, n := range in.nodes() {
		files[n.name] = n.earlier.String() + n.Log()
	}
	for name, text := range files {
		Expect(os.WriteFile(filepath.Join(dir, name+".log"), []byte(text), 0o600)).To(Succeed())
	}
	return dir
}
