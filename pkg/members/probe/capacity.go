package probe

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

// workloadOf returns what a pod is a replica of: its Deployment, its other controller, or else itself.
func workloadOf(p *corev1.Pod) object.Key {
	owner := metav1.GetControllerOfNoCopy(p)
	switch {
	case p.DeletionTimestamp != nil:
		return object.Key{}
	case owner == nil:
		return object.Key{Kind: "Pod", Namespace: p.Namespace, Name: p.Name}
	}
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
	key := object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: p.Namespace, Name: owner.Name}
	if hash := p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; hash != "" && key.Group == appsv1.GroupName && key.Kind == "ReplicaSet" {
		if name, derived := strings.CutSuffix(owner.Name, "-"+hash); derived {
			key.Kind, key.Name = "Deployment", name
		}
	}
	return key
}

func trackNodes(tracker *capacity.Cluster) cache.ResourceEventHandler {
	tracked := map[string]*node{}
	return assumecache.Handler(func(obj metav1.Object, deleted bool) {
		n := obj.(*node)
		if deleted || !n.ready || n.cordoned {
			delete(tracked, n.Name)
			tracker.RemoveNode(n.Name)
			return
		}
		// Most updates are heartbeats.
		before := tracked[n.Name]
		if tracked[n.Name] = n; before == nil || !maps.Equal(before.Labels, n.Labels) ||
			!equality.Semantic.DeepEqual(before.taints, n.taints) || !before.allocatable.equal(n.allocatable) {
			tracker.SetNode(capacity.Node{Name: n.Name, Labels: n.Labels, Taints: n.taints, Allocatable: n.allocatable.list()})
		}
	})
}

// trackPods reports the pods that have a node. One that has none either gets one in a moment or fits nowhere.
func trackPods(tracker *capacity.Cluster) cache.ResourceEventHandler {
	// A deletion may show a pod in another state than the one that was counted.
	counted := map[cache.ObjectName]*pod{}
	return assumecache.Handler(func(obj metav1.Object, deleted bool) {
		name := cache.MetaObjectToName(obj)
		before, after := counted[name], obj.(*pod)
		if delete(counted, name); deleted || after.node == "" {
			after = nil
		} else {
			counted[name] = after
		}
		if before == nil || after == nil || before.node != after.node || before.workload != after.workload || !before.requests.equal(after.requests) {
			tracker.ReplacePod(before.footprint(), after.footprint())
		}
	})
}

func trackQuotas(tracker *capacity.Cluster) cache.ResourceEventHandler {
	return assumecache.Handler(func(obj metav1.Object, deleted bool) {
		if deleted {
			tracker.RemoveQuota(obj.GetNamespace(), obj.GetName())
		} else {
			tracker.SetQuota(obj.(*corev1.ResourceQuota))
		}
	})
}

func (p *pod) footprint() *capacity.Pod {
	if p == nil {
		return nil
	}
	return &capacity.Pod{Node: p.node, Requests: p.requests.list(), Workload: p.workload}
}

func (all amounts) list() corev1.ResourceList {
	list := make(corev1.ResourceList, len(all))
	all.addTo(list)
	return list
}

func (all amounts) equal(other amounts) bool {
	return len(all) == len(other) && !slices.ContainsFunc(all, func(a amount) bool {
		return !slices.ContainsFunc(other, func(b amount) bool { return a.name == b.name && a.quantity.Equal(b.quantity) })
	})
}
