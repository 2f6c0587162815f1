package withdrawal

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

var (
	fleet   = Clusters{"m1": {ObjectMeta: metav1.ObjectMeta{Name: "m1", UID: "c1"}}}
	leaving = Clusters{"m1": {ObjectMeta: metav1.ObjectMeta{UID: "c1", DeletionTimestamp: &metav1.Time{}}}}
	entry   = Entry{Cluster: "m1", ClusterUID: "c1", TemplateUID: "t1", BindingUID: "b1", BindingGeneration: 5}
)

func bound(uid, template types.UID, generation int64, cluster string) Desired {
	return Desired{Binding: &binding.Binding{
		ObjectMeta: metav1.ObjectMeta{UID: uid, Generation: generation},
		Spec: workv1alpha2.BindingSpec{
			Resource: workv1alpha2.ObjectReference{UID: template}, Clusters: []workv1alpha2.TargetCluster{{Name: cluster}},
		},
	}}
}

func TestEntryLifecycle(t *testing.T) {
	earlier := entry
	earlier.BindingGeneration--
	for name, test := range map[string]struct {
		desired   Desired
		clusters  Clusters
		quoted    string
		due, kept bool
	}{
		"no binding is left":                        {clusters: fleet, due: true, kept: true},
		"the binding has dropped the cluster":       {desired: bound("b1", "t1", 6, "m2"), clusters: fleet, due: true, kept: true},
		"the write that drops it has not landed":    {desired: bound("b1", "t1", 5, "m1"), clusters: fleet, kept: true},
		"a later generation wants the copy":         {desired: bound("b1", "t1", 7, "m1"), clusters: fleet},
		"the binding came back":                     {desired: bound("b2", "t1", 1, "m1"), clusters: fleet},
		"the binding is about to come back":         {desired: Desired{Returning: "t1"}, clusters: fleet, kept: true},
		"but not to a cluster that leaves":          {desired: Desired{Returning: "t1"}, clusters: leaving, due: true, kept: true},
		"a new object of the name waits its turn":   {desired: bound("b2", "t2", 1, "m1"), clusters: fleet, due: true, kept: true},
		"the namespace goes everywhere anyway":      {desired: Desired{Source: "t1", SourceClusters: sets.New("m1")}, clusters: fleet},
		"the member confirms":                       {clusters: fleet, quoted: Token(entry), due: true},
		"the member confirms an earlier withdrawal": {clusters: fleet, quoted: Token(earlier), due: true, kept: true},
		"the cluster has left":                      {},
		"the cluster has joined again":              {clusters: Clusters{"m1": {ObjectMeta: metav1.ObjectMeta{UID: "c2"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			if _, due := Due([]Entry{entry}, test.desired, test.clusters)["m1"]; due != test.due {
				t.Errorf("due is %t, want %t", due, test.due)
			}
			if kept := len(Prune([]Entry{entry}, test.desired, test.clusters, map[string]workv1alpha1.WorkStatus{"m1": {Withdrawn: test.quoted}})) == 1; kept != test.kept {
				t.Errorf("kept is %t, want %t", kept, test.kept)
			}
		})
	}
}

func TestAddKeepsOneEntryPerCopyOldestFirst(t *testing.T) {
	released, recreated := entry, entry
	released.Preserve, recreated.TemplateUID = true, "t2"
	entries := Add([]Entry{entry}, released, sets.New("m1", "gone"), fleet)
	entries = Add(entries, recreated, sets.New("m1"), fleet)
	if diff := cmp.Diff([]Entry{released, recreated}, entries); diff != "" {
		t.Error(diff)
	}
	if got := Due(entries, Desired{}, fleet)["m1"]; got != released {
		t.Errorf("%+v is due first", got)
	}
}

func TestRetainedEntryLifecycle(t *testing.T) {
	moved := entry
	moved.Cause = workv1alpha1.CausePlacement
	confirm := func(entry Entry, reason string) map[string]workv1alpha1.WorkStatus {
		return map[string]workv1alpha1.WorkStatus{"m1": {Withdrawn: Token(entry), Retention: workv1alpha1.Retention{Retained: reason}}}
	}
	report := confirm(moved, "it is a bound claim")
	kept := Prune([]Entry{moved}, Desired{}, fleet, report)
	if len(kept) != 1 || !Retained(kept[0]) || PendingClusters(kept, "t1").Len() > 0 || !ClustersOf(kept, "t1").Has("m1") {
		t.Fatalf("after the member has retained the copy: %+v", kept)
	}

	pruned := kept[0]
	pruned.Prune = true
	for name, next := range map[string][]Entry{
		"is pruned":          {pruned},
		"loses its template": TemplateDeleted(kept, Entry{TemplateUID: "t1"}),
		"loses its cluster":  Prune(kept, Desired{}, leaving, report),
	} {
		if next = Prune(next, Desired{}, fleet, report); len(next) != 1 || Retained(next[0]) {
			t.Fatalf("one that %s is settled by the old report: %+v", name, next)
		}
		if left := Prune(next, Desired{}, fleet, confirm(next[0], "")); len(left) > 0 {
			t.Errorf("one that %s outlasts its copy: %+v", name, left)
		}
	}

	if left := Prune(kept, bound("b1", "t1", 7, "m1"), fleet, report); len(left) > 0 {
		t.Errorf("one that is wanted again stays: %+v", left)
	}
	kept[0].Cause = workv1alpha1.CauseTemplateDeleted
	heir := Desired{Source: "t2", SourceClusters: sets.New("m1")}
	if len(Due(kept, heir, fleet)) > 0 {
		t.Error("a retained namespace keeps a new one of its name waiting")
	}
	if len(Prune(kept, heir, fleet, nil)) != 1 {
		t.Error("a retained namespace loses its entry before a new one has taken it over")
	}
	applied := workv1alpha1.WorkStatus{Conditions: []metav1.Condition{{Type: workv1alpha1.ConditionApplied, Status: metav1.ConditionTrue}}}
	if len(Prune(kept, heir, fleet, map[string]workv1alpha1.WorkStatus{"m1": applied})) > 0 {
		t.Error("a retained namespace keeps its entry after a new one has taken it over")
	}
}

func TestAPruneThatSparesDataLeavesItRetained(t *testing.T) {
	entry := Entry{Cluster: "m1", TemplateUID: "t1"}
	entry.Prune, entry.Retained = true, "two claims"
	report := workv1alpha1.WorkStatus{Withdrawn: Token(entry), Retention: workv1alpha1.Retention{Retained: "one claim"}}
	kept := Prune([]Entry{entry}, Desired{}, Clusters{"m1": {}}, map[string]workv1alpha1.WorkStatus{"m1": report})
	if len(kept) != 1 || !Retained(kept[0]) || kept[0].Retained != "one claim" {
		t.Errorf("got %+v", kept)
	}
}
