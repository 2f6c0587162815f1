package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// Overriders change an object. They run in this order: image, command, args, labels, annotations, field, plaintext.
type Overriders struct {
	// Plaintext applies JSON patch operations (RFC 6902) to the object. Missing parent fields are not created.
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
	// FieldOverrider patches a JSON or YAML document that is held in a string field.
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
	// Path is a JSON pointer to the field to change.
	Path string `json:"path"`
	// Operator is the operation to apply at that path.
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value is the value to add, or to replace the existing one with.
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
	// Predicate selects one image field, in any kind. If it is not set, every regular container of a built-in workload is changed.
	Predicate *ImagePredicate `json:"predicate,omitempty"`
	// Component is the part of the image reference to change. Tag includes the digest.
	Component ImageComponent `json:"component"`
	// Operator appends to the component (add), sets it (replace) or clears it (remove).
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value is the text to append or to set.
	Value string `json:"value,omitempty"`
}

// ImagePredicate points at an image reference.
type ImagePredicate struct {
	// Path is a JSON pointer to the field that holds the image reference.
	Path string `json:"path"`
}

// ListOverrider changes a container's command or args.
type ListOverrider struct {
	// ContainerName is the name of the container to change. It cannot be an init container.
	ContainerName string `json:"containerName"`
	// Operator appends the values (add), or drops every item equal to one of them (remove).
	// +kubebuilder:validation:Enum=add;remove
	Operator Operator `json:"operator"`
	// Value lists the items to append or to remove.
	Value []string `json:"value,omitempty"`
}

// MapOverrider changes labels or annotations.
type MapOverrider struct {
	// Operator sets the keys (add), sets only those that exist (replace), or deletes them (remove).
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value holds the keys and their values.
	Value map[string]string `json:"value"`
}

// FieldOverrider patches a document that is held in a string field. Either json or yaml is set.
type FieldOverrider struct {
	// FieldPath is a JSON pointer to the field that holds the document.
	FieldPath string `json:"fieldPath"`
	// JSON lists the operations to apply to a JSON document.
	JSON []DocumentPatch `json:"json,omitempty"`
	// YAML lists the operations to apply to a YAML document. The result has sorted keys and no comments.
	YAML []DocumentPatch `json:"yaml,omitempty"`
}

// DocumentPatch is one operation on a document.
type DocumentPatch struct {
	// SubPath is a JSON pointer into the document.
	SubPath string `json:"subPath"`
	// Operator is the operation to apply at that path.
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value is the value to add, or to replace the existing one with.
	Value apiextensionsv1.JSON `json:"value,omitempty,omitzero"`
}
