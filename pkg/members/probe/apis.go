package probe

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// APIs is what one discovery of a member found.
type APIs struct {
	// Version of the API server.
	Version string
	// Served lists the groups and versions that answered.
	Served []*metav1.APIResourceList
	// Failed names, in order, those that did not.
	Failed []string
}

// Discover fails only if it learned nothing. An aggregated API that is down is in Failed.
func (c *Client) Discover(ctx context.Context) (*APIs, error) {
	version, err := c.discovery.ServerVersionWithContext(ctx)
	if err != nil {
		return nil, err
	}
	_, served, err := discovery.ServerGroupsAndResourcesWithContext(ctx, c.discovery)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, err
	}
	apis := &APIs{Version: version.GitVersion, Served: served}
	for groupVersion := range failed {
		apis.Failed = append(apis.Failed, groupVersion.String())
	}
	slices.Sort(apis.Failed)
	return apis, nil
}

// Lacks reports whether a kind that was known is no longer served.
func (a *APIs) Lacks(known []clusterv1alpha1.APIEnablement) bool {
	now := map[string][]clusterv1alpha1.APIResource{}
	for _, enablement := range a.Enablements(known) {
		now[enablement.GroupVersion] = enablement.Resources
	}
	return slices.ContainsFunc(known, func(was clusterv1alpha1.APIEnablement) bool {
		return slices.ContainsFunc(was.Resources, func(r clusterv1alpha1.APIResource) bool { return !slices.Contains(now[was.GroupVersion], r) })
	})
}

// Enablements returns the sorted kinds, without subresources. A group that failed keeps its entry from known, so
// that an outage does not look like an API's removal.
func (a *APIs) Enablements(known []clusterv1alpha1.APIEnablement) []clusterv1alpha1.APIEnablement {
	var enablements []clusterv1alpha1.APIEnablement
	for _, enablement := range known {
		if slices.Contains(a.Failed, enablement.GroupVersion) {
			enablements = append(enablements, enablement)
		}
	}
	for _, list := range a.Served {
		if slices.Contains(a.Failed, list.GroupVersion) {
			continue
		}
		enablement := clusterv1alpha1.APIEnablement{GroupVersion: list.GroupVersion}
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				enablement.Resources = append(enablement.Resources, clusterv1alpha1.APIResource{Name: resource.Name, Kind: resource.Kind})
			}
		}
		slices.SortFunc(enablement.Resources, func(a, b clusterv1alpha1.APIResource) int { return cmp.Compare(a.Name, b.Name) })
		enablements = append(enablements, enablement)
	}
	slices.SortFunc(enablements, func(a, b clusterv1alpha1.APIEnablement) int { return cmp.Compare(a.GroupVersion, b.GroupVersion) })
	return enablements
}
