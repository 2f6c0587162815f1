// Package training tests flotilla-agent's training controller from outside, on an API server with no scheduler or
// kubelet. The specs write the statuses of pods.
package training

import (
	"context"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"k8s.io/client-go/rest"

	"github.com/flotilla-federation/flotilla/test/harness"
)

const controllerName = "flotilla-training-controller"

var (
	ctx      context.Context
	programs harness.Programs
	cluster  *harness.Hub
	kubectl  harness.Command
	// agentConfig has the permissions of the example, and no others.
	agentConfig *rest.Config

	// These are the running spec's.
	ns         harness.Namespace
	agentRelay *relay
	agent      *gexec.Session
)

func TestTraining(t *testing.T) {
	ctx = t.Context()
	harness.RunSuite(t, "Training")
}

var _ = BeforeSuite(func() {
	programs = harness.Build("../..")
	// It acts as a member, which rejects a pod by its priority class.
	cluster = harness.StartHub(ctx, programs, "--disable=queueing,training", "--kube-apiserver-arg=enable-admission-plugins=Priority")
	kubectl = programs.Program("kubectl").Using(cluster.Kubeconfig)
	kubectl.Run("apply", "--filename", harness.Example("training/agent-rbac.yaml"))
	agentConfig = rest.AnonymousClientConfig(cluster.Config)
	agentConfig.Timeout = 0
	agentConfig.BearerToken = strings.TrimSpace(kubectl.Run("create", "token", controllerName, "--namespace=kube-system"))
})

var _ = BeforeEach(func() {
	ns = cluster.NewNamespace("t")
	agentRelay = startRelay(agentConfig)
})

// withAgent gives each spec of a container an agent of its own, which must get by on its permissions.
func withAgent(flags ...string) {
	BeforeEach(func() {
		agent = startAgent(agentRelay, flags...)
		awaitKinds()
	})
	AfterEach(func() { Expect(agent.Err.Contents()).NotTo(ContainSubstring("forbidden")) })
}

func startAgent(through *relay, flags ...string) *gexec.Session {
	GinkgoHelper()
	return programs.Program("flotilla-agent").Start(append(flags, "--training-controller", "--kubeconfig", through.kubeconfig)...)
}
