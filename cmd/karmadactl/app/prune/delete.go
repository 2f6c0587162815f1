package prune

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

const pollInterval = 250 * time.Millisecond

var (
	errChanged = errors.New("it has changed since it was listed")

	// conflicts come from the hub, which writes the same object for each member that confirms.
	conflicts = wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}
)

// Result is what has become of a copy.
type Result struct {
	Copy

	// Done is set if the copy has been removed as its listing said. Outcome tells that, or what happened instead.
	Done    bool
	Outcome string
}

// Delete asks for the listed copies to be deleted, each only if it is still as it was listed, and waits for their
// members. What is not done within the timeout is still carried out later.
func Delete(ctx context.Context, hub client.Client, copies []Copy, timeout time.Duration) []Result {
	results := make([]Result, len(copies))
	var pending []*Result
	for i, c := range copies {
		results[i] = Result{Copy: c, Outcome: "not deleted yet"}
		if err := c.request(ctx, hub); err != nil {
			results[i].Outcome = "not deleted: " + err.Error()
		} else {
			pending = append(pending, &results[i])
		}
	}
	// Whatever ends the wait, each result has the last that is known.
	_ = wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(context.Context) (bool, error) {
		pending = slices.DeleteFunc(pending, func(r *Result) bool {
			final, err := r.follow(ctx, hub)
			if err != nil {
				r.Outcome = "not known to be deleted: " + err.Error()
			}
			return final
		})
		return len(pending) == 0, nil
	})
	return results
}

// request makes the one write that has a copy deleted.
func (c Copy) request(ctx context.Context, hub client.Client) error {
	switch c.State {
	case Retained:
		return markPruned(ctx, hub, c.Key, c.entry)
	case Pruning:
		return nil
	case Held:
	}
	return retry.RetryOnConflict(conflicts, func() error {
		b, err := bindingOf(ctx, hub, c.Key)
		if err != nil {
			return err
		}
		if b == nil || b.UID != c.binding.UID || lastCopies(b)[c.Cluster] == "" {
			return errChanged
		}
		return patch(ctx, hub, binding.AsObject(b), operation{Op: "remove", Path: lastCopies(b)[c.Cluster]})
	})
}

func markPruned(ctx context.Context, hub client.Client, key object.Key, listed withdrawal.Entry) error {
	return retry.RetryOnConflict(conflicts, func() error {
		record, err := withdrawalOf(ctx, hub, key)
		if err != nil {
			return err
		}
		at := slices.Index(record.Spec.Entries, listed)
		if at < 0 {
			return errChanged
		}
		return patch(ctx, hub, record, operation{Op: "add", Path: fmt.Sprintf("/spec/entries/%d/prune", at), Value: true})
	})
}

// follow brings a result up to date, and reports whether it is final.
func (r *Result) follow(ctx context.Context, hub client.Client) (bool, error) {
	// The binding is read first: by the time that it says the hub has acted, the Withdrawal names the copy.
	b, err := bindingOf(ctx, hub, r.Key)
	if err != nil {
		return false, err
	}
	record, err := withdrawalOf(ctx, hub, r.Key)
	if err != nil {
		return false, err
	}
	cluster := &clusterv1alpha1.Cluster{}
	if err := hub.Get(ctx, client.ObjectKey{Name: r.Cluster}, cluster); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	at := slices.IndexFunc(record.Spec.Entries, func(entry withdrawal.Entry) bool {
		return entry.Cluster == r.Cluster && entry.TemplateUID == r.template
	})
	switch {
	case cluster.UID == "" || r.State != Held && cluster.UID != r.entry.ClusterUID:
		r.Outcome = "not known to be deleted: the cluster has left the fleet"
	case r.State == Held && b != nil && !binding.StatusCurrent(b):
		return false, nil
	case b != nil && b.Spec.Resource.UID == r.template && binding.WantedClusters(b).Has(r.Cluster):
		r.Outcome = "wanted there again, so the member keeps it or gets it anew"
	case at < 0 && r.State == Held && ptr.Deref(r.binding.Spec.PreserveResourcesOnDeletion, false):
		r.Done, r.Outcome = true, "released"
	case at < 0:
		r.Done, r.Outcome = true, "deleted"
	case withdrawal.Retained(record.Spec.Entries[at]):
		entry := record.Spec.Entries[at]
		if r.State == Held && holdsData(r.Key) && !entry.Protected && entry.Retained != deletion.ProtectedOnMember {
			// Its listing has warned of the data.
			return false, markPruned(ctx, hub, r.Key, entry)
		}
		r.Outcome = "retained, since " + entry.Retained
		if r.State != Held {
			r.Outcome += "; remove its label deletion-protected on the member, and prune it again"
			break
		}
		if deletion.OnlyData(entry.Retained) {
			r.Done, r.Outcome = true, "deleted; "+entry.Retained
		}
		r.Outcome += "; prune it again to delete that too"
	case !cluster.IsReady():
		r.Outcome = "not deleted yet: the cluster is not ready, and is told when it is back"
		return false, nil
	default:
		r.Outcome = "not deleted yet: the member goes on, and karmadactl why says what it waits for"
		return false, nil
	}
	return true, nil
}

// withdrawalOf returns an empty Withdrawal for an object that has none.
func withdrawalOf(ctx context.Context, hub client.Reader, key object.Key) (*flotillav1alpha1.Withdrawal, error) {
	record := &flotillav1alpha1.Withdrawal{}
	return record, client.IgnoreNotFound(hub.Get(ctx, client.ObjectKey{Name: key.UniqueName()}, record))
}

// bindingOf returns nil for an object that has no binding.
func bindingOf(ctx context.Context, hub client.Reader, key object.Key) (*binding.Binding, error) {
	for _, name := range []string{key.BindingName(), key.UniqueName()} {
		b := &binding.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: name}}
		if err := hub.Get(ctx, client.ObjectKeyFromObject(b), binding.AsObject(b)); client.IgnoreNotFound(err) != nil {
			return nil, err
		} else if err == nil && binding.Key(b) == key {
			return b, nil
		}
	}
	return nil, nil
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// patch changes one field of exactly the version that was read, and so keeps fields that this program does not know.
func patch(ctx context.Context, hub client.Client, obj client.Object, change operation) error {
	body, err := json.Marshal([]operation{{Op: "replace", Path: "/metadata/resourceVersion", Value: obj.GetResourceVersion()}, change})
	if err != nil {
		return err
	}
	return hub.Patch(ctx, obj, client.RawPatch(types.JSONPatchType, body))
}
