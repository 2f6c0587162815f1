package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
)

var (
	crdKind         = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
)

// namespaceCache briefly caches a list of one namespace, for the copies that leave it together.
type namespaceCache[T any] struct {
	load   func(ctx context.Context, namespace string) (T, error)
	recent *cache.Expiring
}

func newNamespaceCache[T any](load func(context.Context, string) (T, error)) namespaceCache[T] {
	return namespaceCache[T]{load: load, recent: cache.NewExpiring()}
}

func (s namespaceCache[T]) get(ctx context.Context, namespace string) (T, error) {
	const life = 250 * time.Millisecond
	if known, found := s.recent.Get(namespace); found {
		return known.(T), nil
	}
	result, err := s.load(ctx, namespace)
	if err == nil {
		s.recent.Set(namespace, result, life)
	}
	return result, err
}

// holdingsOf asks the member what would be lost with a copy. It fails while the answer may still change.
func (a *agent) holdingsOf(ctx context.Context, key object.Key, observed *unstructured.Unstructured, terms workv1alpha1.WithdrawalTerms) (deletion.Holdings, error) {
	holds, stage := deletion.Of(observed), deletion.StageOf(key.GroupKind())
	if stage == deletion.Containers && !terms.Prune {
		if err := a.addContent(ctx, &holds, key, observed); err != nil {
			return holds, fmt.Errorf("looking at what it holds: %w", err)
		}
	}
	if terms.Prune && holds.Data != "" && key.Namespace != "" {
		// Its pod would keep it for now, and get an empty one at its next start.
		user, err := a.retainedUser(ctx, key, observed)
		if user != "" {
			err = fmt.Errorf("%w for the retained %s, which mounts it, to be pruned too", errWaiting, user)
		}
		return holds, err
	}
	// Looking for a cluster-scoped owner takes a list of every claim, and no built-in kind is one.
	mayOwn := key.Namespace != "" || stage == deletion.CustomObjects
	if deletion.MayLoseData(terms) {
		// Only protected data matters now. An ordinary deletion is spared the list.
		mayOwn = stage == deletion.CustomObjects || key.GroupKind() == statefulSetKind
	}
	if !mayOwn || deletion.Decide(terms, holds).Action != deletion.Delete {
		return holds, nil
	}
	var owned []dataObject
	data, err := a.data.get(ctx, key.Namespace)
	if err == nil {
		owned, err = data.ownedBy(observed)
	}
	if err != nil {
		return holds, fmt.Errorf("looking for data that it owns: %w", err)
	}
	holds.Owned = namesOf(owned)
	holds.OwnedProtected = namesOf(slices.DeleteFunc(slices.Clone(owned), func(item dataObject) bool { return !deletion.Protected(item.meta) }))
	if stage == deletion.Support && key.Namespace != "" {
		holds.UsedBy, err = a.retainedUser(ctx, key, observed)
	}
	return holds, err
}

// addContent adds what the deletion of a Namespace or a CRD would take along.
func (a *agent) addContent(ctx context.Context, holds *deletion.Holdings, key object.Key, observed *unstructured.Unstructured) error {
	resources, namespace, failure := a.kindsIn(ctx, key, observed)
	owners := a.client.Owners(namespace)
	var derived []string
	for _, resource := range resources {
		items, err := a.client.List(ctx, resource, namespace, "")
		if errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		failure = cmp.Or(failure, err)
		for i := range items {
			item := &items[i]
			inner := object.Key{Group: resource.Group, Kind: resource.Kind, Namespace: item.Namespace, Name: item.Name}
			work := a.Source.Get(inner)
			if work != nil && work.DeletionTimestamp != nil && !deletion.Confirmed(work) && a.placed(item) || orphaningData(item) {
				return fmt.Errorf("%w for the copies in it to be withdrawn", errWaiting)
			}
			if item.Labels[flotillav1alpha1.PreservedLabel] == "true" {
				holds.Preserved = true
			}
			if item.DeletionTimestamp != nil || deletion.Incidental(inner.GroupKind(), item) {
				continue
			}
			switch abandoned, err := owners.Abandoned(ctx, item); {
			case err != nil:
				failure = cmp.Or(failure, err)
			case abandoned:
			case len(item.OwnerReferences) > 0:
				derived = append(derived, inner.String())
			default:
				holds.Content = append(holds.Content, inner.String())
			}
		}
	}
	// One object settles it, whatever could not be read.
	if holds.Content = append(holds.Content, derived...); len(holds.Content) > 0 {
		return nil
	}
	return failure
}

// kindsIn returns where to look for the content of a Namespace or a CRD. With an error, there may be more.
func (a *agent) kindsIn(ctx context.Context, key object.Key, observed *unstructured.Unstructured) (resources []remote.Resource, namespace string, err error) {
	if key.IsNamespace() {
		resources, err = a.client.Stored(ctx)
		return slices.DeleteFunc(slices.Clone(resources), func(r remote.Resource) bool {
			return !r.Namespaced || deletion.Transient(r.GroupKind())
		}), key.Name, err
	}
	group, _, _ := unstructured.NestedString(observed.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(observed.Object, "spec", "names", "kind")
	resource, err := a.client.Find(ctx, schema.GroupVersionKind{Group: group, Kind: kind})
	if errors.Is(err, remote.ErrNotServed) {
		return nil, metav1.NamespaceAll, nil
	} else if err != nil {
		return nil, metav1.NamespaceAll, err
	}
	return []remote.Resource{resource}, metav1.NamespaceAll, nil
}

// retainedUser names a retained workload that still runs and needs this copy, if there is one.
func (a *agent) retainedUser(ctx context.Context, key object.Key, observed *unstructured.Unstructured) (string, error) {
	staying, undecided := a.order.workloadsIn(key.Namespace)
	for _, user := range slices.Concat(staying, undecided) {
		resource, err := a.client.Find(ctx, user.GroupKind().WithVersion(""))
		if errors.Is(err, remote.ErrNotServed) {
			continue
		} else if err != nil {
			return "", err
		}
		workload, err := a.client.Object(resource, user).Get(ctx)
		if err != nil {
			return "", err
		}
		if workload == nil || workload.GetDeletionTimestamp() != nil {
			continue
		}
		// A script that fails leaves it unknown what the workload needs.
		needs, err := a.Kinds.Rules(workload.GroupVersionKind()).Dependencies(workload)
		if err != nil || deletion.SelectsPodsOf(observed, workload) || slices.ContainsFunc(needs, func(need interpreter.Dependency) bool {
			return need.Kind == key.Kind && (need.Name == key.Name || need.LabelSelector != nil)
		}) {
			if slices.Contains(undecided, user) {
				return "", fmt.Errorf("%w for %s, which uses it, to go first", errWaiting, user)
			}
			return user.String(), nil
		}
	}
	return "", nil
}
