package faults

import (
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/faults/check"
)

// snapshot is what the hub and the members hold.
type snapshot struct {
	// Objects has all that was read, by server, for the logs of a failure.
	Objects map[string][]client.Object

	fleet check.Fleet
	// wanted has each copy, and whether the hub wants it.
	wanted map[types.UID]bool
	// capped are the pods of that namespace.
	capped  []check.Pod
	failure error
}

func takeSnapshot(f *fleet) *snapshot {
	s := &snapshot{Objects: map[string][]client.Object{}, wanted: map[types.UID]bool{}, fleet: check.Fleet{
		Templates: map[string]check.Object{}, Policies: map[string]check.Policy{}, Bindings: map[string]check.Binding{},
		Copies: map[string]map[string]check.Object{},
	}}
	s.readHub(f.hubs[0])
	for _, member := range f.members {
		s.readMember(member)
	}
	return s
}

func (s *snapshot) list(server *node, selector client.ListOption, lists ...client.ObjectList) (all []client.Object) {
	for _, list := range lists {
		items, err := itemsOf(ctx, server, list, selector)
		all, s.failure = append(all, items...), errors.Join(s.failure, err)
	}
	s.Objects[server.name] = append(s.Objects[server.name], all...)
	return all
}

func (s *snapshot) readHub(hub *node) {
	state, everything := &s.fleet, &client.ListOptions{}
	for _, obj := range s.list(hub, ours, templateLists()...) {
		state.Templates[obj.GetName()] = describeTemplate(obj)
		if obj.GetLabels()[policyLabel] == everywhere {
			// A namespace has no binding of its own.
			state.Bindings[obj.GetName()] = check.Binding{Template: string(obj.GetUID()), RequiredBy: map[string][]string{everywhere: clusterNames}}
		}
	}
	for _, obj := range s.list(hub, everything, &policyv1alpha1.PropagationPolicyList{}, &policyv1alpha1.ClusterPropagationPolicyList{}) {
		state.Policies[obj.GetName()] = describePolicy(obj)
	}
	for _, obj := range s.list(hub, client.InNamespace(ns), &policyv1alpha1.OverridePolicyList{}) {
		state.Overrides = overridesAt(serialOf(obj))
	}
	for _, obj := range s.list(hub, everything, &workv1alpha2.ResourceBindingList{}, &workv1alpha2.ClusterResourceBindingList{}) {
		name, b := describeBinding(obj)
		state.Bindings[name] = b
	}
	for _, obj := range s.list(hub, everything, &flotillav1alpha1.WithdrawalList{}) {
		spec := obj.(*flotillav1alpha1.Withdrawal).Spec
		for _, entry := range spec.Entries {
			state.Withdrawals = append(state.Withdrawals, check.Withdrawal{
				Object: spec.Resource.Name, Template: string(entry.TemplateUID), Cluster: entry.Cluster, Retained: entry.Retained != "",
				Found: entry.BindingUID == "",
			})
		}
	}
	s.list(hub, everything, &clusterv1alpha1.ClusterList{}, &kueue.WorkloadList{})
}

func (s *snapshot) readMember(member *node) {
	copies, sets := map[string]check.Object{}, map[types.UID]bool{}
	s.fleet.Copies[member.name] = copies
	// StatefulSets come before claims.
	for _, obj := range s.list(member, ours, templateLists()...) {
		if obj.GetLabels()[ownerLabel] != "" {
			owners := obj.GetOwnerReferences()
			s.wanted[obj.GetUID()] = len(owners) > 0 && sets[owners[0].UID]
			continue
		}
		copies[obj.GetName()] = describeCopy(obj)
		s.wanted[obj.GetUID()] = slices.Contains(s.fleet.Bindings[obj.GetName()].Wanted(), member.name)
		_, sets[obj.GetUID()] = obj.(*appsv1.StatefulSet)
	}
	for _, obj := range s.list(member, client.InNamespace(capped), &corev1.PodList{}) {
		pod := describePod(member.name, obj.(*corev1.Pod))
		pod.From, pod.To = time.Now(), time.Now().Add(time.Hour)
		s.capped = append(s.capped, pod)
	}
}
