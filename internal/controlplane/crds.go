package controlplane

import (
	"context"
	"fmt"
	"io/fs"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

// installCRDs creates or upgrades the definition in each YAML file, and returns
// when discovery lists them all, which it does only for established ones.
func installCRDs(ctx context.Context, config *rest.Config, files fs.FS) error {
	client, err := apiextensionsclient.NewForConfig(config)
	if err != nil {
		return err
	}
	names, err := fs.Glob(files, "*.yaml")
	if err != nil {
		return err
	}
	installed := make([]*apiextensionsv1.CustomResourceDefinition, len(names))
	var group errgroup.Group
	for i, name := range names {
		group.Go(func() error {
			manifest, err := fs.ReadFile(files, name)
			if err != nil {
				return err
			}
			var crd metav1.PartialObjectMetadata
			if err := yaml.Unmarshal(manifest, &crd); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return retry(ctx, "install the definition of "+crd.Name, func(ctx context.Context) (err error) {
				installed[i], err = client.ApiextensionsV1().CustomResourceDefinitions().
					Patch(ctx, crd.Name, types.ApplyPatchType, manifest, applyOptions.ToPatchOptions())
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
