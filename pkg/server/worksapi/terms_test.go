package worksapi

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

func TestAnAgentThatIgnoresTheTermsDeletesNothingThatMightBeRetained(t *testing.T) {
	for name, test := range map[string]struct {
		kind, group string
		cause       workv1alpha1.WithdrawalCause
		rejected    bool
	}{
		"a claim that moves":    {"PersistentVolumeClaim", bootstrap.AgentGroup, workv1alpha1.CausePlacement, true},
		"a deleted namespace":   {"Namespace", bootstrap.AgentGroup, workv1alpha1.CauseTemplateDeleted, true},
		"a deleted claim":       {"PersistentVolumeClaim", bootstrap.AgentGroup, workv1alpha1.CauseTemplateDeleted, false},
		"a user who only reads": {"PersistentVolumeClaim", "admins", workv1alpha1.CausePlacement, false},
	} {
		store := workstore.NewStore()
		store.Open()
		work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Namespace: m1, Name: "w", DeletionTimestamp: new(metav1.Now())}}
		work.Spec.Withdrawal = &workv1alpha1.WithdrawalTerms{Cause: test.cause}
		store.Publish(object.Key{Kind: test.kind, Name: "data"}, []*workv1alpha1.Work{work})
		ctx := request.WithUser(request.WithNamespace(t.Context(), m1), &user.DefaultInfo{Groups: []string{test.group}})

		plain := &reader{getter: getter{store: store}}
		if _, err := plain.Get(ctx, "w", nil); apierrors.IsForbidden(err) != test.rejected || err != nil && !test.rejected {
			t.Errorf("%s: reading the Work gives %v", name, err)
		}
		if _, err := (&statusWriter{plain.getter}).Get(ctx, "w", nil); err != nil {
			t.Errorf("%s: reading its status gives %v", name, err)
		}
	}
}
