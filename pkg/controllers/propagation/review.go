package propagation

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/simulate"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/explain"
	"github.com/flotilla-federation/flotilla/pkg/works/plan"
)

// Simulate returns the outcome for each object that a proposal would have reconciled. It changes nothing.
func (c *Controller) Simulate(ctx context.Context, proposal simulate.Proposal) (map[object.Key]*plan.Outcome, error) {
	return simulate.Run(ctx, simulate.Hub{
		Store: c.store, Works: c.Works, Templates: c.templates.Draft(ctx), Scheme: c.Client.Scheme(), Revision: c.revisions.Reader(), Queueing: c.Queue != nil,
		List: func(kind client.Object) ([]any, error) {
			informer, err := c.Informers.GetInformer(ctx, kind)
			if err != nil {
				return nil, err
			}
			return informer.(toolscache.SharedIndexInformer).GetStore().List(), nil
		},
	}, proposal)
}

// Explain fills in why an object is where it is, as far as the caller may know.
func (c *Controller) Explain(ctx context.Context, caller *authz.Caller, asked *reviewv1alpha1.Explanation) error {
	named, kinds := asked.Spec.Resource, templates.NewResolver(c.Discovery)
	resource, err := resourceOf(ctx, kinds, named)
	if err != nil {
		return err
	}
	// This comes before any look at the object, so that a rejection does not tell whether it exists.
	if !caller.MayRead(ctx, resource.GroupResource(), named.Namespace, named.Name) {
		return caller.Forbidden("get", resource.GroupResource(), named.Namespace, named.Name)
	}
	key := object.KeyOfReference(named)
	in := c.store.Snapshot(key)
	if in.Found.State != templates.Present {
		// The hub watches only the kinds that something selects.
		switch live, err := c.Dynamic.Resource(resource).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{}); {
		case err == nil:
			in = c.store.WithTemplate(in, live)
		case !apierrors.IsNotFound(err), in.Binding == nil && in.Withdrawal == nil:
			return err
		}
	}
	eventsIn := cmp.Or(key.Namespace, metav1.NamespaceDefault)
	mayListEvents := caller.May(ctx, "list", corev1.Resource("events"), eventsIn, "")
	facts := reconcile.Explain(in, &c.store.Ledgers, &reconcile.DryRun{Stored: c.revisions.Reader()}, mayListEvents)
	if key.Kind == "FederatedResourceQuota" && object.ReservedKind(key.GroupKind()) {
		// Its Works are under the key of its copies.
		copies := c.store.Snapshot(object.Key{Kind: quota.CopyKind.Kind, Namespace: key.Namespace, Name: key.Name})
		facts.Works, facts.Assigned = copies.Reports(nil).Works, len(copies.Works) > 0
	}
	if mayListEvents && len(facts.Standings) > 0 && facts.Binding == nil && facts.Problem == "" && !facts.Dormant {
		facts.Problem = c.lastFailure(ctx, eventsIn, facts.Template)
	}
	asked.Status = explain.Explain(facts, func(other explain.Reference) bool {
		served, err := kinds.Find(ctx, reconcile.KindOf(other))
		// A kind that is not served has no objects to give away, only the name that a dependency asks for.
		resource, _ := meta.UnsafeGuessKindToResource(reconcile.KindOf(other))
		if served != nil {
			resource.Resource = served.Name
		}
		return err == nil && caller.MayRead(ctx, resource.GroupResource(), other.Namespace, other.Name)
	})
	return nil
}

// lastFailure returns why the API server has rejected a template's first binding. Only an Event has that.
func (c *Controller) lastFailure(ctx context.Context, namespace string, template metav1.Object) string {
	var list corev1.EventList
	about := client.MatchingFields{"involvedObject.uid": string(template.GetUID()), "reason": "ApplyPolicyFailed"}
	if err := c.Client.List(ctx, &list, client.InNamespace(namespace), about); err != nil {
		return err.Error()
	}
	if len(list.Items) == 0 {
		return ""
	}
	return slices.MaxFunc(list.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) }).Message
}

// resourceOf checks a reference, and returns its resource. It asks discovery, since a right must not rest on a stale mapping.
func resourceOf(ctx context.Context, kinds *templates.Resolver, named explain.Reference) (schema.GroupVersionResource, error) {
	reject := func(format string, args ...any) (schema.GroupVersionResource, error) {
		return schema.GroupVersionResource{}, apierrors.NewBadRequest("spec.resource: " + fmt.Sprintf(format, args...))
	}
	version, err := schema.ParseGroupVersion(named.APIVersion)
	switch {
	case named.APIVersion == "" || named.Kind == "" || named.Name == "":
		return reject("apiVersion, kind and name are required")
	case err != nil || !object.WellFormed(version):
		return reject("apiVersion %q is not a version or a group/version", named.APIVersion)
	case len(rest.IsValidPathSegmentName(named.Name))+len(rest.IsValidPathSegmentName(named.Namespace)) > 0:
		return reject("no object can have the name %q in the namespace %q", named.Name, named.Namespace)
	case named.UID != "" || named.ResourceVersion != "":
		return reject("the object is explained as it is now, so leave out uid and resourceVersion")
	}
	switch resource, err := kinds.Find(ctx, version.WithKind(named.Kind)); {
	case err != nil:
		return schema.GroupVersionResource{}, err
	case resource == nil || !slices.Contains(resource.Verbs, "get"):
		return reject("the hub has no objects of the kind %s in %s", named.Kind, named.APIVersion)
	case resource.Namespaced && named.Namespace == "":
		return reject("the kind %s needs a namespace", named.Kind)
	case !resource.Namespaced && named.Namespace != "":
		return reject("the kind %s has no namespace", named.Kind)
	default:
		return version.WithResource(resource.Name), nil
	}
}
