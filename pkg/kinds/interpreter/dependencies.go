package interpreter

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Dependency names an object that another needs, or selects several by their labels.
type Dependency struct {
	APIVersion    string                `json:"apiVersion"`
	Kind          string                `json:"kind"`
	Namespace     string                `json:"namespace,omitempty"`
	Name          string                `json:"name,omitempty"`
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// DependenciesOf returns what an object of a built-in kind needs.
func DependenciesOf(template *unstructured.Unstructured) ([]Dependency, error) {
	switch template.GroupVersionKind().GroupKind() {
	case schema.GroupKind{Kind: "Pod"}:
		return podDependenciesAt(template, "spec")
	case schema.GroupKind{Group: "apps", Kind: "Deployment"}, schema.GroupKind{Group: "apps", Kind: "ReplicaSet"},
		schema.GroupKind{Group: "apps", Kind: "DaemonSet"}, schema.GroupKind{Group: "batch", Kind: "Job"}:
		return podDependenciesAt(template, "spec", "template", "spec")
	case schema.GroupKind{Group: "batch", Kind: "CronJob"}:
		return podDependenciesAt(template, "spec", "jobTemplate", "spec", "template", "spec")
	case schema.GroupKind{Group: "apps", Kind: "StatefulSet"}:
		return statefulSetDependencies(template)
	case schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}:
		return ingressDependencies(template)
	case schema.GroupKind{Group: "multicluster.x-k8s.io", Kind: "ServiceImport"}:
		return serviceImportDependencies(template), nil
	}
	return nil, nil
}

// PodDependencies returns what a pod in a namespace needs, once each and sorted by kind and name.
func PodDependencies(pod *corev1.PodSpec, namespace string) []Dependency {
	refs := podReferences{configMaps: sets.New[string](), secrets: sets.New[string](), claims: sets.New[string]()}
	for _, secret := range pod.ImagePullSecrets {
		refs.secrets.Insert(secret.Name)
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		refs.addEnvironment(container.Env, container.EnvFrom)
	}
	for _, container := range pod.EphemeralContainers {
		refs.addEnvironment(container.Env, container.EnvFrom)
	}
	for i := range pod.Volumes {
		refs.addVolume(&pod.Volumes[i].VolumeSource)
	}
	account := pod.ServiceAccountName
	if account == "" {
		account = pod.DeprecatedServiceAccount
	}
	// Every cluster puts its own kube-root-ca.crt and its own default account in each namespace.
	return slices.Concat(
		coreDependencies("ConfigMap", namespace, refs.configMaps.Delete("kube-root-ca.crt")),
		coreDependencies("PersistentVolumeClaim", namespace, refs.claims),
		coreDependencies("Secret", namespace, refs.secrets),
		coreDependencies("ServiceAccount", namespace, sets.New(account).Delete("default")),
	)
}

func podDependenciesAt(template *unstructured.Unstructured, path ...string) ([]Dependency, error) {
	var pod corev1.PodSpec
	if err := fields(template.Object).decode(&pod, path...); err != nil {
		return nil, err
	}
	return PodDependencies(&pod, template.GetNamespace()), nil
}

// templatesDependencies returns what some pod templates need between them, once each.
func templatesDependencies(namespace string, templates ...fields) ([]Dependency, error) {
	var all []Dependency
	for _, template := range templates {
		var pod corev1.PodSpec
		if err := template.decode(&pod, "spec"); err != nil {
			return nil, err
		}
		for _, needed := range PodDependencies(&pod, namespace) {
			if !slices.Contains(all, needed) {
				all = append(all, needed)
			}
		}
	}
	return all, nil
}

// statefulSetDependencies leaves out the volumes that each member replaces with claims of its own.
func statefulSetDependencies(template *unstructured.Unstructured) ([]Dependency, error) {
	var spec appsv1.StatefulSetSpec
	if err := fields(template.Object).decode(&spec, "spec"); err != nil {
		return nil, err
	}
	generated := sets.New[string]()
	for _, claim := range spec.VolumeClaimTemplates {
		generated.Insert(claim.Name)
	}
	pod := &spec.Template.Spec
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool {
		claim := volume.PersistentVolumeClaim
		return claim != nil && generated.HasAny(volume.Name, claim.ClaimName)
	})
	return PodDependencies(pod, template.GetNamespace()), nil
}

func ingressDependencies(template *unstructured.Unstructured) ([]Dependency, error) {
	var spec struct {
		TLS []networkingv1.IngressTLS `json:"tls"`
	}
	if err := fields(template.Object).decode(&spec, "spec"); err != nil {
		return nil, err
	}
	secrets := sets.New[string]()
	for _, tls := range spec.TLS {
		secrets.Insert(tls.SecretName)
	}
	return coreDependencies("Secret", template.GetNamespace(), secrets), nil
}

func serviceImportDependencies(template *unstructured.Unstructured) []Dependency {
	service := "derived-" + template.GetName()
	return append(coreDependencies("Service", template.GetNamespace(), sets.New(service)), Dependency{
		APIVersion: discoveryv1.SchemeGroupVersion.String(), Kind: "EndpointSlice", Namespace: template.GetNamespace(),
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{discoveryv1.LabelServiceName: service}},
	})
}

func coreDependencies(kind, namespace string, names sets.Set[string]) []Dependency {
	var dependencies []Dependency
	for _, name := range sets.List(names) {
		if name != "" {
			dependencies = append(dependencies, Dependency{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name})
		}
	}
	return dependencies
}

// podReferences are the names that a pod uses.
type podReferences struct {
	configMaps, secrets, claims sets.Set[string]
}

func (r podReferences) addEnvironment(variables []corev1.EnvVar, sources []corev1.EnvFromSource) {
	for _, variable := range variables {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.ConfigMapKeyRef != nil:
			r.configMaps.Insert(from.ConfigMapKeyRef.Name)
		case from.SecretKeyRef != nil:
			r.secrets.Insert(from.SecretKeyRef.Name)
		}
	}
	for _, source := range sources {
		if source.ConfigMapRef != nil {
			r.configMaps.Insert(source.ConfigMapRef.Name)
		}
		if source.SecretRef != nil {
			r.secrets.Insert(source.SecretRef.Name)
		}
	}
}

func (r podReferences) addVolume(volume *corev1.VolumeSource) {
	switch {
	case volume.ConfigMap != nil:
		r.configMaps.Insert(volume.ConfigMap.Name)
	case volume.Secret != nil:
		r.secrets.Insert(volume.Secret.SecretName)
	case volume.PersistentVolumeClaim != nil:
		r.claims.Insert(volume.PersistentVolumeClaim.ClaimName)
	case volume.AzureFile != nil:
		r.secrets.Insert(volume.AzureFile.SecretName)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.ConfigMap != nil {
				r.configMaps.Insert(source.ConfigMap.Name)
			}
			if source.Secret != nil {
				r.secrets.Insert(source.Secret.Name)
			}
		}
	default:
		if secret := driverSecret(volume); secret != nil {
			r.secrets.Insert(secret.Name)
		}
	}
}

// driverSecret returns the credentials that a storage driver mounts a volume with, or nil.
func driverSecret(volume *corev1.VolumeSource) *corev1.LocalObjectReference {
	switch {
	case volume.CSI != nil:
		return volume.CSI.NodePublishSecretRef
	case volume.CephFS != nil:
		return volume.CephFS.SecretRef
	case volume.Cinder != nil:
		return volume.Cinder.SecretRef
	case volume.FlexVolume != nil:
		return volume.FlexVolume.SecretRef
	case volume.ISCSI != nil:
		return volume.ISCSI.SecretRef
	case volume.RBD != nil:
		return volume.RBD.SecretRef
	case volume.ScaleIO != nil:
		return volume.ScaleIO.SecretRef
	case volume.StorageOS != nil:
		return volume.StorageOS.SecretRef
	}
	return nil
}
