package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ResourceInterpreterCustomization tells the hub, in Lua, how to read and change objects of one kind.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=ric,categories=karmada-io
// +kubebuilder:printcolumn:name=Target-API-Version,type=string,JSONPath=`.spec.target.apiVersion`
// +kubebuilder:printcolumn:name=Target-Kind,type=string,JSONPath=`.spec.target.kind`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ResourceInterpreterCustomization struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec holds the kind and its scripts.
	Spec CustomizationSpec `json:"spec"`
}

// CustomizationSpec holds a kind and its scripts.
type CustomizationSpec struct {
	// Target is the kind.
	Target Target `json:"target"`
	// Customizations are the scripts.
	Customizations Customizations `json:"customizations"`
}

// Target names a kind.
type Target struct {
	// APIVersion of the kind.
	APIVersion string `json:"apiVersion"`
	// Kind is its name.
	Kind string `json:"kind"`
}

// Customizations holds at most one script for each operation.
type Customizations struct {
	// Retention defines Retain(desired, observed), which returns desired with what the member's copy should keep.
	Retention *Script `json:"retention,omitempty"`
	// ReplicaResource defines GetReplicas(obj), which returns the count and what each replica needs.
	ReplicaResource *Script `json:"replicaResource,omitempty"`
	// ComponentResource defines GetComponents(obj), which returns the pod templates of a workload that has several.
	ComponentResource *Script `json:"componentResource,omitempty"`
	// ReplicaRevision defines ReviseReplica(obj, replicas), which returns obj with that count.
	ReplicaRevision *Script `json:"replicaRevision,omitempty"`
	// StatusReflection defines ReflectStatus(observed), which returns the status that the hub needs of a copy.
	StatusReflection *Script `json:"statusReflection,omitempty"`
	// StatusAggregation defines AggregateStatus(obj, items), which returns obj with the fleet's status.
	StatusAggregation *Script `json:"statusAggregation,omitempty"`
	// HealthInterpretation defines InterpretHealth(observed), which returns whether a copy is healthy.
	HealthInterpretation *Script `json:"healthInterpretation,omitempty"`
	// DependencyInterpretation defines GetDependencies(obj), which returns the objects that obj needs.
	DependencyInterpretation *Script `json:"dependencyInterpretation,omitempty"`
}

// Script is a Lua 5.1 program.
type Script struct {
	// LuaScript defines one global function.
	LuaScript string `json:"luaScript"`
}

// ResourceInterpreterCustomizationList is a list of ResourceInterpreterCustomizations.
//
// +kubebuilder:object:root=true
type ResourceInterpreterCustomizationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ResourceInterpreterCustomization `json:"items"`
}
