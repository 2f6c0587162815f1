package federation

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/admission"
)

// stampAdmission lets the leader claim an object as it is created. On a follower the claim takes a write of its own.
type stampAdmission struct {
	*admission.Handler
	f *Federation
}

// Admit implements admission.MutationInterface.
func (s stampAdmission) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	controller := s.f.controller.Load()
	if obj, err := meta.Accessor(a.GetObject()); err == nil && controller != nil && a.GetSubresource() == "" && !a.IsDryRun() {
		controller.Stamp(a.GetKind(), obj)
	}
	return nil
}
