package interpreter

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	account := cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount)
	// Every cluster puts its own kube-root-ca.crt and its own default account in each namespace.
	return slices.Concat(
		coreDependencies("ConfigMap", namespace, refs.configMaps.Delete("kube-root-ca.crt")),
		coreDependencies("PersistentVolumeClaim", namespace, refs.claims),
		coreDependencies("Secret", namespace, refs.secrets),
		coreDependencies("ServiceAccount", namespace, sets.New(account).Delete("default")),
	)
}

// podDependencies returns what the pods of all of an object's pod sets need.
func (k *Kind) podDependencies(template Fields) ([]Dependency, error) {
	var paths [][]string
	for _, set := range k.PodSets(template) {
		paths = append(paths, set.Template)
	}
	return TemplateDependencies(template, paths...)
}

// TemplateDependencies returns what the pod templates at some paths of an object need, once each.
func TemplateDependencies(obj Fields, paths ...[]string) ([]Dependency, error) {
	var all []Dependency
	for _, path := range paths {
		var pod corev1.PodSpec
		if err := obj.Decode(&pod, append(slices.Clip(path), "spec")...); err != nil {
			return nil, err
		}
		earlier := all
		for _, needed := range PodDependencies(&pod, obj.Text("metadata", "namespace")) {
			if !slices.Contains(earlier, needed) {
				all = append(all, needed)
			}
		}
	}
	return all, nil
}

func coreDependencies(kind, namespace string, names sets.Set[string]) []Dependency {
	var dependencies []Dependency
	for _, name := range sets.List(names.Delete("")) {
		dependencies = append(dependencies, Dependency{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name})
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
