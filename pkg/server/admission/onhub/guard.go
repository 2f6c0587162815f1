package onhub

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// Guard returns the plugin that rejects to delete, or to break, what the hub needs. installs reports whether the hub
// installs the CRD of a name.
func Guard(live client.Client, installs func(name string) bool) admission.Interface {
	return guard{Handler: admission.NewHandler(admission.Update, admission.Delete), live: live, installs: installs}
}

type guard struct {
	*admission.Handler
	live     client.Client
	installs func(name string) bool
}

var (
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
	secretKind    = schema.GroupKind{Kind: "Secret"}
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
)

// need is why the hub needs an object. The zero value is for any other.
type need struct {
	why string
	// fixed names the top-level fields that only the hub may change.
	fixed []string
}

// Validate implements admission.ValidationInterface.
func (g guard) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	old, ok := a.GetOldObject().(metav1.Object)
	// One that was being deleted before there was this guard has to be able to finish.
	if !ok || old.GetDeletionTimestamp() != nil || a.GetUserInfo().GetName() == user.APIServerUser {
		return nil
	}
	kind := a.GetKind().GroupKind()
	needed := g.needOf(kind, old)
	if a.GetOperation() == admission.Update {
		if field := breaks(a.GetObject().(metav1.Object), old, needed); field != "" {
			return admission.NewForbidden(a, fmt.Errorf("only the hub may change its %s: %s", field, needed.why))
		}
		return nil
	}
	if needed.why == "" {
		var err error
		if needed.why, err = g.useByCluster(ctx, kind, old); err != nil {
			return apierrors.NewServiceUnavailable("cannot tell whether a Cluster needs it: " + err.Error())
		}
	}
	if needed.why != "" {
		return admission.NewForbidden(a, errors.New("it cannot be deleted: "+needed.why))
	}
	return nil
}

func (g guard) needOf(kind schema.GroupKind, obj metav1.Object) need {
	switch namespace, name := obj.GetNamespace(), obj.GetName(); {
	case kind == inert.Definition && g.installs(name):
		why := "the hub installs this definition and needs it"
		if !object.CreatedByHub(object.Key{Group: kind.Group, Kind: kind.Kind, Name: name}, nil) {
			why += ", unless --disable leaves its part out"
		}
		return need{why, []string{"Spec", "Status"}}
	case kind == inert.APIService && obj.GetLabels()[object.AutomanagedLabel] != "":
		return need{"the hub serves this group and version itself", []string{"Spec", "Status"}}
	case kind == namespaceKind && (name == object.SystemNamespace || name == object.ClusterNamespace || name == object.RevisionNamespace):
		return need{why: "the hub keeps its own records in this namespace"}
	case kind == configMapKind && namespace == object.SystemNamespace && name == object.EpochConfigMap:
		return need{"the versions of the Works depend on it", []string{"Data", "Immutable"}}
	case kind == configMapKind && namespace == metav1.NamespacePublic && name == bootstrapapi.ConfigMapClusterInfo:
		return need{"members that register learn from it whom to trust", []string{"Immutable"}}
	case kind == secretKind && namespace == object.RevisionNamespace:
		return need{"it holds a revision of a staged rollout, which the hub deletes when nothing names it", []string{"Data"}}
	}
	return need{}
}

// ownLabels are those by which the hub and its API server know their own objects.
var ownLabels = []string{object.AutomanagedLabel, "app.kubernetes.io/managed-by"}

// breaks returns the field whose change would break a needed object, or nothing.
func breaks(obj, old metav1.Object, needed need) string {
	if needed.why == "" {
		return ""
	}
	// The garbage collector deletes as the hub.
	if len(obj.GetOwnerReferences()) > 0 && !reflect.DeepEqual(obj.GetOwnerReferences(), old.GetOwnerReferences()) {
		return "owners"
	}
	if len(needed.fixed) > 0 && slices.ContainsFunc(ownLabels, func(key string) bool {
		return old.GetLabels()[key] != "" && obj.GetLabels()[key] != old.GetLabels()[key]
	}) {
		return "labels"
	}
	// Admission gets Kubernetes' internal types, which this package cannot name.
	before, after := reflect.ValueOf(old).Elem(), reflect.ValueOf(obj).Elem()
	for _, field := range needed.fixed {
		if !equality.Semantic.DeepEqual(before.FieldByName(field).Interface(), after.FieldByName(field).Interface()) {
			return strings.ToLower(field)
		}
	}
	return ""
}

// useByCluster says how a member depends on a Secret or a namespace, or nothing.
func (g guard) useByCluster(ctx context.Context, kind schema.GroupKind, obj metav1.Object) (string, error) {
	marked := obj.GetLabels()[clusterv1alpha1.SystemLabel] == "true"
	if kind != namespaceKind && (kind != secretKind || !marked && !object.HubNamespace(obj.GetNamespace())) {
		return "", nil
	}
	if kind == namespaceKind && !object.HubNamespace(obj.GetName()) {
		// Clusters are large, and few namespaces hold what a join has stored.
		var secrets corev1.SecretList
		if err := g.live.List(ctx, &secrets, client.InNamespace(obj.GetName()), client.MatchingLabels{clusterv1alpha1.SystemLabel: "true"}); err != nil || len(secrets.Items) == 0 {
			return "", err
		}
	}
	var clusters clusterv1alpha1.ClusterList
	if err := g.live.List(ctx, &clusters); err != nil {
		return "", err
	}
	for i := range clusters.Items {
		if why := use(&clusters.Items[i], kind, obj); why != "" {
			return why, nil
		}
	}
	return "", nil
}

func use(cluster *clusterv1alpha1.Cluster, kind schema.GroupKind, obj metav1.Object) string {
	if cluster.DeletionTimestamp != nil {
		return ""
	}
	if kind == namespaceKind && obj.GetName() == clusterv1alpha1.ExecutionNamespacePrefix+cluster.Name {
		return fmt.Sprintf("it belongs to the Cluster %s, and goes when that is unjoined", cluster.Name)
	}
	for _, ref := range []*clusterv1alpha1.SecretReference{cluster.Spec.SecretRef, cluster.Spec.ImpersonatorSecretRef} {
		switch {
		case ref == nil:
		case kind == namespaceKind && ref.Namespace == obj.GetName():
			return fmt.Sprintf("it holds the credentials for the Cluster %s; unjoin that first", cluster.Name)
		case kind == secretKind && ref.Namespace == obj.GetNamespace() && ref.Name == obj.GetName():
			return fmt.Sprintf("it holds the credentials for the Cluster %s; update it in place, or unjoin that first", cluster.Name)
		}
	}
	return ""
}
