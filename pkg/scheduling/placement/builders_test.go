package placement

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

type (
	fleet      = []*clusterv1alpha1.Cluster
	policy     = policyv1alpha1.Placement
	constraint = policyv1alpha1.SpreadConstraint
)

// members builds clusters from descriptions such as "m1 region=eu zone=a zone=b env=prod down".
func members(descriptions ...string) fleet {
	var clusters fleet
	for _, description := range descriptions {
		words := strings.Fields(description)
		c := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: words[0], Labels: map[string]string{}}}
		c.Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ConditionReady, Status: metav1.ConditionTrue}}
		c.Status.APIEnablements = []clusterv1alpha1.APIEnablement{{GroupVersion: "example.com/v1", Resources: []clusterv1alpha1.APIResource{{Kind: "App"}}}}
		for _, word := range words[1:] {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "region":
				c.Spec.Region = value
			case "provider":
				c.Spec.Provider = value
			case "zone":
				c.Spec.Zones = append(c.Spec.Zones, value)
			case "taint":
				name, effect, _ := strings.Cut(value, ":")
				c.Spec.Taints = append(c.Spec.Taints, corev1.Taint{Key: name, Effect: corev1.TaintEffect(effect)})
			case "down":
				c.Status.Conditions[0].Status = metav1.ConditionFalse
			case "bare":
				c.Status.APIEnablements = nil
			case "leaving":
				c.DeletionTimestamp = &metav1.Time{}
			default:
				c.Labels[key] = value
			}
		}
		clusters = append(clusters, c)
	}
	return clusters
}

var three = members("m1", "m2", "m3")

// weighted divides by the weights of m1, m2 and so on. A weight of 0 is left out of the list.
func weighted(weights ...int64) policy {
	preference := &policyv1alpha1.WeightPreference{}
	for i, weight := range weights {
		if weight > 0 {
			target := policyv1alpha1.ClusterAffinity{ClusterNames: []string{fmt.Sprintf("m%d", i+1)}}
			preference.StaticWeightList = append(preference.StaticWeightList, policyv1alpha1.StaticWeight{TargetCluster: target, Weight: weight})
		}
	}
	return policy{ReplicaScheduling: &policyv1alpha1.ReplicaScheduling{ReplicaSchedulingType: policyv1alpha1.Divided, WeightPreference: preference}}
}

func spreading(p policy, constraints ...constraint) policy {
	p.SpreadConstraints = constraints
	return p
}

func only(p policy, names ...string) policy {
	p.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: names}
	return p
}

func by(property string, least, most int) constraint {
	if slices.Contains([]string{"cluster", "region", "zone", "provider"}, property) {
		return constraint{SpreadByField: policyv1alpha1.SpreadField(property), MinGroups: least, MaxGroups: most}
	}
	return constraint{SpreadByLabel: property, MinGroups: least, MaxGroups: most}
}

func workload(p policy, replicas int32) Request {
	return Request{UID: "uid", APIVersion: "example.com/v1", Kind: "App", Placement: &p, Replan: true, Workload: true, Replicas: replicas}
}

// show gives "m1=2 m2=3/6": replicas, and completions where they are set.
func show(targets []workv1alpha2.TargetCluster) string {
	var words []string
	for _, target := range targets {
		word := fmt.Sprintf("%s=%d", target.Name, target.Replicas)
		if target.Completions != nil {
			word += fmt.Sprintf("/%d", *target.Completions)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func shares(targets []workv1alpha2.TargetCluster) (byCluster map[string]int32, sum int64) {
	byCluster = map[string]int32{}
	for _, target := range targets {
		byCluster[target.Name] = target.Replicas
		sum += int64(target.Replicas)
	}
	return byCluster, sum
}
