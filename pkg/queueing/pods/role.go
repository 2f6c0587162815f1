package pods

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// shape is what pods of one role have in common. Its JSON, with the order of its fields, is fixed by Kueue's API.
type shape struct {
	Affinity                  *corev1.Affinity                  `json:"affinity"`
	Containers                []containerShape                  `json:"containers"`
	InitContainers            []containerShape                  `json:"initContainers"`
	NodeSelector              map[string]string                 `json:"nodeSelector"`
	Overhead                  corev1.ResourceList               `json:"overhead"`
	Priority                  *int32                            `json:"priority"`
	ResourceClaims            []corev1.PodResourceClaim         `json:"resourceClaims"`
	RuntimeClassName          *string                           `json:"runtimeClassName"`
	Tolerations               []corev1.Toleration               `json:"tolerations"`
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints"`
}

type containerShape struct {
	Ports     []corev1.ContainerPort `json:"ports"`
	Resources struct {
		Requests corev1.ResourceList `json:"requests"`
	} `json:"resources"`
}

// RoleHash returns the same name for pods that are alike to a scheduler.
func RoleHash(spec *corev1.PodSpec) (string, error) {
	text, err := json.Marshal(map[string]shape{"spec": {
		Affinity: spec.Affinity, Containers: shapesOf(spec.Containers), InitContainers: shapesOf(spec.InitContainers),
		NodeSelector: spec.NodeSelector, Overhead: spec.Overhead, Priority: spec.Priority,
		ResourceClaims: spec.ResourceClaims, RuntimeClassName: spec.RuntimeClassName,
		Tolerations: spec.Tolerations, TopologySpreadConstraints: spec.TopologySpreadConstraints,
	}})
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:4]), err
}

func shapesOf(containers []corev1.Container) []containerShape {
	var shapes []containerShape
	for _, container := range containers {
		shape := containerShape{Ports: container.Ports}
		shape.Resources.Requests = container.Resources.Requests
		shapes = append(shapes, shape)
	}
	return shapes
}
