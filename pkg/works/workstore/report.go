package workstore

import (
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// ErrChanged means that a Work was changed or removed after it was read.
var ErrChanged = errors.New("the Work has changed since it was read")

// UpdateStatus sets the status of a Work that Get returned, and returns the result. Its only error is ErrChanged.
func (s *Store) UpdateStatus(key object.Key, read *workv1alpha1.Work, status workv1alpha1.WorkStatus, by Reporter) (*workv1alpha1.Work, error) {
	unchanged := equality.Semantic.DeepEqual(&read.Status, &status)
	after := read
	if !unchanged {
		changed := *read
		status.DeepCopyInto(&changed.Status)
		changed.Status.Conditions = s.conditions.Share(changed.Status.Conditions)
		after = &changed
	}

	s.mu.Lock()
	current := s.find(read.Namespace, key) == read
	if current && !unchanged {
		s.put(key, read, after, by)
	}
	s.mu.Unlock()

	if !current {
		return nil, ErrChanged
	}
	if !unchanged {
		s.onReport(key, read, after)
	}
	return after, nil
}
