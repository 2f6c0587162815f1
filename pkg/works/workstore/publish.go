package workstore

import (
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

var workType = metav1.TypeMeta{APIVersion: workv1alpha1.GroupVersion.String(), Kind: "Work"}

// Publish replaces all Works of one object, at most one for each cluster; nil removes them.
//
// The caller sets the name, namespace, UID, timestamps, labels, annotations, finalizers and spec, and must not change
// them afterwards. The store sets the generation and resource version, and keeps the status while the UID stays the
// same. A Work whose name another object holds in that namespace is served under key.UniqueName().
func (s *Store) Publish(key object.Key, works []*workv1alpha1.Work) {
	for _, subscriber := range s.replace(key, works) {
		subscriber.changed(key)
	}
}

// replace returns the subscribers of the clusters whose Work changed.
func (s *Store) replace(key object.Key, works []*workv1alpha1.Work) []*subscriber {
	s.publishing.Lock()
	defer s.publishing.Unlock()

	wanted := make(map[string]*workv1alpha1.Work, len(works))
	for _, work := range works {
		wanted[work.Namespace] = withRulesVersion(work, s.rules[key.GroupKind()])
	}
	namespaces := slices.Sorted(maps.Keys(wanted))
	var removed []string
	for _, stored := range s.Of(key) {
		switch work := wanted[stored.Namespace]; {
		case work == nil:
			removed = append(removed, stored.Namespace)
		case sameIdentity(key, stored, work) && sameContent(stored, work):
			delete(wanted, stored.Namespace)
		}
	}
	if len(removed) == 0 && len(wanted) == 0 {
		return nil
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	var affected []*subscriber
	for _, namespace := range removed {
		s.remove(key, s.find(namespace, key))
		affected = append(affected, s.subscribers[namespace]...)
	}
	for _, namespace := range namespaces {
		if work := wanted[namespace]; work != nil {
			s.upsert(key, *work)
			affected = append(affected, s.subscribers[namespace]...)
		}
	}
	s.placed[key] = namespaces
	if len(namespaces) == 0 {
		delete(s.placed, key)
	}
	return affected
}

func (s *Store) upsert(key object.Key, work workv1alpha1.Work) {
	work.TypeMeta = workType
	before := s.find(work.Namespace, key)
	if before != nil && sameIdentity(key, before, &work) {
		work.Name, work.Generation, work.Status = before.Name, before.Generation+1, before.Status
		s.put(key, before, &work, Anyone)
		return
	}
	if before != nil {
		s.remove(key, before)
	}
	if _, found := s.keyOf(work.Namespace, work.Name); found {
		work.Name = key.UniqueName()
	}
	work.Generation, work.Status = 1, workv1alpha1.WorkStatus{}
	s.put(key, nil, &work, Anyone)
}

// sameIdentity lets a Work keep its unique name after the name it asked for has become free.
func sameIdentity(key object.Key, stored, work *workv1alpha1.Work) bool {
	return stored.UID == work.UID && (stored.Name == work.Name || stored.Name == key.UniqueName())
}

// Unchanged reports whether publishing a Work would leave the stored one of the same identity as it is.
func Unchanged(stored, work *workv1alpha1.Work) bool {
	return sameContent(stored, withRulesVersion(work, stored.Annotations[flotillav1alpha1.RulesAnnotation]))
}

func sameContent(a, b *workv1alpha1.Work) bool {
	return a.CreationTimestamp.Equal(&b.CreationTimestamp) &&
		a.DeletionTimestamp.Equal(b.DeletionTimestamp) &&
		maps.Equal(a.Labels, b.Labels) &&
		maps.Equal(a.Annotations, b.Annotations) &&
		slices.Equal(a.Finalizers, b.Finalizers) &&
		reflect.DeepEqual(a.OwnerReferences, b.OwnerReferences) &&
		reflect.DeepEqual(&a.Spec, &b.Spec) // does not descend into maps that the two share
}
