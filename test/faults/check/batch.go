package check

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Share is one copy of a Job.
type Share struct {
	// Job names one submission, which asks for Completions over the whole fleet.
	Job, Cluster string
	Completions  int32
	// Succeeded is what the copy had counted before anybody deleted it.
	Succeeded int32
	// Lost is set if an administrator had given its member up, so that the hub was not to wait for it.
	Lost bool
}

// Reruns checks that all the copies that a Job has ever had did no more than it asks for.
func Reruns(shares []Share) []string {
	byJob := map[string][]Share{}
	for _, share := range shares {
		if !share.Lost {
			byJob[share.Job] = append(byJob[share.Job], share)
		}
	}
	var v findings
	for _, job := range slices.Sorted(maps.Keys(byJob)) {
		var succeeded int32
		var where []string
		for _, share := range byJob[job] {
			succeeded, where = succeeded+share.Succeeded, append(where, fmt.Sprint(share.Succeeded, " on ", share.Cluster))
		}
		if asked := byJob[job][0].Completions; succeeded > asked {
			v.add("finished work ran again: %s asks for %d completions, and had %q", job, asked, where)
		}
	}
	return v
}

// Pod is a pod that certainly existed, unfinished, at From and until just before To.
type Pod struct {
	Name, Cluster string
	MilliCPU      int64
	From, To      time.Time
	// Lost is as for a Share.
	Lost bool
}

// Quota checks that the pods on all members never asked for more than a limit together. It names the first excess.
func Quota(name string, milliCPU int64, pods []Pod) []string {
	pods = slices.SortedFunc(slices.Values(pods), func(a, b Pod) int { return a.From.Compare(b.From) })
	var running []Pod
	for _, started := range pods {
		running = slices.DeleteFunc(append(running, started), func(pod Pod) bool { return pod.Lost || !pod.To.After(started.From) })
		var used int64
		var names []string
		for _, pod := range running {
			used, names = used+pod.MilliCPU, append(names, pod.Name+" on "+pod.Cluster)
		}
		if used > milliCPU {
			return []string{fmt.Sprintf("quota exceeded: %s allows %dm CPU, and %dm ran at %s: %q", name, milliCPU, used, started.From.Format(time.TimeOnly), names)}
		}
	}
	return nil
}
