package join

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
)

// Unregister deletes a Pull Cluster and waits for it to go, which takes its agent. Unless member is nil, it then
// removes that agent from opts.Namespace. It returns what stays on the member, also with an error.
func Unregister(ctx context.Context, hub, member *rest.Config, opts UnjoinOptions) ([]Leftover, error) {
	home := agentNamespace(opts.Namespace)
	if err := home.validate(); err != nil {
		return nil, err
	}
	return leave(ctx, hub, opts, func(ctx context.Context, cluster *clusterv1alpha1.Cluster, timeout time.Duration) (installation, error) {
		if cluster.Spec.SyncMode != clusterv1alpha1.Pull {
			return nil, fmt.Errorf("cluster %q is in Push mode: use unjoin", cluster.Name)
		}
		found, err := connectToMember(ctx, member, cluster, timeout)
		if err != nil {
			return nil, err
		}
		agent := &installedAgent{leavingMember: found, home: home}
		return agent, agent.identify(ctx, cluster)
	})
}

// installedAgent is what a register made on the member.
type installedAgent struct {
	leavingMember
	home agentNamespace
	// foreign is set for an agent that was installed by other means, such as Helm.
	foreign bool
}

// identify makes sure that the namespace holds this Cluster's agent, and not that of another hub.
func (a *installedAgent) identify(ctx context.Context, cluster *clusterv1alpha1.Cluster) error {
	if !a.removable() {
		return nil
	}
	secret := &corev1.Secret{}
	if err := a.member.Get(ctx, a.home.secretKey(), secret); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading Secret %s on the member: %w", a.home.secretKey(), err)
	}
	credentials, _ := bootstrap.CredentialsIn(secret.Data) // Unreadable ones serve no hub.
	if credentials != nil && credentials.Registration() != cluster.Annotations[bootstrap.RegistrationAnnotation] {
		return fmt.Errorf("the agent in namespace %s of the member is not that of cluster %q on this hub: correct --namespace, or leave out --cluster-kubeconfig",
			a.home, cluster.Name)
	}
	a.foreign = !madeByJoin(secret)
	return nil
}

func (a *installedAgent) remove(ctx context.Context) []Leftover {
	switch {
	case !a.removable():
		return []Leftover{{Why: fmt.Sprintf("the agent and its ClusterRole %s, because %s", a.home.role().Name, a.obstacle)}}
	case a.foreign:
		return []Leftover{{Why: fmt.Sprintf("the agent, because no register installed it in namespace %s", a.home)}}
	}
	if left, err := a.home.remove(ctx, a.member); err != nil {
		return []Leftover{{Why: fmt.Sprintf("the agent, because deleting it failed (%v)", err), Objects: left}}
	}
	return a.member.removeNamespace(ctx, string(a.home))
}
