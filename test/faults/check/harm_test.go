package check

import (
	"testing"
	"time"
)

func TestData(t *testing.T) {
	history := []Revision{
		{Number: 1, Object: "claim", Template: "c", Serial: 1}, {Number: 2, Object: "claim", Template: "c", Binding: true, Clusters: []string{"m1"}},
		{Number: 5, Object: "claim", Template: "c", Binding: true}, {Number: 6, Unjoined: "m1"},
		{Number: 7, Object: "set", Template: "s"}, {Number: 9, Object: "claim", Template: "c"},
	}
	for name, c := range map[string]struct {
		deletion Deletion
		want     []string
	}{
		"after its template":           {deletion: Deletion{Template: "c", Data: true, Noticed: 9}},
		"never bound":                  {deletion: Deletion{Template: "c", Noticed: 5}},
		"after its StatefulSet":        {deletion: Deletion{Owner: "set", Data: true, Settled: 3, Noticed: 7}},
		"after a drop":                 {Deletion{Template: "c", Data: true, Noticed: 5}, []string{"data lost"}},
		"after an unjoin":              {Deletion{Template: "c", Data: true, Noticed: 8}, []string{"data lost"}},
		"after an earlier template":    {Deletion{Template: "d", Object: "claim", Data: true, Noticed: 10}, []string{"data lost"}},
		"before its StatefulSet":       {Deletion{Owner: "set", Data: true, Noticed: 6}, []string{"data lost"}},
		"after an earlier StatefulSet": {Deletion{Owner: "set", Data: true, Settled: 8, Noticed: 10}, []string{"data lost"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, Data(history, []Deletion{c.deletion}), c.want...) })
	}
}

func TestForeign(t *testing.T) {
	for name, c := range map[string]struct {
		found string
		want  []string
	}{
		"as it was":                {found: "7"},
		"gone":                     {"", []string{"foreign object deleted"}},
		"taken over, or made anew": {"8", []string{"foreign object changed"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, Foreign([]Own{{Made: "7", Found: c.found}}), c.want...) })
	}
}

func TestReruns(t *testing.T) {
	share := func(cluster string, succeeded int32) Share {
		return Share{Job: "a", Cluster: cluster, Completions: 2, Succeeded: succeeded}
	}
	for name, c := range map[string]struct {
		shares []Share
		want   []string
	}{
		"divided":                 {shares: []Share{share("m1", 1), share("m2", 1)}},
		"preempted, then resumed": {shares: []Share{share("m1", 0), share("m1", 1), share("m2", 1)}},
		"two Jobs":                {shares: []Share{share("m1", 2), {Job: "b", Completions: 1, Succeeded: 1}}},
		"a member was given up":   {shares: []Share{{Job: "a", Completions: 2, Succeeded: 2, Lost: true}, share("m2", 2)}},
		"made again":              {[]Share{share("m1", 2), share("m1", 2)}, []string{"ran again"}},
		"a part runs elsewhere":   {[]Share{share("m1", 1), share("m2", 2)}, []string{"ran again"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, Reruns(c.shares), c.want...) })
	}
}

func TestQuota(t *testing.T) {
	pod := func(milliCPU, from, to int64) Pod {
		return Pod{MilliCPU: milliCPU, From: time.Unix(from, 0), To: time.Unix(to, 0)}
	}
	lost := pod(2000, 0, 9)
	lost.Lost = true
	for name, c := range map[string]struct {
		pods []Pod
		want []string
	}{
		"full":                  {pods: []Pod{pod(1000, 0, 5), pod(1000, 1, 6)}},
		"one after another":     {pods: []Pod{pod(2000, 5, 9), pod(2000, 0, 5)}},
		"seen only at its end":  {pods: []Pod{pod(2000, 0, 9), pod(2000, 4, 3)}},
		"a member was given up": {pods: []Pod{lost, pod(2000, 1, 5)}},
		"an overlap":            {[]Pod{pod(1000, 4, 9), pod(2000, 0, 5)}, []string{"3000m ran"}},
		"all at once":           {[]Pod{pod(1000, 0, 1), pod(1000, 0, 1), pod(1, 0, 1)}, []string{"2001m ran"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, Quota("q", 2000, c.pods), c.want...) })
	}
}

func TestContents(t *testing.T) {
	for name, c := range map[string]struct {
		sighting Sighting
		want     []string
	}{
		"its own override":       {sighting: Sighting{Overridden: true, OverrideFor: "m1"}},
		"broken on the canary":   {sighting: Sighting{Broken: true, Canary: "m1"}},
		"broken with no rollout": {sighting: Sighting{Broken: true}},
		"sound past the canary":  {sighting: Sighting{Canary: "m2"}},
		"no override":            {Sighting{Overridden: true}, []string{"wrong override"}},
		"another's override":     {Sighting{Overridden: true, OverrideFor: "m2"}, []string{"wrong override"}},
		"broken past the canary": {Sighting{Broken: true, Canary: "m2"}, []string{"broken revision"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.sighting.Cluster = "m1"
			expect(t, Contents([]Sighting{c.sighting}), c.want...)
		})
	}
}
