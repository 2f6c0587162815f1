package queuegate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// flavors has one with no labels, and one for each pod set.
func flavors(name string) *kueue.ResourceFlavor {
	if name == "any" {
		return &kueue.ResourceFlavor{}
	}
	return &kueue.ResourceFlavor{Spec: kueue.ResourceFlavorSpec{NodeLabels: map[string]string{name: "yes"}, Tolerations: []corev1.Toleration{{Key: name}}}}
}

// search builds one over clusters such as "m1 main ps autoscaler NoExecute full", for pods with these binding specs.
// A later cluster has more room.
func search(t *testing.T, w *kueue.Workload, clusters []string, specs ...string) Search {
	s, capacities, nodes := Search{Now: now}, map[string]int64{}, map[string]labels.Set{}
	serve := func(c *clusterv1alpha1.Cluster, version, kind string) {
		c.Status.APIEnablements = append(c.Status.APIEnablements, clusterv1alpha1.APIEnablement{GroupVersion: version, Resources: []clusterv1alpha1.APIResource{{Kind: kind}}})
	}
	for i, description := range clusters {
		words := strings.Fields(description)
		c := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: words[0]}}
		c.Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ConditionReady, Status: metav1.ConditionTrue}}
		serve(c, "v1", "Pod")
		s.Clusters, capacities[c.Name], nodes[c.Name] = append(s.Clusters, c), int64(i+1), labels.Set{}
		for _, word := range words[1:] {
			switch word {
			case "autoscaler":
				serve(c, "autoscaling.x-k8s.io/v1", "ProvisioningRequest")
			case "full":
				capacities[c.Name] = 0
			case "NoExecute", "NoSchedule":
				c.Spec.Taints = []corev1.Taint{{Key: "t", Effect: corev1.TaintEffect(word), TimeAdded: &metav1.Time{Time: now}}}
			default:
				nodes[c.Name][word] = "yes"
			}
		}
	}
	s.AvailableReplicas = func(cluster string) (int64, bool) { return capacities[cluster], true }
	s.Filter = FlavorFilter(w, flavors, func(cluster string, wanted map[string]string) (bool, bool) {
		return labels.SelectorFromSet(wanted).Matches(nodes[cluster]), true
	})
	for i, spec := range specs {
		b := parse[binding.Binding](t, fmt.Sprintf("spec: {resource: {apiVersion: v1, kind: Pod, name: p%d}, %s}", i, spec))
		s.Owners = append(s.Owners, Owner{Binding: b, Clocks: failover.UnhealthySince{"m1": now.Add(-time.Minute)}})
	}
	return s
}

const anywhere = "placement: {}"

func only(names string) string {
	return "placement: {clusterAffinity: {clusterNames: [" + names + "]}}"
}

func TestChoose(t *testing.T) {
	for name, test := range map[string]struct {
		clusters, specs []string
		member          string
		provisioned     bool
		want, says      string
	}{
		"room and every flavor":     {clusters: []string{"m1 main ps", "m2 main", "m3 main ps full"}, want: "m1"},
		"no room":                   {clusters: []string{"m1 main ps full"}, says: "enough free capacity"},
		"no nodes":                  {clusters: []string{"m1 main"}, says: "has no node of the flavor ps (m1)"},
		"every pod must allow it":   {clusters: []string{"m1 main ps", "m2 main ps"}, specs: []string{anywhere, only("m1")}, want: "m1"},
		"the pods disagree":         {clusters: []string{"m1 main ps", "m2 main ps"}, specs: []string{only("m2"), only("m1")}, says: "for the pod p1: "},
		"a move":                    {clusters: []string{"m1 main ps", "m2 main ps"}, member: "m2", want: "m1"},
		"an autoscaler from zero":   {clusters: []string{"m1 autoscaler full", "m2 main ps"}, provisioned: true, want: "m1"},
		"an autoscaler with nodes":  {clusters: []string{"m1 autoscaler main ps full", "m2 autoscaler"}, provisioned: true, want: "m1"},
		"no member has autoscaling": {clusters: []string{"m1 main ps"}, provisioned: true, says: "does not serve ProvisioningRequest"},
	} {
		if test.specs == nil {
			test.specs = []string{anywhere}
		}
		s := search(t, queued(twoSets, admitted), test.clusters, test.specs...)
		s.Member, s.Provisioned = test.member, test.provisioned
		decision, got := s.Choose(), ""
		if decision.Scheduled() {
			got = decision.Clusters[0].Name
		}
		if got != test.want || !strings.Contains(decision.Message, test.says) {
			t.Errorf("%s: got %q, %q; want %q, %q", name, got, decision.Message, test.want, test.says)
		}
	}
}

func TestCheckMember(t *testing.T) {
	const running = "clusters: [{name: m1}], "
	for name, test := range map[string]struct {
		cluster, spec           string
		provisioned, unreported bool
		want                    MemberState
		later                   time.Duration
	}{
		"full by now":                {cluster: "m1 full", spec: anywhere},
		"cordoned under its pods":    {cluster: "m1 NoSchedule", spec: running + anywhere},
		"cordoned before any pod":    {cluster: "m1 NoSchedule", spec: anywhere, want: Unusable},
		"cordoned while it scales":   {cluster: "m1 NoSchedule", spec: anywhere, provisioned: true},
		"tainted while it scales":    {cluster: "m1 NoExecute", spec: anywhere, provisioned: true, want: Tainted},
		"tainted":                    {cluster: "m1 NoExecute", spec: running + anywhere, want: Tainted},
		"tolerated for a time":       {cluster: "m1 NoExecute", spec: running + "placement: {clusterTolerations: [{key: t, operator: Exists, tolerationSeconds: 9}]}", later: 9 * time.Second},
		"unhealthy for too long":     {cluster: "m1", spec: running + anywhere + ", failover: {application: {decisionConditions: {tolerationSeconds: 30}}}", want: Unhealthy},
		"unjoined":                   {cluster: "m2", spec: running + anywhere, want: Unusable},
		"no longer selected":         {cluster: "m1", spec: running + only("m2"), want: Deselected},
		"nor to be held":             {cluster: "m1", spec: running + "placement: {whenUnschedulable: Delete, clusterAffinity: {exclude: [m1]}}", want: Unusable},
		"deselected before any pod":  {cluster: "m1", spec: only("m2"), provisioned: true, want: Unusable},
		"tainted, and yet to report": {cluster: "m1 NoExecute", spec: running + anywhere, unreported: true},
		"evicted by someone's order": {cluster: "m1", spec: "gracefulEvictionTasks: [{fromCluster: m1}], " + anywhere, want: Unusable},
	} {
		s := search(t, queued(admitted), []string{test.cluster}, test.spec)
		s.Member, s.Provisioned, s.Owners[0].Unreported = "m1", test.provisioned, test.unreported
		got, why, later := s.CheckMember()
		if got != test.want || (why == "") != (got == Usable) || later.IsZero() != (test.later == 0) || test.later > 0 && later.Sub(now) != test.later {
			t.Errorf("%s: got %v, %q, until %v; want %v", name, got, why, later, test.want)
		}
	}
}

func TestFlavorFilterAsksOnlyForLabels(t *testing.T) {
	unlisted := func(string, map[string]string) (bool, bool) { return false, false }
	for name, test := range map[string]struct {
		flavors Flavors
		want    placement.Rejection
	}{
		"no labels": {flavors: func(string) *kueue.ResourceFlavor { return flavors("any") }},
		"labels":    {flavors, placement.Rejection{Rule: placement.RuleFlavor, Message: "has no node of the flavor main", Unknown: true}},
		"no flavor": {func(string) *kueue.ResourceFlavor { return nil }, placement.Rejection{Rule: placement.RuleFlavor, Message: "the assigned flavor any does not exist"}},
	} {
		if got := FlavorFilter(queued(admitted), test.flavors, unlisted)(&clusterv1alpha1.Cluster{}); got != test.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestPods(t *testing.T) {
	type counts = map[string]int32
	for name, test := range map[string]struct {
		w                 *kueue.Workload
		succeeded, placed counts
		want              string
	}{
		"all":                       {w: queued(twoSets, admitted), want: "4 map[main:yes] main; 1 map[ps:yes] ps; "},
		"less those with a binding": {w: queued(twoSets, admitted), placed: counts{"main": 1, "ps": 1}, want: "3 map[main:yes] main; "},
		"successes count once":      {w: queued(admitted, forTwo, twoDone), succeeded: counts{"main": 3}, want: "1 map[main:yes] main; "},
	} {
		components, err := Pods(test.w, flavors, test.succeeded, test.placed)
		var got string
		for _, c := range components {
			claim := c.ReplicaRequirements.NodeClaim
			got += fmt.Sprintf("%d %v %s; ", c.Replicas, claim.NodeSelector, claim.Tolerations[0].Key)
		}
		if got != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}
