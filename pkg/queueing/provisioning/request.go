package provisioning

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// The kind that owns requests, and the kind that they own.
var (
	WorkloadKind = kueue.GroupVersion.WithKind("Workload")
	TemplateKind = corev1.SchemeGroupVersion.WithKind("PodTemplate")
)

// Demand is what every attempt of a check asks for.
type Demand struct {
	workload *kueue.Workload
	check    string
	config   *kueue.ProvisioningRequestConfigSpec
	// podSets have their flavors' labels and tolerations and their reserved counts, and are merged.
	podSets []kueue.PodSet
}

// DemandOf returns the Demand of an active check. flavors holds, by pod set, what its flavors add.
func DemandOf(w *kueue.Workload, check Check, flavors map[string][]kueue.PodSetUpdate) (Demand, error) {
	demand := Demand{workload: w, check: check.State.Name, config: check.Config}
	for _, own := range managed(w, check.Config) {
		set := kueue.PodSet{Name: own.Name, Count: workload.CountOf(w, &own), Template: *own.Template.DeepCopy()}
		if err := workload.Inject(&set.Template.ObjectMeta, &set.Template.Spec, flavors[set.Name]...); err != nil {
			return Demand{}, fmt.Errorf("the pod set %s: %w", set.Name, err)
		}
		if i := slices.IndexFunc(demand.podSets, func(other kueue.PodSet) bool {
			return alike(ptr.Deref(check.Config.PodSetMergePolicy, ""), &set.Template, &other.Template)
		}); i >= 0 {
			demand.podSets[i].Count += set.Count
		} else {
			demand.podSets = append(demand.podSets, set)
		}
	}
	return demand, nil
}

func alike(policy kueue.PodSetMergePolicy, a, b *corev1.PodTemplateSpec) bool {
	switch policy {
	case kueue.IdenticalPodTemplates:
		return equality.Semantic.DeepEqual(a, b)
	case kueue.IdenticalWorkloadSchedulingRequirements:
		return equality.Semantic.DeepEqual(requirements(&a.Spec), requirements(&b.Spec))
	}
	return false
}

// requirements returns the part of a pod that says which nodes it needs.
func requirements(pod *corev1.PodSpec) corev1.PodSpec {
	reduced := func(containers []corev1.Container) (all []corev1.Container) {
		for _, c := range containers {
			all = append(all, corev1.Container{Resources: corev1.ResourceRequirements{Requests: requestsOf(c.Resources)}, RestartPolicy: c.RestartPolicy})
		}
		return all
	}
	return corev1.PodSpec{
		Containers: reduced(pod.Containers), InitContainers: reduced(pod.InitContainers), Resources: pod.Resources,
		Overhead: pod.Overhead, RuntimeClassName: pod.RuntimeClassName, ResourceClaims: pod.ResourceClaims,
		NodeSelector: pod.NodeSelector, Tolerations: pod.Tolerations, Affinity: pod.Affinity,
	}
}

// Request returns the request of one attempt.
func (d Demand) Request(attempt int) *autoscaling.ProvisioningRequest {
	w := d.workload
	name := RequestName(w.Name, d.check, attempt)
	request := &autoscaling.ProvisioningRequest{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: w.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(w, WorkloadKind)},
			Annotations: map[string]string{reservationAnnotation: reservationOf(w), attemptAnnotation: strconv.Itoa(attempt)},
		},
		Spec: d.spec(name),
	}
	if member := MemberOf(w); member != "" {
		request.Annotations[MemberAnnotation] = member
	}
	return request
}

func (d Demand) spec(request string) autoscaling.ProvisioningRequestSpec {
	spec := autoscaling.ProvisioningRequestSpec{ProvisioningClassName: d.config.ProvisioningClassName, Parameters: map[string]autoscaling.Parameter{}}
	for key, value := range d.config.Parameters {
		spec.Parameters[key] = autoscaling.Parameter(value)
	}
	for key, value := range d.workload.Annotations {
		if name, is := strings.CutPrefix(key, kueue.ProvisioningParameterPrefix); is {
			spec.Parameters[name] = autoscaling.Parameter(value)
		}
	}
	for _, set := range d.podSets {
		spec.PodSets = append(spec.PodSets, autoscaling.PodSet{PodTemplateRef: autoscaling.Reference{Name: TemplateName(request, set.Name)}, Count: set.Count})
	}
	return spec
}

func (d Demand) matches(request *autoscaling.ProvisioningRequest) bool {
	wanted, has := d.spec(request.Name), request.Spec
	return wanted.ProvisioningClassName == has.ProvisioningClassName && maps.Equal(wanted.Parameters, has.Parameters) &&
		sets.New(wanted.PodSets...).Equal(sets.New(has.PodSets...))
}

// Templates returns the PodTemplates of a stored request.
func (d Demand) Templates(request *autoscaling.ProvisioningRequest) []*corev1.PodTemplate {
	var templates []*corev1.PodTemplate
	for _, set := range d.podSets {
		templates = append(templates, &corev1.PodTemplate{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: request.Namespace, Name: TemplateName(request.Name, set.Name),
				OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(request, RequestV1beta1)},
			},
			Template: *set.Template.DeepCopy(),
		})
	}
	return templates
}

// MemberOf returns the member that has been chosen for a Workload, or "".
func MemberOf(w *kueue.Workload) string { return ptr.Deref(w.Status.ClusterName, "") }

// reservationOf tells a Workload's reservations apart, since the time between two of them may never be seen.
func reservationOf(w *kueue.Workload) string {
	var since int64
	if reserved := meta.FindStatusCondition(w.Status.Conditions, kueue.QuotaReserved); reserved != nil {
		since = reserved.LastTransitionTime.Unix()
	}
	var evictions int32
	for _, stat := range ptr.Deref(w.Status.SchedulingStats, kueue.SchedulingStats{}).Evictions {
		evictions += stat.Count
	}
	return fmt.Sprintf("%d-%d", since, evictions)
}

// outdated reports whether a request was made for an earlier reservation or another member.
func outdated(request *autoscaling.ProvisioningRequest, w *kueue.Workload) bool {
	reservation, member := request.Annotations[reservationAnnotation], request.Annotations[MemberAnnotation]
	return !workload.Reserved(w) || reservation != "" && reservation != reservationOf(w) || member != "" && member != MemberOf(w)
}

// Annotations on the hub's requests.
const (
	// MemberAnnotation names the one member that a request is for. Its status is that member's answer.
	MemberAnnotation = "flotilla.dev/provisioning-member"
	// reservationAnnotation identifies the reservation that a request was made for.
	reservationAnnotation = "flotilla.dev/provisioning-reservation"
	// attemptAnnotation holds the attempt, which a name that was cut does not show.
	attemptAnnotation = "flotilla.dev/provisioning-attempt"
)

// RequestName returns the name of the request of one attempt.
func RequestName(workload, check string, attempt int) string {
	return truncateName(workload + "-" + check + "-" + strconv.Itoa(attempt))
}

// TemplateName returns the name of a request's PodTemplate for one pod set.
func TemplateName(request, podSet string) string {
	return truncateName("ppt-" + request + "-" + podSet)
}

func truncateName(name string) string {
	const longest = 247
	if len(name) <= longest {
		return name
	}
	sum := sha1.Sum([]byte(name))
	// No part of a name may start with a dash.
	return strings.TrimSuffix(name[:longest], ".") + "-" + hex.EncodeToString(sum[:])[:5]
}

// AttemptOf returns which attempt of a check a request is, or 0 if it is not that check's.
func AttemptOf(request *autoscaling.ProvisioningRequest, workload, check string) int {
	suffix := request.Name[strings.LastIndex(request.Name, "-")+1:]
	for _, text := range []string{suffix, request.Annotations[attemptAnnotation], "1"} {
		if attempt, err := strconv.Atoi(text); err == nil && attempt > 0 && RequestName(workload, check, attempt) == request.Name {
			return attempt
		}
	}
	return 0
}

// Current returns the request of a check's highest attempt and that attempt, or nil and 0.
func Current(requests []*autoscaling.ProvisioningRequest, workload, check string) (current *autoscaling.ProvisioningRequest, highest int) {
	for _, request := range requests {
		if attempt := AttemptOf(request, workload, check); attempt > highest {
			current, highest = request, attempt
		}
	}
	return current, highest
}

// The kinds of a request. The hub serves both.
var (
	RequestV1beta1 = autoscaling.GroupVersion.WithKind("ProvisioningRequest")
	RequestV1      = RequestV1beta1.GroupKind().WithVersion("v1")
)

// VersionOn returns the API version in which a member gets requests, or "" if it serves none or is nil.
func VersionOn(member *clusterv1alpha1.Cluster) string {
	if member == nil {
		return ""
	}
	for _, version := range []string{RequestV1.GroupVersion().String(), RequestV1beta1.GroupVersion().String()} {
		if slices.ContainsFunc(member.Status.APIEnablements, func(api clusterv1alpha1.APIEnablement) bool {
			return api.GroupVersion == version &&
				slices.ContainsFunc(api.Resources, func(r clusterv1alpha1.APIResource) bool { return r.Kind == RequestV1.Kind })
		}) {
			return version
		}
	}
	return ""
}

// consumerAnnotations tie a pod to its request, in the keys that an autoscaler of that API version reads.
func consumerAnnotations(request *autoscaling.ProvisioningRequest, version string) map[string]string {
	if version != RequestV1.GroupVersion().String() {
		return map[string]string{"cluster-autoscaler.kubernetes.io/consume-provisioning-request": request.Name}
	}
	return map[string]string{
		"autoscaling.x-k8s.io/consume-provisioning-request": request.Name,
		"autoscaling.x-k8s.io/provisioning-class-name":      request.Spec.ProvisioningClassName,
	}
}
