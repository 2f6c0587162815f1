package controlplane

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
)

const (
	pollInterval = 100 * time.Millisecond
	// stepTimeout bounds one step of the start. It is generous because the API
	// server first reads every stored object.
	stepTimeout = 5 * time.Minute
	// hooksTimeout bounds how long a shutdown waits for the API server to finish starting.
	hooksTimeout = 30 * time.Second
)

// prepare does what must precede every controller. The garbage collector in
// particular looks for new kinds only twice a minute.
func (p *plane) prepare(ctx context.Context) error {
	if p.program.CRDs != nil {
		if err := retry(ctx, "choose the definitions", func(ctx context.Context) (err error) {
			p.installed, err = p.program.CRDs(ctx)
			return err
		}); err != nil {
			return err
		}
		if err := installCRDs(ctx, p.server.Loopback(), p.installed); err != nil {
			return err
		}
	}
	return retry(ctx, "start the API server", p.healthy)
}

// publish is for the leader alone, so that replicas with different addresses do not overwrite each other's.
func (p *plane) publish(ctx context.Context) error {
	return retry(ctx, "publish cluster-info", func(ctx context.Context) error {
		return publishClusterInfo(ctx, p.client, p.credentials.addresses.publicURL(), p.credentials.authority.CertPEM)
	})
}

// awaitHooks lets the API server finish starting, because stopping it sooner
// makes its post-start hooks crash the process.
func (p *plane) awaitHooks(ctx context.Context) {
	if p.prepared.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, hooksTimeout)
	defer cancel()
	// The shutdown goes ahead either way.
	_ = retry(ctx, "start the API server", p.healthy)
}

func (p *plane) logWhenReady(ctx context.Context) {
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		return p.ready() == nil && p.get(ctx, "/readyz") == nil, nil
	})
	if err == nil {
		p.onReady()
		klog.FromContext(ctx).Info("Ready", "server", p.credentials.addresses.localURL(), "kubeconfig", p.credentials.dir.Path(AdminKubeconfig))
	}
}

func (p *plane) ready() error {
	if !p.prepared.Load() {
		return errors.New("still starting")
	}
	for _, manifest := range p.installed {
		if err := p.server.Serves(manifest.Name); err != nil {
			return err
		}
	}
	if p.program.Stalled != nil {
		if err := p.program.Stalled(); err != nil {
			return err
		}
	}
	// A follower that takes over stays ready: it may be the only replica left.
	if p.spec.Election.HasFollowed() {
		return nil
	}
	return p.program.Ready()
}

func (p *plane) healthy(ctx context.Context) error {
	return p.get(ctx, "/healthz")
}

func (p *plane) get(ctx context.Context, path string) error {
	return p.client.Discovery().RESTClient().Get().AbsPath(path).Do(ctx).Error()
}

// retry repeats a step of the start until it succeeds, and otherwise reports its last error.
func retry(ctx context.Context, what string, step func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, stepTimeout, true, func(ctx context.Context) (bool, error) {
		err := step(ctx)
		if last == nil || ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err == nil || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("cannot %s: %w", what, last)
}

// installCRDs creates or upgrades each definition, and returns when discovery
// lists them all, which it does only for established ones.
func installCRDs(ctx context.Context, config *rest.Config, manifests []crds.Manifest) error {
	client, err := apiextensionsclient.NewForConfig(config)
	if err != nil {
		return err
	}
	installed := make([]*apiextensionsv1.CustomResourceDefinition, len(manifests))
	var group errgroup.Group
	for i, manifest := range manifests {
		group.Go(func() error {
			return retry(ctx, "install the definition of "+manifest.Name, func(ctx context.Context) (err error) {
				installed[i], err = manifest.Apply(ctx, client)
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return retry(ctx, "discover the installed kinds", func(context.Context) error {
		return discovered(client.Discovery(), installed)
	})
}

func discovered(client discovery.DiscoveryInterface, crds []*apiextensionsv1.CustomResourceDefinition) error {
	_, lists, err := client.ServerGroupsAndResources()
	// Someone's aggregated API being down must not keep the server from starting.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}
	served, err := discovery.GroupVersionResources(lists)
	if err != nil {
		return err
	}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: version.Name, Resource: crd.Spec.Names.Plural}
			if _, found := served[resource]; version.Served && !found {
				return fmt.Errorf("version %s of %s is not served", version.Name, crd.Name)
			}
		}
	}
	return nil
}
