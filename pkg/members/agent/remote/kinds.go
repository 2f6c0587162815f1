package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
)

// recent is how long a discovery result is trusted to say what is not served.
const recent = time.Second

// ErrNotServed means that the member certainly does not serve a kind. If no version was asked for, it has no object
// of that kind. A discovery that failed, or that came from a server which was not ready, is another error.
var ErrNotServed = errors.New("the member does not serve")

// Resource is a kind in one version that the member serves.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
}

// GroupKind returns the resource's kind.
func (r Resource) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}

// Kinds maps kinds to resources. Unlike client-go's mappers, it tells a kind that is absent from one whose group
// could not be discovered.
type Kinds struct {
	client     *discovery.DiscoveryClient
	objects    dynamic.Interface
	metadata   metadata.Interface
	current    atomic.Pointer[catalog]
	refreshing sync.Mutex
}

// catalog is the result of one discovery.
type catalog struct {
	taken time.Time
	// versions are in the member's order of preference.
	versions map[schema.GroupKind][]Resource
	// stored has one version of each kind whose objects can be listed and deleted.
	stored []Resource
	failed *discovery.ErrGroupDiscoveryFailed
	// unready is set if the server was not ready. What it listed is served all the same.
	unready error

	// The rest is filled in when an absence first has to be proved.
	verifying sync.Once
	omitted   []definition
	unproven  error
}

// Find returns the resource of a kind. An empty version means any.
func (k *Kinds) Find(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	if known := k.current.Load(); known != nil {
		if resource, err := known.find(kind); err == nil {
			return resource, nil
		}
	}
	fresh, err := k.discover(ctx, recent)
	if err != nil {
		return Resource{}, err
	}
	resource, err := fresh.find(kind)
	if kind.Version != "" || !errors.Is(err, ErrNotServed) {
		return resource, err
	}
	omitted, unproven := k.omittedFrom(ctx, fresh)
	if unproven != nil {
		return Resource{}, unproven
	}
	if i := slices.IndexFunc(omitted, func(d definition) bool { return d.kind == kind.GroupKind() }); i >= 0 {
		return Resource{}, omitted[i].err()
	}
	return Resource{}, err
}

// Stored returns one version of every kind whose objects can be listed and deleted. If the member may have more, it
// returns those that it knows and an error.
func (k *Kinds) Stored(ctx context.Context) ([]Resource, error) {
	fresh, err := k.discover(ctx, recent)
	if err != nil {
		return nil, err
	}
	if fresh.failed != nil {
		return fresh.stored, fresh.failed
	}
	omitted, err := k.omittedFrom(ctx, fresh)
	// Nobody can list or delete the objects of a CRD that serves no version, so a namespace's deletion spares them.
	if i := slices.IndexFunc(omitted, func(d definition) bool { return d.served }); i >= 0 {
		err = omitted[i].err()
	}
	return fresh.stored, err
}

// Refresh discovers the member's kinds now.
func (k *Kinds) Refresh(ctx context.Context) error {
	_, err := k.discover(ctx, 0)
	return err
}

// Invalidate makes the next call discover again.
func (k *Kinds) Invalidate() {
	k.current.Store(nil)
}

func (k *Kinds) discover(ctx context.Context, maxAge time.Duration) (*catalog, error) {
	// The deadline comes first, so that callers who queue behind a hung request do not each wait in turn.
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	oldest := time.Now().Add(-maxAge)
	k.refreshing.Lock()
	defer k.refreshing.Unlock()
	if known := k.current.Load(); known != nil && known.taken.After(oldest) {
		return known, nil
	}

	fresh := &catalog{taken: time.Now(), versions: map[schema.GroupKind][]Resource{}}
	fresh.unready = k.ready(ctx)
	groups, lists, err := k.client.ServerGroupsAndResourcesWithContext(ctx)
	if err != nil && !errors.As(err, &fresh.failed) {
		return nil, fmt.Errorf("discovering the member's APIs: %w", err)
	}
	byVersion := map[string]int{}
	for i, list := range lists {
		byVersion[list.GroupVersion] = i
	}
	for _, group := range groups {
		for _, version := range group.Versions {
			i, found := byVersion[version.GroupVersion]
			if !found {
				continue
			}
			for _, api := range lists[i].APIResources {
				if strings.Contains(api.Name, "/") {
					continue
				}
				resource := Resource{
					GroupVersionResource: schema.GroupVersionResource{Group: group.Name, Version: version.Version, Resource: api.Name},
					Kind:                 api.Kind, Namespaced: api.Namespaced,
				}
				kind := resource.GroupKind()
				if len(fresh.versions[kind]) == 0 && slices.Contains(api.Verbs, "list") && slices.Contains(api.Verbs, "delete") {
					fresh.stored = append(fresh.stored, resource)
				}
				fresh.versions[kind] = append(fresh.versions[kind], resource)
			}
		}
	}
	k.current.Store(fresh)
	return fresh, nil
}

func (c *catalog) find(kind schema.GroupVersionKind) (Resource, error) {
	for _, resource := range c.versions[kind.GroupKind()] {
		if kind.Version == "" || kind.Version == resource.Version {
			return resource, nil
		}
	}
	if c.failed != nil {
		for version, err := range c.failed.Groups {
			if version.Group == kind.Group && (kind.Version == "" || kind.Version == version.Version) {
				return Resource{}, fmt.Errorf("discovering the member's API %s: %w", version, err)
			}
		}
	}
	if c.unready != nil {
		return Resource{}, c.unready
	}
	if kind.Version == "" {
		return Resource{}, fmt.Errorf("%w %s", ErrNotServed, kind.GroupKind())
	}
	return Resource{}, fmt.Errorf("%w %s in %s", ErrNotServed, kind.Kind, kind.GroupVersion())
}
