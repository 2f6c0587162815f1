package app

import (
	"testing"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

func TestRequestIsForThePresentRevision(t *testing.T) {
	state := &rollout.State{Stable: 1, Phase: workv1alpha2.RolloutAwaitingApproval, Stage: "canary", Revisions: []workv1alpha2.Revision{
		{Number: 1, Hash: "good", Outcome: workv1alpha2.RolloutComplete}, {Number: 2, Hash: "bad", Outcome: workv1alpha2.RolloutFailed}, {Number: 3, Hash: "mended"},
	}}
	for _, verb := range []rollout.Verb{rollout.Approve, rollout.Pause, rollout.Undo} {
		if request, err := completeRequest(rollout.Request{Verb: verb}, state); err != nil || request.Revision != 3 {
			t.Errorf("%s is for revision %d (%v), want 3", verb, request.Revision, err)
		}
		if _, err := completeRequest(rollout.Request{Verb: verb, Revision: 2}, state); err == nil {
			t.Errorf("%s was taken for revision 2", verb)
		}
	}
}
