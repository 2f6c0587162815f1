package workstore

import (
	"testing"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

func TestNewRulesMarkAKindsWorksAndChangeNothingElse(t *testing.T) {
	s, other := NewStore(), object.Key{Kind: "ConfigMap", Namespace: "shop", Name: "web"}
	s.Publish(web, render(web, "1", "a", "east"))
	s.Publish(other, render(other, "2", "a", "east"))
	report(t, s, "east", web, "1", "kept")
	untouched, seen := s.Cluster("east").Get(other), map[string]bool{"": true}

	for range 3 {
		s.RulesChanged(web.GroupKind())
		work := s.Cluster("east").Get(web)
		mark := work.Annotations[flotillav1alpha1.RulesAnnotation]
		if seen[mark] || work.Generation != 1 || work.Status.Withdrawn != "kept" {
			t.Fatalf("after the marks %v: %+v", seen, work)
		}
		seen[mark] = true

		s.Publish(web, render(web, "1", "a", "east", "west"))
		if s.Cluster("east").Get(web) != work {
			t.Error("rendering the same content again changed the Work")
		}
		if got := s.Cluster("west").Get(web).Annotations[flotillav1alpha1.RulesAnnotation]; got != mark {
			t.Errorf("another cluster's Work has the mark %q, want %q", got, mark)
		}
	}
	if s.Cluster("east").Get(other) != untouched {
		t.Error("a Work of another kind changed")
	}
}
