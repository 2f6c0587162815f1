package jobs

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	_ "github.com/flotilla-federation/flotilla/pkg/kinds" // Registers the kinds.
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// Kinds returns the kinds that a hub queues, with their versions. ownCRDs says whether the hub has installed the CRDs
// of the training jobs.
func Kinds(ownCRDs bool) map[schema.GroupKind]schema.GroupVersionKind {
	queued := map[schema.GroupKind]schema.GroupVersionKind{}
	for _, kind := range interpreter.Kinds() {
		if kind.Queue != nil && (ownCRDs || !kind.OwnCRD) {
			queued[kind.GroupKind] = kind.WithVersion(kind.Version)
		}
	}
	return queued
}

// Queueable reports whether a kind is one of the jobs.
func Queueable(kind schema.GroupKind) bool { return interpreter.Lookup(kind).Queue != nil }

// Suspended reports whether an object is a job that is suspended.
func Suspended(obj *unstructured.Unstructured) bool {
	job := Of(obj)
	return job != nil && job.Suspended()
}
