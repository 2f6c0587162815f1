package propagation

import (
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// playMembers makes the reports that a pass waits for, as ready members would if all went well: a removal is
// confirmed, and the replacement of an evicted copy is healthy.
func (s *shadow) playMembers(key object.Key) {
	b, view := s.bindings.Get(key), s.fleet.Load()
	evicting := b != nil && len(b.Spec.GracefulEvictionTasks) > 0
	published := s.works.after[key]
	for i, work := range published {
		cluster := view.byName[workstore.ClusterOf(work)]
		if cluster == nil || !cluster.IsReady() {
			continue
		}
		var status workv1alpha1.WorkStatus
		switch {
		case work.DeletionTimestamp != nil && !confirmed(work):
			status.Withdrawn = work.Annotations[flotillav1alpha1.WithdrawalAnnotation]
		case work.DeletionTimestamp == nil && evicting && work.Annotations[flotillav1alpha1.HeldAnnotation] == "" && !thriving(work):
			status = healthy(key, work)
		default:
			continue
		}
		reported := *work
		reported.Status, published[i] = status, &reported
		s.agenda.Add(key)
	}
}

func thriving(work *workv1alpha1.Work) bool {
	applied, copies := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied), work.Status.ManifestStatuses
	return applied != nil && applied.Status == metav1.ConditionTrue && applied.ObservedGeneration == work.Generation &&
		len(copies) > 0 && copies[0].Health == workv1alpha1.Healthy
}

func healthy(key object.Key, work *workv1alpha1.Work) workv1alpha1.WorkStatus {
	copied := workv1alpha1.ManifestStatus{Health: workv1alpha1.Healthy}
	// How far a Job has run still holds. A count of replicas would be that of the old share.
	if copies := work.Status.ManifestStatuses; len(copies) > 0 && interpreter.ProgressOf(key.GroupKind(), copies[0].Status) != (interpreter.Progress{}) {
		copied.Status = copies[0].Status
	}
	return workv1alpha1.WorkStatus{
		ManifestStatuses: []workv1alpha1.ManifestStatus{copied},
		Conditions: []metav1.Condition{{
			Type: workv1alpha1.ConditionApplied, Status: metav1.ConditionTrue, ObservedGeneration: work.Generation, Message: workv1alpha1.AppliedMessage,
		}},
	}
}

// serveKind has the members that get a CRD serve its kind, so that its objects can follow.
func (s *shadow) serveKind(key object.Key) {
	if key.GroupKind() != apiextensionsv1.Kind("CustomResourceDefinition") {
		return
	}
	stored, definition := s.templates.Get(key).Newest, &apiextensionsv1.CustomResourceDefinition{}
	if stored == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, definition) != nil {
		return
	}
	spec, clusters, changed := definition.Spec, maps.Clone(s.fleet.Load().byName), false
	for _, work := range s.works.after[key] {
		name := workstore.ClusterOf(work)
		if slices.Contains(s.works.before[key], work) || work.DeletionTimestamp != nil || work.Annotations[flotillav1alpha1.HeldAnnotation] != "" {
			continue
		}
		for _, version := range spec.Versions {
			apiVersion := spec.Group + "/" + version.Name
			if cluster := clusters[name]; cluster != nil && cluster.IsReady() && version.Served && !placement.Serves(cluster, apiVersion, spec.Names.Kind) {
				serving := *cluster
				serving.Status.APIEnablements = append(slices.Clip(cluster.Status.APIEnablements), clusterv1alpha1.APIEnablement{
					GroupVersion: apiVersion, Resources: []clusterv1alpha1.APIResource{{Name: spec.Names.Plural, Kind: spec.Names.Kind}},
				})
				clusters[name], changed = &serving, true
			}
		}
	}
	if changed {
		list := slices.Clone(s.fleet.Load().list)
		for i, cluster := range list {
			list[i] = clusters[cluster.Name]
		}
		s.fleet.Store(&fleet{byName: clusters, list: list})
		s.agenda.AddWithOpts(backlog, s.keysOf(schema.GroupKind{Group: spec.Group, Kind: spec.Names.Kind})...)
	}
}

// finishRollout notes the stages of a rollout that the change has started, and puts it at its end. One that was under
// way already stays where it is.
func (s *shadow) finishRollout(key object.Key) {
	b := s.bindings.Get(key)
	if b == nil || b.Spec.Rollout == nil || s.found[key] == nil {
		return
	}
	newest := func(state *workv1alpha2.RolloutState) int64 { return state.Revisions[len(state.Revisions)-1].Number }
	state, before := b.Spec.Rollout, s.stored[key]
	if state.Phase == workv1alpha2.RolloutComplete || before != nil && before.Spec.Rollout != nil && newest(before.Spec.Rollout) == newest(state) {
		return
	}
	s.found[key].Stages = s.stagesOf(key, state)
	done := b.DeepCopy()
	state = done.Spec.Rollout
	for i := range state.Revisions {
		state.Revisions[i].Clusters = nil
	}
	*state = workv1alpha2.RolloutState{Revisions: state.Revisions, Stable: newest(state), Phase: workv1alpha2.RolloutComplete, Request: state.Request}
	s.scratch.advance(done)
	s.bindings.Put(key, done)
	s.agenda.Add(key)
}

func (s *shadow) stagesOf(key object.Key, state *workv1alpha2.RolloutState) []reviewv1alpha1.PlannedStage {
	var stages []reviewv1alpha1.PlannedStage
	claim := s.found[key].After.Policy
	policy := s.policies.Get(client.ObjectKey{Namespace: claim.Namespace, Name: claim.Name})
	for _, stage := range state.Stages {
		planned := reviewv1alpha1.PlannedStage{Name: stage.Name, Clusters: stage.Clusters}
		if policy != nil && policy.Spec.Rollout != nil {
			rules := policy.Spec.Rollout.Stages
			if at := slices.IndexFunc(rules, func(rule policyv1alpha1.RolloutStage) bool { return rule.Name == stage.Name }); at >= 0 {
				planned.Soak, planned.Approval = rules[at].Soak, rules[at].Approval
				planned.Obstacle = rollout.EmptyStageWarning(rules[at], s.fleet.Load().list)
			}
		}
		if len(stage.Clusters) > 0 || planned.Obstacle != "" {
			stages = append(stages, planned)
		}
	}
	// A stage holds back only those after it.
	for len(stages) > 0 && len(stages[len(stages)-1].Clusters) == 0 {
		stages = stages[:len(stages)-1]
	}
	return stages
}
