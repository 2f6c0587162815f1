package propagation

import (
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// workloadEntry starts the name under which a Workload is in a binding's requiredBy. No binding can have such a name.
const workloadEntry = "workload/"

var requestKinds = []schema.GroupVersionKind{provisioning.RequestV1, provisioning.RequestV1beta1, provisioning.TemplateKind}

// requests sends a Workload's ProvisioningRequests and their PodTemplates to the Workload's member. They have no
// policy: their bindings are required by the Workload, much as a dependency's is by its parent.
type requests struct {
	c *Controller

	mu sync.Mutex
	// members holds the member of each Workload that has one and has checks. It is complete before the first pass
	// and never goes back in time, so a Workload that is not in it has sent no copy that is still wanted.
	members map[types.UID]string
	// controllers holds the controller of each request and template, and followers is the reverse.
	controllers map[object.Key]object.Key
	followers   map[object.Key]sets.Set[object.Key]
}

// route is where an object goes on a Workload's account. The zero route is for an object that is left to policies.
type route struct {
	// workload is set if the object is a Workload's. Its member may not be known yet.
	workload, member string
	// unknown is set if it cannot be told whose the object is.
	unknown bool
}

func newRequests(c *Controller) *requests {
	return &requests{c: c, members: map[types.UID]string{}, controllers: map[object.Key]object.Key{}, followers: map[object.Key]sets.Set[object.Key]{}}
}

func (r *requests) hooks() hooks {
	if !r.c.Queueing {
		return hooks{}
	}
	return hooks{watches: watches{&kueue.Workload{}: r.workloadChanged}, published: r.published, kinds: r.kinds}
}

func (r *requests) workloadChanged(obj metav1.Object, deleted bool) {
	w := obj.(*kueue.Workload)
	var member string
	if !deleted && len(w.Status.AdmissionChecks) > 0 {
		member = provisioning.MemberOf(w)
	}
	r.mu.Lock()
	before := r.members[w.UID]
	if r.members[w.UID] = member; member == "" {
		delete(r.members, w.UID)
	}
	r.mu.Unlock()
	if member == before {
		return
	}
	for _, kind := range requestKinds {
		r.c.templates.Want(kind)
	}
	r.wake(keyIn(w.Namespace, provisioning.WorkloadKind, w.Name))
}

func (r *requests) kinds() []schema.GroupVersionKind {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.members)+len(r.controllers) == 0 {
		return nil
	}
	return requestKinds
}

// concerns reports whether an object is of a kind that a Workload may send.
func (r *requests) concerns(key object.Key) bool {
	kind := key.GroupKind()
	return r.c.Queueing && (kind == provisioning.RequestV1.GroupKind() || kind == provisioning.TemplateKind.GroupKind())
}

// choose reports whether the pass's template is kept from policies, and picks the version that its member serves.
func (r *requests) choose(p *pass) bool {
	to := r.route(p)
	if served := p.found.ByAPIVersion[provisioning.VersionOn(p.view.byName[to.member])]; served != nil {
		p.template = served
	}
	// A claim shows that the template has been found to be no Workload's before.
	return to.workload != "" || to.unknown && match.ClaimOn(p.template) == match.Claim{}
}

// required reports whether the pass's template has a member to go to.
func (r *requests) required(p *pass) bool { return r.route(p).member != "" }

// require gives the binding of a Workload's object its one cluster, and reports whether it is such a binding.
func (r *requests) require(p *pass, next *binding.Binding) bool {
	to, spec := r.route(p), &next.Spec
	if to.unknown && len(spec.RequiredBy) == 1 && strings.HasPrefix(spec.RequiredBy[0].Name, workloadEntry) {
		to.workload = strings.TrimPrefix(spec.RequiredBy[0].Name, workloadEntry)
		for _, stored := range spec.RequiredBy[0].Clusters {
			to.member = stored.Name
		}
	}
	if to.workload == "" {
		return false
	}
	entry := workv1alpha2.BindingSnapshot{Namespace: p.key.Namespace, Name: workloadEntry + to.workload}
	if member := p.view.byName[to.member]; member != nil && member.DeletionTimestamp == nil {
		entry.Clusters = []workv1alpha2.TargetCluster{{Name: member.Name}}
	}
	spec.RequiredBy, spec.Placement, spec.Clusters = []workv1alpha2.BindingSnapshot{entry}, nil, nil
	spec.ConflictResolution, spec.PreserveResourcesOnDeletion = policyv1alpha1.ConflictAbort, new(false)
	return true
}

// route returns the route of the pass's template.
func (r *requests) route(p *pass) route {
	switch {
	case !r.concerns(p.key):
		return route{}
	case p.template == nil:
		return route{unknown: true}
	case object.Reserved(p.key, p.template.GetLabels()):
		return route{}
	case p.key.Kind != provisioning.TemplateKind.Kind:
		r.follow(p.key, controllerOf(p.template, provisioning.WorkloadKind))
		return r.routeOf(p.template)
	}
	owner := controllerOf(p.template, provisioning.RequestV1)
	if r.follow(p.key, owner); owner == nil {
		return route{}
	}
	r.c.templates.Want(provisioning.RequestV1beta1)
	request := r.c.templates.Get(keyIn(p.key.Namespace, provisioning.RequestV1, owner.Name)).Newest
	if request == nil || request.GetUID() != owner.UID {
		// If the request is gone, the template is about to be.
		return route{unknown: true}
	}
	return r.routeOf(request)
}

func (r *requests) routeOf(request *unstructured.Unstructured) route {
	owner := controllerOf(request, provisioning.WorkloadKind)
	if owner == nil {
		return route{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// A request only ever goes to the one member that it names, so its status cannot be another's.
	if member := r.members[owner.UID]; member == request.GetAnnotations()[provisioning.MemberAnnotation] {
		return route{workload: owner.Name, member: member}
	}
	return route{workload: owner.Name}
}

// follow asks for a pass of an object whenever its controller, which may be nil, has changed. It comes before that
// controller is read, so that no change is missed.
func (r *requests) follow(key object.Key, owner *metav1.OwnerReference) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if before, known := r.controllers[key]; known {
		if delete(r.controllers, key); r.followers[before].Delete(key).Len() == 0 {
			delete(r.followers, before)
		}
	}
	if owner == nil {
		return
	}
	controller := keyIn(key.Namespace, schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind), owner.Name)
	if r.controllers[key] = controller; r.followers[controller] == nil {
		r.followers[controller] = sets.New[object.Key]()
	}
	r.followers[controller].Insert(key)
}

// published passes news of a request on to its templates.
func (r *requests) published(p *pass) {
	if !r.concerns(p.key) {
		return
	}
	if p.found.State == templates.Absent {
		r.follow(p.key, nil)
	}
	r.wake(p.key)
}

func (r *requests) wake(controller object.Key) {
	r.mu.Lock()
	followers := r.followers[controller].UnsortedList()
	r.mu.Unlock()
	if len(followers) > 0 {
		r.c.specQueue.AddWithOpts(r.c.urgency(), followers...)
	}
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
