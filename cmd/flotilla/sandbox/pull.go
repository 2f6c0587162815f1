package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/pkg/members/join"
)

const (
	agentCommand = "flotilla-agent"
	agentSuffix  = "-agent"
)

// agentProgram looks nowhere but beside this program, so that the two are of one release.
func agentProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := exec.LookPath(filepath.Join(filepath.Dir(self), agentCommand))
	if err != nil {
		return "", fmt.Errorf("pull members need %s in the same folder as this program: %w", agentCommand, err)
	}
	return program, nil
}

// register does what `karmadactl token create` and `register` do. The Deployment has no replicas, since a member's
// nodes would not run them.
func register(ctx context.Context, hub, member *rest.Config, name string) error {
	core, err := corev1client.NewForConfig(hub)
	if err != nil {
		return err
	}
	authorities, err := certutil.ParseCertsPEM(hub.CAData)
	if err != nil {
		return err
	}
	token, err := bootstrap.NewToken()
	if err != nil {
		return err
	}
	token.Description, token.Expires = "Registers "+name, time.Now().Add(startTimeout)
	secret, err := token.Secret()
	if err != nil {
		return err
	}
	secrets := core.Secrets(secret.Namespace)
	if _, err := secrets.Create(ctx, secret, metav1.CreateOptions{}); err != nil {
		return err
	}
	err = join.Register(ctx, member, join.RegisterOptions{
		Invitation: bootstrap.Invitation{Address: hub.Host, Token: token.Value, CAHashes: []string{bootstrap.Hash(authorities[0])}},
		Options:    join.Options{Name: name, Namespace: object.SystemNamespace}, Image: agentCommand,
	})
	return errors.Join(err, secrets.Delete(ctx, secret.Name, metav1.DeleteOptions{}))
}

func (s *sandbox) startAgent(member *server) error {
	program, err := agentProgram()
	if err != nil {
		return err
	}
	args := slices.Concat(join.AgentArgs(member.name, object.SystemNamespace), []string{"--kubeconfig=" + member.kubeconfigFile()}, s.MemberArgs)
	agent, err := startChild(member.dataDir+agentSuffix, program, args)
	if err == nil {
		member.agent = agent
	}
	return err
}
