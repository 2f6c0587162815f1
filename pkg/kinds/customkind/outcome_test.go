package customkind

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

func TestASummaryStillTellsThatACopyHasEnded(t *testing.T) {
	kind := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	if stored := NewRegistry().Summary(kind, nil).Of(interpreter.EndedUnseen()); !interpreter.ProgressOf(kind.GroupKind(), stored).Finished {
		t.Errorf("the binding would store %v", stored)
	}
}
