package placement

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// flavored lets through the clusters with the label gpu=yes, and does not know of those with gpu=maybe.
func flavored(cluster *clusterv1alpha1.Cluster) Rejection {
	if cluster.Labels["gpu"] == "yes" {
		return Rejection{}
	}
	return Rejection{Rule: RuleFlavor, Message: "has no GPU", Unknown: cluster.Labels["gpu"] == "maybe"}
}

func TestOneClusterAndFlavors(t *testing.T) {
	type change = func(*Request)
	whole := func(r *Request) { r.Colocated, r.Components, r.Workload, r.Replicas = true, true, false, 0 }
	once := func(r *Request) { r.SingleCluster = true }
	job := func(r *Request) { r.Job = &Job{Completions: new(int32(12))} }
	filtered := func(r *Request) { r.Filter = flavored }
	finished := func(r *Request) { r.Finished = true }
	capacity := func(all ...int64) change { return func(r *Request) { r.AvailableReplicas = capacities(all...) } }
	member := func(name string) change {
		return func(r *Request) { r.AssignedCluster, r.AvailableReplicas = name, nil }
	}
	at := func(name string, replicas int32) change {
		return func(r *Request) {
			r.Current = append(r.Current, workv1alpha2.TargetCluster{Name: name, Replicas: replicas})
		}
	}
	gpus := members("m1 gpu=yes", "m2", "m3 gpu=yes")

	for name, test := range map[string]struct {
		policy     policy
		fleet      fleet
		changes    []change
		want, says string
	}{
		"colocated goes to the most capacity":    {changes: []change{whole}, want: "m2=0", says: "must run together"},
		"colocated ignores spread":               {policy: spreading(policy{}, by("region", 2, 3)), changes: []change{whole}, want: "m2=0"},
		"colocated follows weights":              {policy: weighted(1, 2, 3), changes: []change{whole}, want: "m3=0"},
		"colocated puts capacity before weight":  {policy: weighted(2, 1, 3), changes: []change{whole, capacity(1, 5, 0)}, want: "m1=0"},
		"colocated needs a weight":               {policy: only(weighted(1), "m1", "m2"), changes: []change{whole, capacity(0, 5, 5)}, says: "lacks capacity"},
		"colocated waits for capacity":           {changes: []change{whole, capacity(0, 0, 0)}, says: "enough free capacity"},
		"colocated waits for a listing":          {changes: []change{whole, capacity(1, unknown, 1)}, says: "deferred"},
		"colocated needs a ready, willing API":   {fleet: members("m1", "m2 down", "m3 bare"), changes: []change{whole}, want: "m1=0"},
		"colocated takes a later term":           {policy: ordered(policy{}, "m1", "m3"), changes: []change{whole, capacity(0, 9, 1)}, want: "m3=0"},
		"colocated overflows last":               {policy: ordered(dynamic, "m1>m2"), changes: []change{whole}, want: "m1=0"},
		"colocated stays without capacity":       {fleet: members("m1 down", "m2"), changes: []change{whole, at("m1", 0), capacity(0, 9)}, want: "m1=0"},
		"colocated stays when it is rescheduled": {policy: ordered(policy{}, "m1", "m3"), changes: []change{whole, at("m3", 0), func(r *Request) { r.Term, r.Reschedule = "t2", true }}, want: "m3=0"},
		"colocated is moved by an eviction":      {changes: []change{whole, at("m2", 0), func(r *Request) { r.Evicted = []string{"m2"} }}, want: "m3=0"},
		"colocated avoids an earlier copy":       {changes: []change{whole, func(r *Request) { r.Draining = sets.New("m2") }}, want: "m3=0"},
		"finished colocated outlasts its policy": {policy: only(policy{}, "m2"), changes: []change{whole, finished, at("m1", 0)}, want: "m1=0", says: "has finished"},
		"finished colocated is not placed again": {fleet: members("m2"), changes: []change{whole, finished, at("m1", 0)}, says: "has finished"},
		"a finished pod gets no other copy":      {changes: []change{finished, at("m1", 1)}, want: "m1=1"},

		"a single cluster is not duplicated": {changes: []change{once}, want: "m2=6", says: "quota covers one run"},
		"a single cluster needs no capacity": {policy: only(policy{}, "m1"), changes: []change{once, capacity(0, 0, 0)}, want: "m1=6"},
		"a single cluster is still divided":  {policy: weighted(1, 2, 3), changes: []change{once, job}, want: "m1=1/2 m2=2/4 m3=3/6"},
		"a Job once":                         {policy: spreading(policy{}, by("cluster", 2, 3)), changes: []change{once, job}, want: "m2=6/12", says: "quota covers one run"},
		"a Job once gets its remainder":      {changes: []change{once, job, func(r *Request) { r.Job.Retired.Succeeded = 10 }}, want: "m2=2/2"},
		"a Job once loses its full copies":   {changes: []change{once, job, at("m1", 6), at("m2", 6)}, want: "m3=6/12"},
		"a work queue once":                  {changes: []change{once, func(r *Request) { r.Job = &Job{} }}, want: "m2=6"},
		"a member gets a divided Job":        {policy: dynamic, changes: []change{once, job, member("m1")}, want: "m1=6/12", says: "its Workload has one member"},
		"a member needs no capacity":         {changes: []change{whole, member("m3")}, want: "m3=0"},
		"a new member takes over":            {policy: ordered(policy{}, "m1", "m3"), changes: []change{once, at("m3", 6), member("m1"), func(r *Request) { r.Term = "t2" }}, want: "m1=6"},
		"a member must be allowed":           {policy: only(policy{}, "m2"), changes: []change{once, member("m1")}, says: "NoClusterFit"},
		"weights apply within a flavor":      {policy: weighted(1, 3, 2), fleet: gpus, changes: []change{once, job, filtered}, want: "m1=2/4 m3=4/8"},
		"a flavor moves no copy":             {fleet: gpus, changes: []change{once, filtered, at("m2", 6)}, want: "m2=6"},
		"a flavor waits for nodes":           {changes: []change{once, filtered}, says: "has no GPU (m1 and 2 more) lacks capacity"},
		"a flavor waits for a listing":       {fleet: members("m1 gpu=yes", "m2 gpu=maybe"), changes: []change{once, job, filtered}, says: "deferred"},
		"but not for a member that is down":  {fleet: members("m1 gpu=yes", "m2 gpu=maybe down"), changes: []change{once, filtered}, want: "m1=6"},
	} {
		t.Run(name, func(t *testing.T) {
			req, clusters := workload(test.policy, 6), test.fleet
			if req.AvailableReplicas = capacities(1, 3, 2); clusters == nil {
				clusters = three
			}
			for _, change := range test.changes {
				change(&req)
			}
			got := Decide(req, clusters)
			says := got.Reason + ": " + got.Message
			if got.InsufficientCapacity {
				says += " lacks capacity"
			}
			if got.Deferred {
				says = "deferred"
			}
			if show(got.Clusters) != test.want || !strings.Contains(says, test.says) || test.want != "" && !got.Scheduled() {
				t.Errorf("got %q, %q; want %q, %q", show(got.Clusters), says, test.want, test.says)
			}
			if slices.ContainsFunc(got.Verdicts, func(v Verdict) bool { return v.Rule == "" }) {
				t.Errorf("a cluster has no verdict: %v", got.Verdicts)
			}
			if diff := cmp.Diff(got.Clusters, Decide(req.after(got), clusters).Clusters); diff != "" {
				t.Errorf("deciding again changes it:\n%s", diff)
			}
		})
	}
}
