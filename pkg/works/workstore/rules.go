package workstore

import (
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// RulesChanged gives a kind's Works, present and future, a rules version that none has had before. A reader of a watch thus
// learns of new rules ahead of any later Work. Generations stay as they are, and subscribers are not told.
func (s *Store) RulesChanged(kind schema.GroupKind) {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	// Any rules version that a Work has carried is below the store's current version.
	version := strconv.FormatUint(s.version, 10)
	s.rules[kind] = version
	for key, namespaces := range s.placed {
		if key.GroupKind() != kind {
			continue
		}
		for _, namespace := range namespaces {
			before := s.find(namespace, key)
			s.put(key, before, withRulesVersion(before, version), Anyone)
		}
	}
}

// withRulesVersion returns a copy of work with the version, or work itself if there is no version.
func withRulesVersion(work *workv1alpha1.Work, version string) *workv1alpha1.Work {
	if version == "" {
		return work
	}
	changed := *work
	changed.Annotations = labels.Merge(work.Annotations, labels.Set{flotillav1alpha1.RulesAnnotation: version})
	return &changed
}
