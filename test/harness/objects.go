package harness

import (
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"
)

const (
	// RunForAnnotation on a Job's pod says how long a sandbox node takes to finish it.
	RunForAnnotation = "sandbox.flotilla.dev/run-for"
	// ExitCodeAnnotation says how that pod then ends.
	ExitCodeAnnotation = "sandbox.flotilla.dev/exit-code"
)

// Namespace builds objects that belong to it. Every pod has the label app=<name> and the image app:v1.
type Namespace string

// Meta names an object in the namespace.
func (ns Namespace) Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: string(ns), Name: name}
}

// Object returns the Namespace itself.
func (ns Namespace) Object() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: string(ns)}}
}

// Selector selects the pods of the workload of that name.
func Selector(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func podTemplate(name string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: Selector(name).MatchLabels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:v1"}}},
	}
}

// Deployment builds a Deployment.
func (ns Namespace) Deployment(name string, replicas int32) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: ns.Meta(name),
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: Selector(name), Template: podTemplate(name)},
	}
}

// StatefulSet builds a StatefulSet.
func (ns Namespace) StatefulSet(name string, replicas int32) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: ns.Meta(name),
		Spec:       appsv1.StatefulSetSpec{Replicas: &replicas, Selector: Selector(name), Template: podTemplate(name)},
	}
}

// DaemonSet builds a DaemonSet.
func (ns Namespace) DaemonSet(name string) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: ns.Meta(name), Spec: appsv1.DaemonSetSpec{Selector: Selector(name), Template: podTemplate(name)}}
}

// Pod builds a Pod.
func (ns Namespace) Pod(name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: ns.Meta(name), Spec: podTemplate(name).Spec}
}

// Job builds a Job whose pods succeed within seconds.
func (ns Namespace) Job(name string, parallelism, completions int32) *batchv1.Job {
	job := &batchv1.Job{
		ObjectMeta: ns.Meta(name),
		Spec:       batchv1.JobSpec{Parallelism: &parallelism, Completions: &completions, Template: podTemplate(name)},
	}
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return job
}

// LongJob builds a Job whose pods outlast any spec.
func (ns Namespace) LongJob(name string, parallelism, completions int32) *batchv1.Job {
	job := ns.Job(name, parallelism, completions)
	job.Spec.Template.Annotations = map[string]string{RunForAnnotation: "1h"}
	return job
}

// ConfigMap builds a ConfigMap with one key, "value".
func (ns Namespace) ConfigMap(name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: ns.Meta(name), Data: map[string]string{"value": value}}
}

// Secret builds a Secret with one key, "value".
func (ns Namespace) Secret(name, value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: ns.Meta(name), Data: map[string][]byte{"value": []byte(value)}}
}

// Service builds a Service of type ClusterIP.
func (ns Namespace) Service(name string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: ns.Meta(name),
		Spec:       corev1.ServiceSpec{Selector: Selector(name).MatchLabels, Ports: []corev1.ServicePort{{Port: 80}}},
	}
}

// Claim builds a PersistentVolumeClaim of 1Gi.
func (ns Namespace) Claim(name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: ns.Meta(name), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
}

// CPU builds a list of one resource.
func CPU(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

// UseConfigMap makes a ConfigMap the only source of the environment of a pod's first container.
func UseConfigMap(pod *corev1.PodSpec, name string) {
	source := &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
	pod.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: source}}
}

// MountConfigMap makes a ConfigMap a pod's only volume.
func MountConfigMap(pod *corev1.PodSpec, name string) {
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
	pod.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: source}}}
}

// MountClaim makes a claim a pod's only volume.
func MountClaim(pod *corev1.PodSpec, name string) {
	source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}
	pod.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}}
}

// AdmissionPolicy builds a policy and its binding, both named after the namespace. They reject these operations on
// resources in the namespace, with the message, unless the CEL expression allowIf is true.
func (ns Namespace) AdmissionPolicy(allowIf, message string, resources []string, operations ...admissionv1.OperationType) (policy, binding client.Object) {
	name, all := metav1.ObjectMeta{Name: string(ns)}, []string{"*"}
	rule := admissionv1.RuleWithOperations{Operations: operations, Rule: admissionv1.Rule{APIGroups: all, APIVersions: all, Resources: resources}}
	policy = &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: string(ns)}},
			ResourceRules:     []admissionv1.NamedRuleWithOperations{{RuleWithOperations: rule}},
		},
		Validations: []admissionv1.Validation{{Expression: allowIf, Message: message}},
	}}
	return policy, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: name.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}
}

// WidgetCRD defines the kind Widget, with any fields, in an API group that is named after the namespace.
func (ns Namespace) WidgetCRD() *apiextensionsv1.CustomResourceDefinition {
	kind := ns.Widget("").GroupVersionKind()
	anything := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets." + kind.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: "widgets"},
			Scope: apiextensionsv1.NamespaceScoped,
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kind.Version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: anything},
			}},
		},
	}
}

// Widget builds an object of the kind that WidgetCRD defines.
func (ns Namespace) Widget(name string) *unstructured.Unstructured {
	widget := &unstructured.Unstructured{}
	widget.SetGroupVersionKind(schema.GroupVersionKind{Group: string(ns) + ".example.com", Version: "v1", Kind: "Widget"})
	widget.SetNamespace(string(ns))
	widget.SetName(name)
	return widget
}

// ClusterRole builds a ClusterRole.
func ClusterRole(name string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}
}

// Allow builds a rule for one resource.
func Allow(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

// KindOf returns the kind of a typed or unstructured object.
func KindOf(obj client.Object) schema.GroupVersionKind {
	ginkgo.GinkgoHelper()
	kind, err := apiutil.GVKForObject(obj, Scheme)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return kind
}

// YAML returns objects as a file for kubectl.
func YAML(objs ...client.Object) string {
	ginkgo.GinkgoHelper()
	var documents []string
	for _, obj := range objs {
		typed := obj.DeepCopyObject()
		typed.GetObjectKind().SetGroupVersionKind(KindOf(obj))
		document, err := yaml.Marshal(typed)
		gomega.Expect(err).NotTo(gomega.HaveOccurred())
		documents = append(documents, string(document))
	}
	return strings.Join(documents, "---\n")
}
