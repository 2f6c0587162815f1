package controlplane

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
)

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
