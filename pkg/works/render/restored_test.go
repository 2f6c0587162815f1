package render

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

func TestARestoredHubRemovesNothing(t *testing.T) {
	withdrawn := func(in Input, template types.UID, preserve bool) Input {
		in.Withdrawal = &flotillav1alpha1.Withdrawal{}
		in.Withdrawal.Spec.Resource.APIVersion = "apps/v1"
		in.Withdrawal.Spec.Entries = []withdrawal.Entry{{Cluster: "m2", ClusterUID: "m2", TemplateUID: template, Preserve: preserve}}
		return in
	}
	moved, leaving := divided(t), unbound(t, namespace)
	moved.Binding.Spec.Clusters = moved.Binding.Spec.Clusters[:1]
	leaving.Clusters["m2"].DeletionTimestamp = new(metav1.Now())

	for name, in := range map[string]Input{
		"a deletion":                    withdrawn(moved, "t1", false),
		"a release":                     withdrawn(moved, "t1", true),
		"an earlier object of the name": withdrawn(divided(t), "t0", false),
		"a cluster that leaves":         leaving,
	} {
		t.Run(name, func(t *testing.T) {
			if byCluster(in)["m2"].DeletionTimestamp == nil {
				t.Fatal("with no hold, the Work is not terminating")
			}
			for _, in.Hold = range []restore.Hold{restore.Removals, restore.Everything} {
				works := byCluster(in)
				removal := works["m2"]
				if removal.DeletionTimestamp != nil || removal.Annotations[flotillav1alpha1.HeldAnnotation] != RestoredReason {
					t.Errorf("hold %s: the removal is %+v", in.Hold, removal.ObjectMeta)
				}
				if uid := manifestOf(removal).GetAnnotations()[workv1alpha1.TemplateUIDAnnotation]; uid != "t1" {
					t.Errorf("hold %s: the Work reports on the copy of %s", in.Hold, uid)
				}
				if held := works["m1"].Spec.SuspendDispatching != nil; held != (in.Hold == restore.Everything) {
					t.Errorf("hold %s: the wanted copy is held: %t", in.Hold, held)
				}
			}
		})
	}
}

func TestARestoredHubStartsNoJobOfTheBackup(t *testing.T) {
	restored := time.Unix(100, 0)
	for created, held := range map[int64]bool{99: true, 101: false} {
		in := divided(t)
		in.Queued, in.Hold, in.RestoredAt = true, restore.Removals, restored
		in.Content.Template.SetCreationTimestamp(metav1.Unix(created, 0))
		if got := byCluster(in)["m1"].Annotations[flotillav1alpha1.HeldAnnotation] == RestoredReason; got != held {
			t.Errorf("created at %d: held is %t", created, got)
		}
	}
}
