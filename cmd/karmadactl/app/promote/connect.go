package promote

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/external"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

const requestTimeout = 15 * time.Second

// connect makes both clients, and checks that the member is the Cluster's.
func (p *Plan) connect(ctx context.Context, hub *rest.Config, opts Options) (err error) {
	if p.hub, err = newClient(hub); err != nil {
		return fmt.Errorf("connecting to the hub: %w", err)
	}
	p.cluster = &clusterv1alpha1.Cluster{}
	if err := p.hub.Get(ctx, client.ObjectKey{Name: opts.Cluster}, p.cluster); err != nil {
		return fmt.Errorf("reading the Cluster: %w", err)
	}
	config := opts.Member
	if config == nil {
		if config, err = p.hubsAccess(ctx); err != nil {
			return fmt.Errorf("reading the hub's credentials for %s, for want of --cluster-kubeconfig: %w", opts.Cluster, err)
		}
	}
	if p.member, err = newClient(config); err != nil {
		return fmt.Errorf("connecting to %s: %w", opts.Cluster, err)
	}
	if opts.Member == nil || p.cluster.Spec.ID == "" {
		return nil
	}
	id, err := probe.ClusterID(ctx, p.member)
	if err != nil {
		return fmt.Errorf("reading the member's id: %w", err)
	}
	if id != p.cluster.Spec.ID {
		return fmt.Errorf("the member's kubeconfig leads to another cluster than %s", opts.Cluster)
	}
	return nil
}

func (p *Plan) hubsAccess(ctx context.Context) (*rest.Config, error) {
	ref := p.cluster.Spec.SecretRef
	if ref == nil {
		return nil, fmt.Errorf("the Cluster %s has no secretRef", p.cluster.Name)
	}
	var secret corev1.Secret
	if err := p.hub.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret); err != nil {
		return nil, err
	}
	connection, err := probe.ConnectionOf(&p.cluster.Spec, &secret)
	if err != nil {
		return nil, err
	}
	return connection.Config()
}

// newClient returns a client whose mapper knows short names.
func newClient(config *rest.Config) (client.Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout = -1, cmp.Or(config.Timeout, requestTimeout)
	served, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(served)
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, nil)
	return client.New(config, client.Options{Scheme: external.NewScheme(), Mapper: mapper})
}
