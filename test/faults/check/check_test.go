package check

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/watch"
)

// expect wants one violation for each text, in order, that contains it.
func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	right := len(got) == len(want)
	for i := 0; right && i < len(got); i++ {
		right = strings.Contains(got[i], want[i])
	}
	if !right {
		t.Errorf("got the violations %q, want %q", got, want)
	}
}

func TestWrites(t *testing.T) {
	read := func(seen Serial) Step { return Step{"a", Read, Absent, seen} }
	acked := func(from, to Serial) Step { return Step{"a", Acknowledged, from, to} }
	open := func(from, to Serial) Step { return Step{"a", Unanswered, from, to} }
	for name, c := range map[string]struct {
		steps []Step
		lost  bool
	}{
		"a whole life":                       {steps: []Step{read(0), acked(0, 1), read(1), acked(1, 2), read(2), acked(2, 0), read(0)}},
		"objects are apart":                  {steps: []Step{acked(0, 1), {Object: "b"}}},
		"an unanswered edit lands late":      {steps: []Step{acked(0, 1), open(1, 2), read(1), read(2)}},
		"an old create follows a delete":     {steps: []Step{open(0, 1), acked(0, 2), open(2, 0), read(1)}},
		"a create is lost":                   {[]Step{acked(0, 1), read(0)}, true},
		"an edit is lost":                    {[]Step{acked(0, 1), acked(1, 2), read(1)}, true},
		"a delete is lost":                   {[]Step{acked(0, 1), acked(1, 0), read(1)}, true},
		"an overtaken edit lands":            {[]Step{acked(0, 1), open(1, 2), acked(1, 3), read(2)}, true},
		"an edit that was read is undone":    {[]Step{acked(0, 1), open(1, 2), read(2), read(1)}, true},
		"a create that has landed, and gone": {[]Step{open(0, 1), read(1), acked(1, 0), read(1)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Writes(c.steps); c.lost {
				expect(t, got, "lost write")
			} else {
				expect(t, got)
			}
		})
	}
}

func TestDeletions(t *testing.T) {
	written := func(number int64, serial Serial) Revision {
		return Revision{Number: number, Template: "u", Serial: serial}
	}
	bound := func(number int64, clusters ...string) Revision {
		return Revision{Number: number, Template: "u", Binding: true, Clusters: clusters}
	}
	history := []Revision{
		written(1, 1), bound(2, "m1", "m2"), bound(10, "m2"), written(11, 1), bound(12, "m1", "m2"), written(20, 2),
		{Number: 21, Template: "other"}, {Number: 23, Unjoined: "m3"}, written(30, Absent),
	}
	for name, c := range map[string]struct {
		deletion Deletion
		wanted   bool
	}{
		"after a drop":                    {deletion: Deletion{Cluster: "m1", Serial: 1, Noticed: 10}},
		"wanted again meanwhile":          {deletion: Deletion{Cluster: "m1", Serial: 1, Noticed: 25}},
		"after its template":              {deletion: Deletion{Cluster: "m2", Serial: 2, Noticed: 30}},
		"after an unjoin":                 {deletion: Deletion{Cluster: "m3", Serial: 2, Noticed: 23}},
		"before an unjoin":                {Deletion{Cluster: "m3", Serial: 2, Noticed: 22}, true},
		"it came to rest after an unjoin": {Deletion{Cluster: "m3", Serial: 2, Settled: 24, Noticed: 25}, true},
		"before the drop":                 {Deletion{Cluster: "m1", Serial: 1, Noticed: 9}, true},
		"before its template":             {Deletion{Cluster: "m2", Serial: 2, Noticed: 29}, true},
		"another cluster was dropped":     {Deletion{Cluster: "m2", Serial: 1, Noticed: 15}, true},
		"it was written after the drop":   {Deletion{Cluster: "m1", Serial: 2, Noticed: 25}, true},
		"it came to rest after the drop":  {Deletion{Cluster: "m1", Serial: 1, Settled: 13, Noticed: 15}, true},
		"nobody asked for the drop":       {Deletion{Cluster: "m1", Serial: 1, Noticed: 10, Pinned: true}, true},
	} {
		t.Run(name, func(t *testing.T) {
			c.deletion.Template = "u"
			if got := Deletions(history, []Deletion{c.deletion}); c.wanted {
				expect(t, got, "wanted copy deleted")
			} else {
				expect(t, got)
			}
		})
	}
}

func TestWatches(t *testing.T) {
	const later = 1 << counterBits
	a, b := Work{"east", "a"}, Work{"west", "b"}
	start := Event{Type: Listed, Version: 1, Items: map[Work]uint64{a: 1}}
	edit := func(version uint64) Event { return Event{Type: watch.Modified, Version: version, Work: a} }
	mark := func(version uint64) Event { return Event{Type: watch.Bookmark, Version: version} }
	addB, removeB := Event{Type: watch.Added, Version: 3, Work: b}, Event{Type: watch.Deleted, Version: 5, Work: b}
	witness := Stream{Events: []Event{start, edit(2), addB, edit(4), removeB}}
	for name, c := range map[string]struct {
		namespace string
		events    []Event
		want      []string
	}{
		"every change":          {events: []Event{edit(2), mark(2), addB, edit(4), removeB, {Type: Listed, Version: 5, Items: map[Work]uint64{a: 4}}}},
		"one namespace":         {namespace: "east", events: []Event{edit(2), mark(3), edit(4), mark(9)}},
		"a new leader":          {events: []Event{{Type: Listed, Version: later, Items: start.Items}, edit(later + 1)}},
		"a gap":                 {events: []Event{addB}, want: []string{"skipped"}},
		"a gap in a namespace":  {namespace: "east", events: []Event{edit(4)}, want: []string{"skipped"}},
		"a bookmark over a gap": {namespace: "east", events: []Event{mark(2)}, want: []string{"skipped"}},
		"a repeat":              {events: []Event{edit(2), edit(2)}, want: []string{"repeated"}},
		"an earlier change":     {events: []Event{edit(2), addB, edit(2)}, want: []string{"went back"}},
		"an earlier list":       {events: []Event{edit(2), start}, want: []string{"went back"}},
		"no list between":       {namespace: "east", events: []Event{edit(later + 1)}, want: []string{"another leader"}},
		"a list that differs":   {events: []Event{{Type: Listed, Version: 1}}, want: []string{"other Works"}},
		"an unknown Work":       {events: []Event{{Type: Listed, Version: 3}, edit(4)}, want: []string{"an addition"}},
		"two histories":         {events: []Event{edit(2), edit(3)}, want: []string{"version 3 is both"}},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, Watches([]Stream{witness, {Namespace: c.namespace, Events: append([]Event{start}, c.events...)}}), c.want...)
		})
	}
}

func TestRest(t *testing.T) {
	web := func(replicas int32) Object {
		return Object{Template: "w", Serial: 2, Counted: true, Replicas: replicas, Ready: replicas, Policy: "p", Needs: "config"}
	}
	config, both := Object{Template: "c", Serial: 1}, []string{"m1", "m2"}
	moveConfig := func(f *Fleet) {
		f.Policies["q"], f.Templates["config"] = Policy{Clusters: both[:1]}, Object{Template: "c", Serial: 1, Policy: "q"}
		f.Bindings["config"] = Binding{Template: "c", Shares: map[string]int32{"m1": 0}, RequiredBy: map[string][]string{"web": both}, Leaving: both[1:]}
	}
	// left puts a copy on a cluster that does not want it.
	left := func(name string, held Object, retained bool) func(*Fleet) {
		return func(f *Fleet) {
			f.Copies["m3"] = map[string]Object{name: held}
			if retained {
				f.Withdrawals = []Withdrawal{{name, held.Template, "m3", true, false}}
			}
		}
	}
	for name, c := range map[string]struct {
		change func(*Fleet)
		want   []string
	}{
		"at rest": {change: func(*Fleet) {}},
		"held with no policy": {change: func(f *Fleet) {
			clear(f.Policies)
			delete(f.Copies["m1"], "web")
		}},
		"held but where it is needed": {change: func(f *Fleet) {
			f.Bindings["config"] = Binding{Template: "c", Shares: map[string]int32{"m3": 0}, RequiredBy: map[string][]string{"web": both}}
		}},
		"a Withdrawal":         {func(f *Fleet) { f.Withdrawals = []Withdrawal{{"web", "w", "m3", false, false}} }, []string{"Withdrawal of web"}},
		"a drop called off":    {change: func(f *Fleet) { f.Withdrawals = []Withdrawal{{"web", "w", "m1", false, false}} }},
		"an unbound copy":      {func(f *Fleet) { f.Copies["m1"]["old"] = config }, []string{"orphan: old on m1"}},
		"a copy elsewhere":     {func(f *Fleet) { f.Copies["m3"] = map[string]Object{"web": web(0)} }, []string{"orphan: web on m3"}},
		"an earlier UID":       {func(f *Fleet) { f.Copies["m1"]["config"] = Object{Template: "b", Serial: 1} }, []string{"orphan: config on m1"}},
		"a missing copy":       {func(f *Fleet) { delete(f.Copies["m2"], "config") }, []string{"config is missing from m2"}},
		"an old copy":          {func(f *Fleet) { f.Copies["m2"]["config"] = Object{Template: "c"} }, []string{"on m2 at 0"}},
		"other content":        {func(f *Fleet) { f.Copies["m2"]["config"] = Object{Template: "c", Serial: 1, Content: "x"} }, []string{`with "x"`}},
		"another count":        {func(f *Fleet) { f.Copies["m2"]["web"] = web(5) }, []string{"5 replicas on m2", "the hub shows 3"}},
		"a left binding":       {func(f *Fleet) { delete(f.Templates, "config") }, []string{"outlived"}},
		"no binding":           {func(f *Fleet) { f.Templates["new"] = Object{Policy: "p"} }, []string{"new has a policy and no binding"}},
		"an excluded member":   {func(f *Fleet) { f.Policies["p"] = Policy{both[:1], true, true} }, []string{"but is bound to"}},
		"not duplicated":       {func(f *Fleet) { f.Policies["p"] = Policy{both, false, true} }, []string{"but is bound to"}},
		"a lost replica":       {func(f *Fleet) { f.Bindings["web"].Shares["m1"] = 0 }, []string{"1 replicas on m1", "but is bound to"}},
		"a need that ended":    {func(f *Fleet) { f.Policies["p"] = Policy{both, true, false} }, []string{"still required by web"}},
		"retained data":        {change: left("web", Object{Template: "w", Holds: HoldsData}, true)},
		"released data":        {change: left("old", Object{Template: "o", Holds: HoldsData, Released: true}, false)},
		"a retained namespace": {change: left("old", Object{Template: "o", Holds: HoldsObjects}, true)},
		"a CRD that a held template inherits": {change: func(f *Fleet) {
			f.Templates["crd"], f.Bindings["crd"] = Object{Template: "new"}, Binding{Template: "new", Shares: map[string]int32{"m1": 0}}
			f.Copies["m1"]["crd"] = Object{Template: "old", Holds: HoldsObjects}
		}},
		"data that was found after its template had gone": {change: func(f *Fleet) {
			left("old", Object{Template: "o", Holds: HoldsData}, true)(f)
			f.Withdrawals[0].Found = true
		}},
		"data on no record":          {left("web", Object{Template: "w", Holds: HoldsData}, false), []string{"orphan: web on m3"}},
		"retained for nothing":       {left("web", Object{Template: "w"}, true), []string{"orphan: web on m3"}},
		"retained and running":       {left("web", Object{Template: "w", Holds: HoldsData, Ready: 1}, true), []string{"still runs"}},
		"retained past its template": {left("old", Object{Template: "o", Holds: HoldsData}, true), []string{"although"}},
		"a copy that does not go":    {left("old", Object{Busy: "being deleted"}, false), []string{"being deleted on m3"}},
		"not taken back":             {func(f *Fleet) { f.Copies["m2"]["config"] = Object{Template: "c", Serial: 1, Released: true} }, []string{"not taken back"}},
		"a Job that does not end":    {func(f *Fleet) { f.Templates["job"] = Object{Policy: "p", Loose: true, Busy: "running"} }, []string{"job is running"}},
		"an old override": {func(f *Fleet) {
			f.Templates["config"], f.Overrides = Object{Template: "c", Serial: 1, Overridden: true}, map[string]string{"m2": "new"}
		}, []string{`override "" on m2`}},
		"an eviction that does not end": {func(f *Fleet) {
			f.Bindings["web"] = Binding{Template: "w", Shares: f.Bindings["web"].Shares, Leaving: []string{"m3"}}
			f.Copies["m3"] = map[string]Object{"web": web(1)}
		}, []string{"still leaving"}},
		"a move that does not end": {moveConfig, []string{"config is still leaving"}},
		"a move that waits for a held workload": {change: func(f *Fleet) {
			moveConfig(f)
			delete(f.Policies, "p")
		}},
		"a need not met": {func(f *Fleet) {
			f.Bindings["config"].RequiredBy["web"] = both[:1]
			delete(f.Copies["m2"], "config")
		}, []string{"requires config on [m1]"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := Fleet{
				Templates: map[string]Object{"web": web(3), "config": config},
				Policies:  map[string]Policy{"p": {Clusters: both, Divided: true, PropagateDeps: true}},
				Bindings: map[string]Binding{
					"web":    {Template: "w", Shares: map[string]int32{"m1": 1, "m2": 2}},
					"config": {Template: "c", RequiredBy: map[string][]string{"web": both}},
				},
				Copies: map[string]map[string]Object{"m1": {"web": web(1), "config": config}, "m2": {"web": web(2), "config": config}},
			}
			c.change(&f)
			expect(t, Rest(f), c.want...)
		})
	}
}
