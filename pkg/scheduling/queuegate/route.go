package queuegate

import (
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// RequiredByPrefix starts the name under which a Workload is in a binding's requiredBy. No binding can have such a name.
const RequiredByPrefix = "workload/"

// Route sends a Workload's ProvisioningRequest, or a PodTemplate of that request, to the Workload's member. Such an
// object has no policy: the Workload requires its binding, much as a parent requires that of a dependency. The zero
// Route leaves the object to policies.
type Route struct {
	// Workload is set if the object belongs to one. Its Member may not be known yet.
	Workload, Member string
	// Unknown is set if the object's owner cannot be read.
	Unknown bool
}

// Routable reports whether a Workload may send objects of a kind.
func Routable(kind schema.GroupKind) bool {
	return kind == provisioning.RequestV1.GroupKind() || kind == provisioning.TemplateKind.GroupKind()
}

// ExcludesPolicies reports whether no policy may select the template.
func (r Route) ExcludesPolicies(template metav1.Object) bool {
	// A claim shows that an earlier reconcile found the template to belong to no Workload.
	return r.Workload != "" || r.Unknown && match.ClaimOn(template) == match.Claim{}
}

// Require gives the binding of a Workload's object its one cluster, and reports whether it is such a binding.
func (r Route) Require(b *binding.Binding, clusters map[string]*clusterv1alpha1.Cluster) bool {
	spec := &b.Spec
	if r.Unknown && len(spec.RequiredBy) == 1 && strings.HasPrefix(spec.RequiredBy[0].Name, RequiredByPrefix) {
		r.Workload = strings.TrimPrefix(spec.RequiredBy[0].Name, RequiredByPrefix)
		for _, stored := range spec.RequiredBy[0].Clusters {
			r.Member = stored.Name
		}
	}
	if r.Workload == "" {
		return false
	}
	entry := workv1alpha2.BindingSnapshot{Namespace: b.Namespace, Name: RequiredByPrefix + r.Workload}
	if member := clusters[r.Member]; member != nil && member.DeletionTimestamp == nil {
		entry.Clusters = []workv1alpha2.TargetCluster{{Name: member.Name}}
	}
	spec.RequiredBy, spec.Placement, spec.Clusters = []workv1alpha2.BindingSnapshot{entry}, nil, nil
	spec.ConflictResolution, spec.PreserveResourcesOnDeletion = policyv1alpha1.ConflictAbort, new(false)
	return true
}

// TemplateGetter returns the newest version of another template, or nil. It starts a watch of kind if there is none.
type TemplateGetter func(kind schema.GroupVersionKind, key object.Key) *unstructured.Unstructured

// routes is the part of a Cache that Routes are read from.
type routes struct {
	mu sync.Mutex
	// members holds the member of each Workload that has one and has admission checks. It is complete before the first
	// reconcile and never goes back in time, so a Workload that is not in it has sent no copy that is still wanted.
	members map[types.UID]string
	// controllers holds the controller of each request and PodTemplate, and dependents is the reverse.
	controllers map[object.Key]object.Key
	dependents  map[object.Key]sets.Set[object.Key]
}

// UpdateRoute takes a Workload from a watch, and never from a write. If its member has changed, it returns its requests.
func (r *routes) UpdateRoute(w *kueue.Workload, deleted bool) (requests []object.Key, changed bool) {
	var member string
	if !deleted && len(w.Status.AdmissionChecks) > 0 {
		member = MemberOf(w)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if member == r.members[w.UID] {
		return nil, false
	}
	if r.members[w.UID] = member; member == "" {
		delete(r.members, w.UID)
	}
	return r.dependents[keyIn(w.Namespace, provisioning.WorkloadKind, w.Name)].UnsortedList(), true
}

// KindsInUse returns the kinds of template that must be watched for the sake of Routes.
func (r *routes) KindsInUse() []schema.GroupVersionKind {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.members)+len(r.controllers) == 0 {
		return nil
	}
	return []schema.GroupVersionKind{provisioning.RequestV1, provisioning.RequestV1beta1, provisioning.TemplateKind}
}

// Reconciled records the controller of a template, which may be nil. It returns the templates whose Route may have
// changed: those that this one controls, and itself if its controller is new, since that may have changed unnoticed.
func (r *routes) Reconciled(key object.Key, template *unstructured.Unstructured) []object.Key {
	if !Routable(key.GroupKind()) {
		return nil
	}
	var controller object.Key
	if kind, owner := routeOwner(key, template); owner != nil {
		controller = keyIn(key.Namespace, kind, owner.Name)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	affected, before := r.dependents[key].UnsortedList(), r.controllers[key]
	if controller == before {
		return affected
	}
	if delete(r.controllers, key); r.dependents[before].Delete(key).Len() == 0 {
		delete(r.dependents, before)
	}
	if controller == (object.Key{}) {
		return affected
	}
	r.controllers[key], r.dependents[controller] = controller, r.dependents[controller].Union(sets.New(key))
	return append(affected, key)
}

func (r *routes) route(key object.Key, template *unstructured.Unstructured, get TemplateGetter) Route {
	if !Routable(key.GroupKind()) {
		return Route{}
	}
	switch kind, owner := routeOwner(key, template); {
	case owner == nil:
		return Route{Unknown: template == nil}
	case kind == provisioning.WorkloadKind:
		return r.routeOfRequest(template)
	default:
		request := get(kind, keyIn(key.Namespace, kind, owner.Name))
		if request == nil || request.GetUID() != owner.UID {
			// If the request is gone, the PodTemplate is about to be.
			return Route{Unknown: true}
		}
		return r.routeOfRequest(request)
	}
}

func (r *routes) routeOfRequest(request *unstructured.Unstructured) Route {
	owner := controllerOf(request, provisioning.WorkloadKind)
	if owner == nil {
		return Route{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// A request only ever goes to the one member that it names, so its status cannot be another's.
	if member := r.members[owner.UID]; member == request.GetAnnotations()[provisioning.MemberAnnotation] {
		return Route{Workload: owner.Name, Member: member}
	}
	return Route{Workload: owner.Name}
}

// routeOwner returns the Workload that controls a request, or the request that controls a PodTemplate, or nil.
func routeOwner(key object.Key, template *unstructured.Unstructured) (schema.GroupVersionKind, *metav1.OwnerReference) {
	kind := provisioning.WorkloadKind
	if key.Kind == provisioning.TemplateKind.Kind {
		kind = provisioning.RequestV1beta1
	}
	if template == nil || object.Reserved(key, template.GetLabels()) {
		return kind, nil
	}
	return kind, controllerOf(template, kind)
}

// controllerOf returns an object's controller if that is of this kind, in any version.
func controllerOf(obj metav1.Object, kind schema.GroupVersionKind) *metav1.OwnerReference {
	owner := metav1.GetControllerOfNoCopy(obj)
	if owner == nil || schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() != kind.GroupKind() {
		return nil
	}
	return owner
}

func keyIn(namespace string, kind schema.GroupVersionKind, name string) object.Key {
	return object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}
