package admission

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
)

func mutateCluster(obj, old *unstructured.Unstructured) {
	keepFinalizer(obj, old, clusterv1alpha1.Finalizer)
	// A stored spec that cannot be read has nothing to carry over.
	before, _ := specOf[clusterv1alpha1.ClusterSpec](old)
	editSpec(obj, func(spec *clusterv1alpha1.ClusterSpec) { defaultCluster(spec, before, metav1.Now()) })
	keepRegistration(obj, old)
}

// keepRegistration saves an agent from being locked out by a `kubectl replace`, and ends its registration with Pull mode.
func keepRegistration(obj, old *unstructured.Unstructured) {
	path := []string{"metadata", "annotations", bootstrap.RegistrationAnnotation}
	if mode, _, _ := unstructured.NestedString(obj.Object, "spec", "syncMode"); mode != string(clusterv1alpha1.Pull) {
		unstructured.RemoveNestedField(obj.Object, path...)
		return
	}
	if _, set := annotation(obj, bootstrap.RegistrationAnnotation); set || old == nil {
		return
	}
	if before, was := annotation(old, bootstrap.RegistrationAnnotation); was {
		// It fails only for malformed metadata, which the schema's check explains.
		_ = unstructured.SetNestedField(obj.Object, before, path...)
	}
}

func admitCluster(ctx context.Context, obj, old *unstructured.Unstructured) ([]string, field.ErrorList) {
	if sameSpec(obj, old) {
		return nil, nil
	}
	spec, err := specOf[clusterv1alpha1.ClusterSpec](obj)
	if err != nil {
		return nil, undecodable(err)
	}
	before, _ := specOf[clusterv1alpha1.ClusterSpec](old)
	if by, known := request.UserFrom(ctx); known && by.GetName() == user.APIServerUser && before != nil {
		// The hub writes the id that it has read from the member.
		before.ID = spec.ID
	}
	return nil, validateCluster(obj.GetName(), spec, before)
}

// defaultCluster gives the same result each time one manifest is applied. On create, old is nil.
func defaultCluster(spec, old *clusterv1alpha1.ClusterSpec, now metav1.Time) {
	if old == nil {
		old = &clusterv1alpha1.ClusterSpec{}
	}
	spec.ID = cmp.Or(spec.ID, old.ID)
	// Applying a manifest with zone again merges it with the zones that it became the last time.
	reapplied := len(spec.Zones) == 1 && slices.Equal(spec.Zones, old.Zones)
	if spec.Zone != "" && (len(spec.Zones) == 0 || reapplied) {
		spec.Zone, spec.Zones = "", []string{spec.Zone}
	}
	for i := range spec.Taints {
		taint := &spec.Taints[i]
		if taint.Effect != corev1.TaintEffectNoExecute || taint.TimeAdded != nil {
			continue
		}
		taint.TimeAdded = &now
		if at := slices.IndexFunc(old.Taints, matches(taint)); at >= 0 && old.Taints[at].TimeAdded != nil {
			taint.TimeAdded = old.Taints[at].TimeAdded
		}
	}
	if len(spec.ResourceModels) == 0 {
		spec.ResourceModels = defaultModels()
	}
}

// validateCluster checks a defaulted spec. On create, old is nil.
func validateCluster(name string, spec, old *clusterv1alpha1.ClusterSpec) field.ErrorList {
	problems := invalid(metadataPath.Child("name"), name, validation.IsDNS1123Label(name))
	if len(name) > maxClusterNameLength {
		problems = append(problems, field.TooLong(metadataPath.Child("name"), name, maxClusterNameLength))
	}
	if old != nil && old.ID != "" && spec.ID != old.ID {
		problems = append(problems, field.Invalid(specPath.Child("id"), spec.ID, "cannot be changed: the hub reads it from the member"))
	}
	return slices.Concat(problems,
		validateEndpoint(spec.APIEndpoint, specPath.Child("apiEndpoint")),
		validateProxy(spec.ProxyURL, specPath.Child("proxyURL")),
		validateTopology(spec),
		validateTaints(spec.Taints, specPath.Child("taints")),
		validateModels(spec.ResourceModels, specPath.Child("resourceModels")),
	)
}

// validateEndpoint does not quote the URL, which may hold a password. Nor does validateProxy.
func validateEndpoint(endpoint string, path *field.Path) field.ErrorList {
	var problem string
	switch parsed, err := url.Parse(endpoint); {
	case endpoint == "":
		return nil
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		problem = "must be a URL with a scheme and a host, such as https://api.example.com:6443"
	case parsed.User != nil || strings.ContainsAny(endpoint, "?#"):
		problem = "must have no user, query or fragment"
	default:
		return nil
	}
	return field.ErrorList{field.Invalid(path, field.OmitValueType{}, problem)}
}

func validateProxy(proxy string, path *field.Path) field.ErrorList {
	parsed, err := url.Parse(proxy)
	if proxy == "" || err == nil && parsed.Hostname() != "" && slices.Contains([]string{"http", "https", "socks5"}, parsed.Scheme) {
		return nil
	}
	return field.ErrorList{field.Invalid(path, field.OmitValueType{}, "must be an http, https or socks5 URL with a host")}
}

func validateTopology(spec *clusterv1alpha1.ClusterSpec) field.ErrorList {
	problems := slices.Concat(
		invalid(specPath.Child("provider"), spec.Provider, validation.IsValidLabelValue(spec.Provider)),
		invalid(specPath.Child("region"), spec.Region, validation.IsValidLabelValue(spec.Region)),
	)
	if spec.Zone != "" {
		problems = append(problems, field.Forbidden(specPath.Child("zone"), "cannot be used with zones"))
	}
	list := specPath.Child("zones")
	if excess := tooMany(list, len(spec.Zones), maxZones); excess != nil {
		return append(problems, excess...)
	}
	for i, zone := range spec.Zones {
		if zone == "" {
			problems = append(problems, field.Required(list.Index(i), "a zone needs a name"))
		}
		problems = append(problems, invalid(list.Index(i), zone, validation.IsValidLabelValue(zone))...)
	}
	return problems
}

func validateTaints(taints []corev1.Taint, list *field.Path) field.ErrorList {
	problems := tooMany(list, len(taints), maxTaints)
	if problems != nil {
		return problems
	}
	for i, taint := range taints {
		path := list.Index(i)
		problems = append(problems, metavalidation.ValidateLabelName(taint.Key, path.Child("key"))...)
		problems = append(problems, invalid(path.Child("value"), taint.Value, validation.IsValidLabelValue(taint.Value))...)
		problems = append(problems, oneOf(path.Child("effect"), taint.Effect, taintEffects)...)
		if slices.ContainsFunc(taints[:i], matches(&taint)) {
			problems = append(problems, field.Duplicate(path, taint.Key+":"+string(taint.Effect)))
		}
	}
	return problems
}

// matches returns a test for the same key and effect.
func matches(taint *corev1.Taint) func(corev1.Taint) bool {
	return func(other corev1.Taint) bool { return taint.MatchTaint(&other) }
}

// defaultReasons lets other controllers write conditions with no reason, as Karmada's Cluster API does.
func defaultReasons(cluster *unstructured.Unstructured) {
	status, _ := cluster.Object["status"].(map[string]any)
	conditions, _ := status["conditions"].([]any)
	for _, item := range conditions {
		if condition, ok := item.(map[string]any); ok && condition["reason"] == "" {
			condition["reason"] = "Unspecified"
		}
	}
}

// maxClusters keeps a binding that names every cluster within what can be stored.
const maxClusters = 2000

// limitFleet rejects one Cluster too many. Those that are created at the same moment do not see each other.
func (p *plugin) limitFleet(ctx context.Context, a admission.Attributes) error {
	if a.GetOperation() != admission.Create || a.GetKind() != clusterv1alpha1.GroupVersion.WithKind("Cluster") {
		return nil
	}
	first := &metav1.PartialObjectMetadataList{}
	first.SetGroupVersionKind(clusterv1alpha1.GroupVersion.WithKind("ClusterList"))
	// A hub that is starting may not list the kind in its discovery yet.
	if err := p.hub.Client.List(ctx, first, client.Limit(1)); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("counting the Clusters: %w", err)
	}
	if others := first.RemainingItemCount; others != nil && *others+1 >= maxClusters {
		return admission.NewForbidden(a, fmt.Errorf("a hub has at most %d Clusters: unjoin one, or use another hub", maxClusters))
	}
	return nil
}

// checkClusterStatus rejects a status that the schema allows but the hub could not decode, or only in hours. A pull
// agent writes it, and one such Cluster would keep the hub from seeing any.
func checkClusterStatus(a admission.Attributes) error {
	obj, custom := a.GetObject().(*unstructured.Unstructured)
	if !custom || a.GetSubresource() != "status" || a.GetKind().Group != clusterv1alpha1.GroupVersion.Group {
		return nil
	}
	refuse := func(path *field.Path, err error) error {
		problem := field.Invalid(path, field.OmitValueType{}, fmt.Sprintf("%.200s", err))
		return apierrors.NewInvalid(a.GetKind().GroupKind(), obj.GetName(), field.ErrorList{problem})
	}
	status, _ := obj.Object["status"].(map[string]any)
	summary, _ := status["resourceSummary"].(map[string]any)
	for name, list := range summary {
		quantities, _ := list.(map[string]any)
		for _, quantity := range quantities {
			if _, err := interpreter.ParseQuantity(fmt.Sprint(quantity)); err != nil {
				return refuse(field.NewPath("status", "resourceSummary", name), err)
			}
		}
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(status, &clusterv1alpha1.ClusterStatus{}); err != nil {
		return refuse(field.NewPath("status"), err)
	}
	return nil
}
