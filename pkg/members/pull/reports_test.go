package pull

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
)

func TestBatchesHoldEachLatestReportOnce(t *testing.T) {
	in := reflectorStore{newSource(nil), t.Context(), func() {}}
	tell := func(i int, generation int64, text string) {
		t.Helper()
		key := object.Key{Kind: "Secret", Name: fmt.Sprint(i)}
		if err := in.Update(served(named(key.Name), generation, "")); err != nil {
			t.Fatal(err)
		}
		if text != "" {
			if err := in.Report(t.Context(), key, in.Get(key), workv1alpha1.WorkStatus{Withdrawn: text}); err != nil {
				t.Fatal(err)
			}
		}
	}
	expect := func(count int, first string, wantMore bool) []sentReport {
		t.Helper()
		keys, reports, more := in.take()
		var got protocol.Report
		if len(reports) != count || more != wantMore || json.Unmarshal(reports[0], &got) != nil || got.Status.Withdrawn != first {
			t.Fatalf("took %d reports, the first %.20q, with more %t", len(reports), got.Status.Withdrawn, more)
		}
		return keys
	}
	for i := range protocol.MaxReports + 3 {
		tell(i, 1, "old")
	}
	tell(0, 1, "new")
	tell(1, 2, "") // Its report is on content that has been replaced.
	expect(protocol.MaxReports, "new", true)
	in.requeue(expect(2, "old", false))
	expect(2, "old", false)

	large := strings.Repeat("x", protocol.MaxBatchBytes/3)
	tell(0, 1, large)
	tell(2, 1, large)
	expect(1, large, true)
	expect(1, large, false)
}

func TestChangesOvertakeTheReportsThatAListRepeats(t *testing.T) {
	in := reflectorStore{newSource(nil), t.Context(), func() {}}
	old, fresh := object.Key{Kind: "Secret", Name: "old"}, object.Key{Kind: "Secret", Name: "fresh"}
	if err := in.Replace([]any{served(named(old.Name), 1, ""), served(named(fresh.Name), 1, "")}, ""); err != nil {
		t.Fatal(err)
	}
	// A list marks only Works that are not terminating, and those would need a hub for their rules.
	in.entries[old].repeated = true
	if err := errors.Join(
		in.Report(t.Context(), old, in.Get(old), workv1alpha1.WorkStatus{Withdrawn: "refused"}),
		in.Report(t.Context(), fresh, in.Get(fresh), workv1alpha1.WorkStatus{Withdrawn: "taken"}),
	); err != nil {
		t.Fatal(err)
	}
	taken, _, _ := in.take()
	if len(taken) != 2 || taken[0].key != fresh {
		t.Fatalf("took %v", taken)
	}
	in.markSent(taken[:1], nil)
	in.markSent(taken[1:], map[string]string{in.Get(old).Name: "invalid"})
	if one, other := in.Get(fresh).Status.Withdrawn, in.Get(old).Status.Withdrawn; one != "taken" || other != "" {
		t.Errorf("the Works have the statuses %q and %q", one, other)
	}
}

func TestARepeatThatFailsStaysBehindChanges(t *testing.T) {
	s := newSource(nil)
	enqueue := func(name string, repeated bool) {
		key := object.Key{Name: name}
		s.entries[key] = &entry{work: &workv1alpha1.Work{}, reported: &workv1alpha1.WorkStatus{}, repeated: repeated}
		s.enqueue(key, s.entries[key])
	}
	enqueue("old", true)
	failed, _, _ := s.take()
	s.requeue(failed)
	enqueue("fresh", false)
	if taken, _, _ := s.take(); len(taken) != 2 || taken[0].key.Name != "fresh" {
		t.Errorf("took %v", taken)
	}
}

func TestChangesEndOnlyTheGapAfterABatchOfRepeats(t *testing.T) {
	s := newSource(nil)
	s.enqueue(object.Key{Name: "old"}, &entry{repeated: true})
	interrupt := s.interruption()
	if interrupt == nil || len(interrupt) > 0 {
		t.Fatal("the gap after a repeat cannot end early, or ends at once")
	}
	if s.enqueue(object.Key{Name: "fresh"}, &entry{}); len(interrupt) == 0 {
		t.Error("a change did not end the gap")
	}
	if s.interruption() != nil {
		t.Error("the gap after a change can end early")
	}
}
