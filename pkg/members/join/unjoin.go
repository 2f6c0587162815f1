package join

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// UnjoinOptions says which cluster to remove, and how.
type UnjoinOptions struct {
	// Name of the Cluster.
	Name string
	// Namespace holds the hub's accounts on the member. Empty means that of the Cluster's Secret.
	// For Unregister it holds the agent, and must be set.
	Namespace string
	// Wait bounds the whole unjoin.
	Wait time.Duration
	// Preserve leaves every copy running.
	Preserve bool
	// Force drops the Cluster's finalizers if it has not gone in time.
	Force bool
	// DryRun stops after the checks, having written nothing.
	DryRun bool
}

// Leftover is a group of objects that an unjoin left on the member.
type Leftover struct {
	// Why completes "left on the member".
	Why string
	// Objects are named by kind, namespace and name. There are none if they could not be listed.
	Objects []string
}

// Unjoin deletes a Cluster and waits for it to go. Unless member is nil, it then removes the hub's accounts from
// the member. It returns what stays on the member, also with an error.
func Unjoin(ctx context.Context, hub, member *rest.Config, opts UnjoinOptions) ([]Leftover, error) {
	return leave(ctx, hub, opts, func(ctx context.Context, cluster *clusterv1alpha1.Cluster, timeout time.Duration) (installation, error) {
		if cluster.Spec.SyncMode == clusterv1alpha1.Pull {
			return nil, fmt.Errorf("cluster %q is in Pull mode: use unregister", cluster.Name)
		}
		found, err := connectToMember(ctx, member, cluster, timeout)
		return accessOf(found, cluster, opts.Namespace), err
	})
}

// installation is what the hub has on a member besides its copies: accounts, or an agent.
type installation interface {
	removable() bool
	// remove returns what stays.
	remove(ctx context.Context) []Leftover
}

// leave removes a Cluster, and then the installation that find has returned for it.
func leave(ctx context.Context, hub *rest.Config, opts UnjoinOptions,
	find func(ctx context.Context, cluster *clusterv1alpha1.Cluster, timeout time.Duration) (installation, error),
) ([]Leftover, error) {
	if opts.Wait <= 0 {
		return nil, fmt.Errorf("--wait must be positive, not %s", opts.Wait)
	}
	deadline := time.Now().Add(opts.Wait)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	// No step but the wait for the hub may take more than this.
	step := min(opts.Wait/4, 5*time.Second)

	u := unjoining{opts: opts, step: step, cluster: &clusterv1alpha1.Cluster{}}
	var err error
	if u.hub, err = connect("hub", hub); err != nil {
		return nil, err
	}
	if err := u.hub.Get(ctx, client.ObjectKey{Name: opts.Name}, u.cluster); err != nil {
		return nil, fmt.Errorf("reading the Cluster on the hub: %w", err)
	}
	access, err := find(ctx, u.cluster, step)
	if err != nil || opts.DryRun {
		return nil, err
	}

	// The wait ends early enough for what follows it: a report, and perhaps some requests.
	reserve := step / 5
	if opts.Force || access.removable() {
		reserve = step
	}
	left, err := u.removeCluster(ctx, deadline.Add(-reserve))
	if err != nil {
		return left, err
	}
	return append(left, access.remove(ctx)...), nil
}

type unjoining struct {
	hub  server
	opts UnjoinOptions
	step time.Duration
	// cluster is kept as it was last seen.
	cluster *clusterv1alpha1.Cluster
}

// removeCluster returns the copies that stay on the member.
func (u *unjoining) removeCluster(ctx context.Context, deadline time.Time) ([]Leftover, error) {
	// Works go with their Cluster, so this is the last chance to learn what the member has.
	copies, listErr := u.listCopies(ctx)
	leaving := func(why string, copies []string) []Leftover {
		if listErr != nil {
			return []Leftover{{Why: fmt.Sprintf("%s (the hub could not list them: %v)", why, listErr)}}
		}
		if len(copies) == 0 {
			return nil
		}
		return []Leftover{{Why: why, Objects: copies}}
	}

	if u.opts.Preserve {
		patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:"true"}}}`, flotillav1alpha1.PreserveAnnotation)
		if err := u.hub.Patch(ctx, u.cluster, client.RawPatch(types.MergePatchType, []byte(patch))); err != nil {
			return nil, fmt.Errorf("marking the Cluster's copies to be preserved: %w", err)
		}
	}
	preserved := u.cluster.Annotations[flotillav1alpha1.PreserveAnnotation] == "true"

	gone, err := u.deleteAndWait(ctx, deadline)
	switch {
	case err != nil:
		return nil, err
	case !gone && !u.opts.Force:
		return leaving("the hub's copies, unless it has removed them by now", copies.all), fmt.Errorf(
			"cluster %q is still being removed at the end of --wait=%s: the hub goes on until the member confirms or turns unready; --force gives up on it",
			u.opts.Name, u.opts.Wait)
	case !gone:
		patch := fmt.Sprintf(`{"metadata":{"uid":%q,"finalizers":null}}`, u.cluster.UID)
		if err := u.hub.Patch(ctx, u.cluster, client.RawPatch(types.MergePatchType, []byte(patch))); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("dropping the Cluster's finalizers: %w", err)
		}
		return leaving("the hub's copies, whose removal it did not confirm in time", copies.all), nil
	case !u.cluster.IsReady():
		return leaving("the hub's copies, because the member is not ready", copies.all), nil
	case preserved:
		return leaving("the hub's copies, preserved", copies.all), nil
	}
	return append(leaving("namespaces, and copies that their policy preserves", copies.kept), retainedOn(u.cluster)...), nil
}

// retainedOn returns the copies that the member has released for what they hold, as the hub has listed them.
func retainedOn(cluster *clusterv1alpha1.Cluster) []Leftover {
	list := strings.TrimSpace(cluster.Annotations[flotillav1alpha1.RetainedAnnotation])
	if list == "" {
		return nil
	}
	return []Leftover{{Why: "copies that were retained, and are no longer managed", Objects: slices.Sorted(strings.SplitSeq(list, "\n"))}}
}

// copyList names a member's copies, and those among them that even a clean removal keeps.
type copyList struct{ all, kept []string }

func (u *unjoining) listCopies(ctx context.Context) (copyList, error) {
	ctx, cancel := context.WithTimeout(ctx, u.step)
	defer cancel()
	var works workv1alpha1.WorkList
	if err := u.hub.List(ctx, &works, client.InNamespace(clusterv1alpha1.ExecutionNamespacePrefix+u.opts.Name)); err != nil {
		return copyList{}, err
	}
	return copiesIn(works.Items)
}

func copiesIn(works []workv1alpha1.Work) (copyList, error) {
	var copies copyList
	for _, work := range works {
		for _, manifest := range work.Spec.Workload.Manifests {
			var obj metav1.PartialObjectMetadata
			if err := json.Unmarshal(manifest.Raw, &obj); err != nil {
				return copyList{}, fmt.Errorf("reading Work %s: %w", work.Name, err)
			}
			key := object.Key{Group: obj.GroupVersionKind().Group, Kind: obj.Kind, Namespace: obj.Namespace, Name: obj.Name}
			copies.all = append(copies.all, key.String())
			if preserve := work.Spec.PreserveResourcesOnDeletion; preserve != nil && *preserve || key.IsNamespace() && work.DeletionTimestamp == nil {
				copies.kept = append(copies.kept, key.String())
			}
		}
	}
	slices.Sort(copies.all)
	slices.Sort(copies.kept)
	return copies, nil
}

// deleteAndWait watches, and does not poll, because only the Cluster's very last state tells whether the hub
// emptied the member or gave up on it.
func (u *unjoining) deleteAndWait(ctx context.Context, deadline time.Time) (gone bool, err error) {
	waiting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	uid := u.cluster.UID
	named := client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector("metadata.name", u.opts.Name)}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
			list := &clusterv1alpha1.ClusterList{}
			return list, u.hub.List(ctx, list, &client.ListOptions{Raw: &opts}, named)
		},
		WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
			return u.hub.Watch(ctx, &clusterv1alpha1.ClusterList{}, &client.ListOptions{Raw: &opts}, named)
		},
	}
	deleted := false
	_, err = watchtools.UntilWithSync(waiting, source, &clusterv1alpha1.Cluster{},
		func(cache.Store) (bool, error) {
			err := u.hub.Delete(waiting, u.cluster, client.Preconditions{UID: &uid})
			if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
				return true, nil
			}
			deleted = err == nil
			return false, err
		},
		func(event watch.Event) (bool, error) {
			seen, ok := event.Object.(*clusterv1alpha1.Cluster)
			if !ok {
				return false, nil
			}
			if seen.UID != uid {
				return true, nil
			}
			u.cluster = seen.DeepCopy()
			return event.Type == watch.Deleted, nil
		})
	switch {
	case err == nil:
		return true, nil
	case !deleted:
		return false, fmt.Errorf("deleting the Cluster: %w", err)
	case time.Now().Before(deadline):
		return false, fmt.Errorf("stopped waiting, but the hub goes on removing cluster %q: %w", u.opts.Name, err)
	}
	return false, nil
}
