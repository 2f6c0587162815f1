package simulate

import (
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/index"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// playMembers makes the reports that a reconcile waits for, as ready members would if all went well: a removal is
// confirmed, and the replacement of an evicted copy is healthy.
func (s *simulation) playMembers(r *reconcile.Result) {
	evicting, published := r.Binding != nil && len(r.Binding.Spec.GracefulEvictionTasks) > 0, s.works.published[r.Key]
	for i, work := range published {
		switch cluster := r.Clusters.ByName[workstore.ClusterOf(work)]; {
		case cluster == nil || !cluster.IsReady():
			continue
		case work.DeletionTimestamp != nil && !deletion.Confirmed(work):
			published[i] = withStatus(work, workv1alpha1.WorkStatus{Withdrawn: work.Annotations[flotillav1alpha1.WithdrawalAnnotation]})
		case evicting && delivered(work) && !appliedAndHealthy(work):
			published[i] = withStatus(work, healthyStatus(r.Key, work))
		default:
			continue
		}
		s.store.Enqueue.Now(r.Key)
	}
}

// delivered reports whether a Work has its member apply a manifest.
func delivered(work *workv1alpha1.Work) bool {
	return work.DeletionTimestamp == nil && work.Annotations[flotillav1alpha1.HeldAnnotation] == ""
}

func appliedAndHealthy(work *workv1alpha1.Work) bool {
	applied, copies := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied), work.Status.ManifestStatuses
	return applied != nil && applied.Status == metav1.ConditionTrue && applied.ObservedGeneration == work.Generation &&
		len(copies) > 0 && copies[0].Health == workv1alpha1.Healthy
}

func healthyStatus(key object.Key, work *workv1alpha1.Work) workv1alpha1.WorkStatus {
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
func (s *simulation) serveKind(r *reconcile.Result) {
	var crd apiextensionsv1.CustomResourceDefinition
	if r.Key.GroupKind() != definitionKind || r.Template == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(r.Template.Object, &crd) != nil {
		return
	}
	spec, clusters, changed := crd.Spec, &index.Clusters{ByName: maps.Clone(r.Clusters.ByName)}, false
	for _, work := range s.works.published[r.Key] {
		if !delivered(work) || slices.Contains(s.from.read(r.Key).works, work) {
			continue
		}
		for _, version := range spec.Versions {
			apiVersion, cluster := spec.Group+"/"+version.Name, clusters.ByName[workstore.ClusterOf(work)]
			if cluster != nil && cluster.IsReady() && version.Served && !placement.Serves(cluster, apiVersion, spec.Names.Kind) {
				serving := *cluster
				serving.Status.APIEnablements = append(slices.Clip(cluster.Status.APIEnablements), clusterv1alpha1.APIEnablement{
					GroupVersion: apiVersion, Resources: []clusterv1alpha1.APIResource{{Name: spec.Names.Plural, Kind: spec.Names.Kind}},
				})
				clusters.ByName[cluster.Name], changed = &serving, true
			}
		}
	}
	if changed {
		for _, cluster := range r.Clusters.List {
			clusters.List = append(clusters.List, clusters.ByName[cluster.Name])
		}
		s.store.SetClusters(clusters)
		s.store.Enqueue.Backlog(s.store.KeysOf(schema.GroupKind{Group: spec.Group, Kind: spec.Names.Kind})...)
	}
}

// finishRollout notes the stages of a rollout that the change has started, and puts it at its end. One that was under
// way already stays where it is.
func (s *simulation) finishRollout(r *reconcile.Result) error {
	if r.Binding == nil || r.Binding.Spec.Rollout == nil {
		return nil
	}
	done, before := r.Binding.DeepCopy(), s.from.read(r.Key).Binding
	state, latest := done.Spec.Rollout, rollout.Latest(done.Spec.Rollout).Number
	if state.Phase == workv1alpha2.RolloutComplete || before != nil && before.Spec.Rollout != nil && rollout.Latest(before.Spec.Rollout).Number == latest {
		return nil
	}
	s.outcomes[r.Key].Stages = plannedStages(r)
	for i := range state.Revisions {
		state.Revisions[i].Clusters = nil
	}
	*state = workv1alpha2.RolloutState{Revisions: state.Revisions, Stable: latest, Phase: workv1alpha2.RolloutComplete, Request: state.Request}
	s.store.Enqueue.Now(r.Key)
	return s.Apply(r.Key, reconcile.SaveBinding{Binding: done}, &r.Objects)
}

func plannedStages(r *reconcile.Result) (stages []reviewv1alpha1.PlannedStage) {
	for _, stage := range r.Binding.Spec.Rollout.Stages {
		planned := reviewv1alpha1.PlannedStage{Name: stage.Name, Clusters: stage.Clusters}
		if r.Policy != nil && r.Policy.Spec.Rollout != nil {
			rules := r.Policy.Spec.Rollout.Stages
			if at := slices.IndexFunc(rules, func(rule policyv1alpha1.RolloutStage) bool { return rule.Name == stage.Name }); at >= 0 {
				planned.Soak, planned.Approval = rules[at].Soak, rules[at].Approval
				planned.Obstacle = rollout.EmptyStageWarning(rules[at], r.Clusters.List)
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
