package harness

import (
	"strings"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
)

// AgentNamespace is where AgentSecret puts an agent's credentials on its member.
const AgentNamespace Namespace = "agent"

// Join joins a member in push mode, under the name of its context.
func (p Programs) Join(hub, member *Server) {
	ginkgo.GinkgoHelper()
	p.Program("karmadactl").Using(hub.Kubeconfig).Run("join", member.Name, "--cluster-kubeconfig", member.Kubeconfig, "--cluster-context", member.Name)
}

// AgentSecret creates a bootstrap token, and builds the Secret with which an agent that has --hub-secret=agent/hub
// registers itself.
func (p Programs) AgentSecret(hub *Server) *corev1.Secret {
	ginkgo.GinkgoHelper()
	words := strings.Fields(p.Program("karmadactl").Using(hub.Kubeconfig).Run("token", "create", "--print-register-command"))
	return &corev1.Secret{ObjectMeta: AgentNamespace.Meta("hub"), StringData: map[string]string{"hub": words[2], "token": words[4], "ca-cert-hash": words[6]}}
}
