package agent

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
)

func TestExpiredUnseen(t *testing.T) {
	custom, ttl := change{"example.com/v1", []string{"apiVersion"}}, change{int64(0), []string{"spec", "ttlSecondsAfterFinished"}}
	started := workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{flotillav1alpha1.StartedAnnotation: "true"}}}
	reported := workv1alpha1.Work{Status: workv1alpha1.WorkStatus{ManifestStatuses: make([]workv1alpha1.ManifestStatus, 1)}}
	for _, test := range []struct {
		name  string
		work  workv1alpha1.Work
		known remote.Copy
		want  bool
	}{
		{"new", workv1alpha1.Work{}, remote.Copy{}, false},
		{"gone while the hub was down", started, remote.Copy{}, true},
		{"gone while the agent was down", reported, remote.Copy{}, true},
		{"gone while the watch was broken", workv1alpha1.Work{}, remote.Copy{Undeleted: pod(custom), Vanished: true}, true},
		{"deleted in plain sight", started, remote.Copy{Undeleted: pod(custom)}, false},
		{"an earlier template's", workv1alpha1.Work{}, remote.Copy{Undeleted: pod(custom, otherTemplate), Vanished: true}, false},
	} {
		if got := expiredUnseen(&test.work, pod(custom, ttl), test.known); got != test.want {
			t.Errorf("%s: got %v", test.name, got)
		}
		if expiredUnseen(&test.work, pod(custom), test.known) {
			t.Errorf("%s: expired with no TTL", test.name)
		}
	}
}

func TestACopyStaysUntilTheHubHasStoredItsProgress(t *testing.T) {
	for _, test := range []struct {
		name     string
		progress interpreter.Progress
		rounds   int
		want     bool
	}{
		{"nothing new", interpreter.Progress{Succeeded: 2, Failed: 1}, 1, false},
		{"another success", interpreter.Progress{Succeeded: 3, Failed: 1}, 1, true},
		{"another failure", interpreter.Progress{Succeeded: 2, Failed: 2}, maxStatusRounds, true},
		{"faster than the hub", interpreter.Progress{Succeeded: 9}, maxStatusRounds + 1, false},
		{"finished at last", interpreter.Progress{Finished: true}, maxStatusRounds + 1, true},
	} {
		if got := mustReport(test.progress, "2/1", test.rounds); got != test.want {
			t.Errorf("%s: got %v", test.name, got)
		}
	}
}
