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

	// Spec names the kind and holds its scripts.
	Spec CustomizationSpec `json:"spec"`
}

// CustomizationSpec holds a kind and its scripts.
type CustomizationSpec struct {
	// Target is the kind to which the scripts apply.
	Target Target `json:"target"`
	// Customizations holds the scripts, at most one for each operation.
	Customizations Customizations `json:"customizations"`
}

// Target names a kind.
type Target struct {
	// APIVersion is the API group and version of the kind.
	APIVersion string `json:"apiVersion"`
	// Kind is the name of the kind.
	Kind string `json:"kind"`
}

// Customizations holds at most one script for each operation.
type Customizations struct {
	// Retention defines Retain(desired, observed), which returns desired with the fields that the member's copy keeps.
	Retention *Script `json:"retention,omitempty"`
	// ReplicaResource defines GetReplicas(obj), which returns the replica count and the requirements of one replica.
	ReplicaResource *Script `json:"replicaResource,omitempty"`
	// ComponentResource defines GetComponents(obj), which returns the pod templates of a workload that has several.
	ComponentResource *Script `json:"componentResource,omitempty"`
	// ReplicaRevision defines ReviseReplica(obj, replicas), which returns obj with its replica count set.
	ReplicaRevision *Script `json:"replicaRevision,omitempty"`
	// StatusReflection defines ReflectStatus(observed), which returns the part of a copy's status to report to the hub.
	StatusReflection *Script `json:"statusReflection,omitempty"`
	// StatusAggregation defines AggregateStatus(obj, items), which returns obj with the combined status of its copies.
	StatusAggregation *Script `json:"statusAggregation,omitempty"`
	// HealthInterpretation defines InterpretHealth(observed), which returns whether a copy is healthy.
	HealthInterpretation *Script `json:"healthInterpretation,omitempty"`
	// DependencyInterpretation defines GetDependencies(obj), which returns the objects that obj needs.
	DependencyInterpretation *Script `json:"dependencyInterpretation,omitempty"`
}

// Script is a Lua 5.1 program.
type Script struct {
	// LuaScript is the source code. It must define the operation's function as a global.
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
