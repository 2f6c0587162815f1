package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// Overriders change an object. They run in this order: image, command, args, labels, annotations, field, plaintext.
type Overriders struct {
	// Plaintext patches the whole object, as in RFC 6902. Missing parents are not created.
	Plaintext []PlaintextOverrider `json:"plaintext,omitempty"`
	// ImageOverrider changes parts of image references.
	ImageOverrider []ImageOverrider `json:"imageOverrider,omitempty"`
	// CommandOverrider changes a container's command.
	CommandOverrider []ListOverrider `json:"commandOverrider,omitempty"`
	// ArgsOverrider changes a container's args.
	ArgsOverrider []ListOverrider `json:"argsOverrider,omitempty"`
	// LabelsOverrider changes the object's own labels.
	LabelsOverrider []MapOverrider `json:"labelsOverrider,omitempty"`
	// AnnotationsOverrider changes the object's own annotations.
	AnnotationsOverrider []MapOverrider `json:"annotationsOverrider,omitempty"`
	// FieldOverrider patches JSON or YAML that is held in a string.
	FieldOverrider []FieldOverrider `json:"fieldOverrider,omitempty"`
}

// Operator is what an overrider does.
type Operator string

// The operators.
const (
	OperatorAdd     Operator = "add"
	OperatorRemove  Operator = "remove"
	OperatorReplace Operator = "replace"
)

// PlaintextOverrider is one JSON patch operation.
type PlaintextOverrider struct {
	// Path is a JSON pointer.
	Path string `json:"path"`
	// Operator is what to do there.
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value to add, or to replace with.
	Value apiextensionsv1.JSON `json:"value,omitempty,omitzero"`
}

// ImageComponent is a part of an image reference: [Registry/]Repository[:Tag].
//
// +kubebuilder:validation:Enum=Registry;Repository;Tag
type ImageComponent string

// The parts of an image reference.
const (
	ImageRegistry   ImageComponent = "Registry"
	ImageRepository ImageComponent = "Repository"
	ImageTag        ImageComponent = "Tag"
)

// ImageOverrider changes one part of image references.
type ImageOverrider struct {
	// Predicate points at one image, in any kind. Without it, every regular container of a built-in workload changes.
	Predicate *ImagePredicate `json:"predicate,omitempty"`
	// Component is the part to change. Tag covers a digest too.
	Component ImageComponent `json:"component"`
	// Operator appends to the part (add), sets it (replace) or clears it (remove).
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value to append or set.
	Value string `json:"value,omitempty"`
}

// ImagePredicate points at an image reference.
type ImagePredicate struct {
	// Path is a JSON pointer to a string.
	Path string `json:"path"`
}

// ListOverrider changes a container's command or args.
type ListOverrider struct {
	// ContainerName names a regular container.
	ContainerName string `json:"containerName"`
	// Operator appends the values (add), or drops every item equal to one of them (remove).
	// +kubebuilder:validation:Enum=add;remove
	Operator Operator `json:"operator"`
	// Value holds the items.
	Value []string `json:"value,omitempty"`
}

// MapOverrider changes labels or annotations.
type MapOverrider struct {
	// Operator sets the keys (add), sets those that exist (replace), or removes them.
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value holds the keys and their values.
	Value map[string]string `json:"value"`
}

// FieldOverrider patches a document that is held in a string. It has either json or yaml.
type FieldOverrider struct {
	// FieldPath is a JSON pointer to the string.
	FieldPath string `json:"fieldPath"`
	// JSON patches a JSON document.
	JSON []DocumentPatch `json:"json,omitempty"`
	// YAML patches a YAML document. Its keys come out sorted, and its comments are lost.
	YAML []DocumentPatch `json:"yaml,omitempty"`
}

// DocumentPatch is one operation on a document.
type DocumentPatch struct {
	// SubPath is a JSON pointer into the document.
	SubPath string `json:"subPath"`
	// Operator is what to do there.
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value to add, or to replace with.
	Value apiextensionsv1.JSON `json:"value,omitempty,omitzero"`
}
