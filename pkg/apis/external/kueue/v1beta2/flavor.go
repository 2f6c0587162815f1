package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ResourceFlavor describes one type of node for which quota is defined.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName={flavor,flavors,rf}
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:storageversion
type ResourceFlavor struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ResourceFlavorSpec `json:"spec,omitempty"`
}

// ResourceFlavorList is a list of ResourceFlavor objects.
//
// +kubebuilder:object:root=true
type ResourceFlavorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ResourceFlavor `json:"items"`
}

// ResourceFlavorSpec describes the nodes.
//
// +kubebuilder:validation:XValidation:rule="!has(self.topologyName) || has(self.nodeLabels) && self.nodeLabels.size() > 0",message="a topologyName needs nodeLabels"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.topologyName) || (has(oldSelf.topologyName) ? has(self.topologyName) && self.topologyName == oldSelf.topologyName : !has(self.topologyName))",message="topologyName cannot change once the flavor has a topology"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.topologyName) || (has(oldSelf.nodeLabels) ? has(self.nodeLabels) && self.nodeLabels == oldSelf.nodeLabels : !has(self.nodeLabels))",message="nodeLabels cannot change once the flavor has a topology"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.topologyName) || (has(oldSelf.tolerations) ? has(self.tolerations) && self.tolerations == oldSelf.tolerations : !has(self.tolerations))",message="tolerations cannot change once the flavor has a topology"
type ResourceFlavorSpec struct {
	// NodeLabels select the nodes, and are added to the nodeSelector of admitted pods.
	// +mapType=atomic
	// +kubebuilder:validation:MaxProperties=8
	NodeLabels map[string]string `json:"nodeLabels,omitempty"`
	// NodeTaints are the taints that a pod set must tolerate to be assigned the flavor.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	NodeTaints []corev1.Taint `json:"nodeTaints,omitempty"`
	// Tolerations are added to admitted pods.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// TopologyName has no effect.
	TopologyName *ObjectName `json:"topologyName,omitempty"`
}
