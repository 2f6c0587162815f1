package templates

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// Source is a Watcher, or a Draft of one.
type Source interface {
	Run(context.Context)
	Settled() bool
	Want(schema.GroupVersionKind)
	Get(object.Key) Lookup
	Keys(schema.GroupKind) []object.Key
	Exists(context.Context, object.Key, types.UID) (bool, error)
	PatchMetadata(context.Context, *unstructured.Unstructured, MetadataPatch) (*unstructured.Unstructured, error)
	SetReplicas(context.Context, *unstructured.Unstructured, int32) (*unstructured.Unstructured, error)
	UpdateStatus(context.Context, *unstructured.Unstructured, map[string]any) error
	DryRun(context.Context, *unstructured.Unstructured) (*unstructured.Unstructured, error)
}
