package interpreter

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// The Deployment controller's reasons, which clients match.
const (
	reasonAvailable   = "MinimumReplicasAvailable"
	reasonUnavailable = "MinimumReplicasUnavailable"
	reasonRollingOut  = "ReplicaSetUpdated"
	reasonTimedOut    = "ProgressDeadlineExceeded"

	// ReasonRolledOut is that of a Deployment's Progressing condition once every member has rolled out.
	ReasonRolledOut = "NewReplicaSetAvailable"
)

const steadyMessage = "Every cluster runs the version that it was last given."

var deploymentKind = Kind{
	GroupKind:   schema.GroupKind{Group: "apps", Kind: "Deployment"},
	PodSets:     replicatedPodSets,
	OwnsPods:    true,
	podCountKey: "desiredReplicas",
	workload:    replicatedWorkload,
	strip: func(manifest Fields) Fields {
		return manifest.
			Without("metadata", "annotations", "deployment.kubernetes.io/revision").
			Without("metadata", "annotations", "deployment.kubernetes.io/revision-history")
	},
	revise: reviseReplicas,
	retain: func(desired, observed Fields) Fields {
		if desired.Text("metadata", "labels", workv1alpha1.RetainReplicasLabel) != "true" {
			return desired
		}
		return desired.WithFrom(observed, "spec", "replicas")
	},
	reflect: reflecting(func(item *deploymentItem, observed Fields) bool {
		item.readFrom(observed)
		item.Desired = specReplicas(observed)
		// An edit of both the replicas and the template is first handled as a scaling, which keeps the timeout of the
		// previous rollout. A rolling update that has made no pod, and had none rejected, has not begun.
		stale := item.Updated == 0 && trueCondition(item.Conditions, appsv1.DeploymentReplicaFailure) == nil &&
			observed.Text("spec", "strategy", "type") == string(appsv1.RollingUpdateDeploymentStrategyType)
		item.Conditions = slices.DeleteFunc(item.Conditions, func(c condition) bool {
			return (!isTimeout(c) || stale) && c.Type != string(appsv1.DeploymentReplicaFailure)
		})
		return item.observed() && item.Updated >= item.Desired && item.Available >= item.Updated
	}),
	aggregate: aggregating(aggregateDeployment),
	rolledOut: itemRolledOut[deploymentItem],
	replaced: func(manifest Fields, status *runtime.RawExtension) bool {
		// A paused Deployment scales the ReplicaSet that it has.
		item, err := readItem[deploymentItem](status)
		return err == nil && item.observed() && item.Updated >= item.Replicas && !manifest.Flag("spec", "paused")
	},
}

type deploymentItem struct {
	generations   `json:",inline"`
	replicaCounts `json:",inline"`

	Unavailable int32 `json:"unavailableReplicas,omitempty"`
	// Conditions are only those that report a problem.
	Conditions []condition `json:"conditions,omitempty"`
}

func (d deploymentItem) rolledOut() bool { return deploymentDone(d.replicaCounts, d.Desired) }

// deploymentDone is the test that kubectl rollout status makes.
func deploymentDone(c replicaCounts, desired int32) bool {
	return c.Updated >= desired && c.Replicas <= c.Updated && c.Available >= c.Updated
}

func isTimeout(c condition) bool {
	return c.Type == string(appsv1.DeploymentProgressing) && c.Reason == reasonTimedOut
}

func aggregateDeployment(status *appsv1.DeploymentStatus, template Fields, reports []report[deploymentItem], fleet Fleet) {
	for i := range reports {
		// Annotations count towards a Deployment's generation, so the removal of its claim made one that no member gets.
		if item := &reports[i].item; fleet.Released && item.TemplateGeneration == template.generation()-1 {
			item.TemplateGeneration++
		}
	}
	desired := specReplicas(template)
	progress := rolloutOf(template, reports, fleet, desired == 0)
	members, total := counted(reports, fleet, progress.generation)
	status.Replicas, status.UpdatedReplicas = total.Replicas, total.Updated
	status.ReadyReplicas, status.AvailableReplicas = total.Ready, total.Available
	status.UnavailableReplicas = 0
	for _, member := range members {
		status.UnavailableReplicas += member.item.Unavailable
		if member.Unreachable {
			status.UnavailableReplicas += member.item.Available
		}
	}
	status.ObservedGeneration = progress.observedGeneration(status.ObservedGeneration, deploymentDone(total, desired))

	var timedOut []string
	for _, member := range reports {
		if isCurrent(member, progress.generation) && slices.ContainsFunc(member.item.Conditions, isTimeout) {
			timedOut = append(timedOut, member.Cluster)
		}
	}
	set := func(kind appsv1.DeploymentConditionType, holds bool, reason, message string) {
		setDeploymentCondition(status, appsv1.DeploymentCondition{Type: kind, Status: conditionStatus(holds), Reason: reason, Message: message}, fleet.now())
	}
	switch message := rolloutMessage(progress, fleet); {
	case fleet.failure(progress.generation) != "":
		// This is the one reason on which kubectl rollout status fails.
		status.ObservedGeneration = progress.generation
		if progress.steady {
			set(appsv1.DeploymentAvailable, true, reasonAvailable, steadyMessage)
		} else {
			set(appsv1.DeploymentAvailable, false, reasonUnavailable, message)
		}
		set(appsv1.DeploymentProgressing, false, reasonTimedOut, message)
	case len(timedOut) > 0:
		// kubectl heeds the deadline only at the current generation, and need not wait for the other members to fail.
		status.ObservedGeneration = progress.generation
		message = "The rollout exceeded its progress deadline on " + joinSome(timedOut) + "."
		set(appsv1.DeploymentAvailable, false, reasonUnavailable, message)
		set(appsv1.DeploymentProgressing, false, reasonTimedOut, message)
	case progress.done:
		set(appsv1.DeploymentAvailable, true, reasonAvailable, message)
		set(appsv1.DeploymentProgressing, true, ReasonRolledOut, message)
	case progress.steady:
		set(appsv1.DeploymentAvailable, true, reasonAvailable, steadyMessage)
		set(appsv1.DeploymentProgressing, true, reasonRollingOut, message)
	default:
		set(appsv1.DeploymentAvailable, false, reasonUnavailable, message)
		set(appsv1.DeploymentProgressing, true, reasonRollingOut, message)
	}
	if reason, message := replicaFailure(reports); message != "" {
		set(appsv1.DeploymentReplicaFailure, true, reason, message)
	} else {
		status.Conditions = slices.DeleteFunc(slices.Clone(status.Conditions), func(c appsv1.DeploymentCondition) bool {
			return c.Type == appsv1.DeploymentReplicaFailure
		})
	}
}

func rolloutMessage(progress rollout, fleet Fleet) string {
	switch {
	case fleet.Staged != nil:
		return fleet.Staged.Message
	case progress.done:
		return "Every cluster has rolled out."
	case len(progress.lagging) > 0:
		return "Waiting for " + joinSome(progress.lagging) + "."
	}
	return "Not every replica has a cluster; the binding says why."
}

// replicaFailure names the members that cannot create or delete pods, and quotes the first.
func replicaFailure(reports []report[deploymentItem]) (reason, message string) {
	var first *condition
	var clusters []string
	for _, member := range reports {
		if failure := trueCondition(member.item.Conditions, appsv1.DeploymentReplicaFailure); failure != nil {
			clusters, first = append(clusters, member.Cluster), cmp.Or(first, failure)
		}
	}
	if first == nil {
		return "", ""
	}
	return first.Reason, "On " + joinSome(clusters) + ": " + first.Message
}

func setDeploymentCondition(status *appsv1.DeploymentStatus, next appsv1.DeploymentCondition, now metav1.Time) {
	next.LastUpdateTime, next.LastTransitionTime = now, now
	i := slices.IndexFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == next.Type })
	if i >= 0 && status.Conditions[i].Status == next.Status {
		last := status.Conditions[i]
		if last.Reason == next.Reason && last.Message == next.Message {
			return
		}
		next.LastTransitionTime = last.LastTransitionTime
	}
	status.Conditions = withItem(status.Conditions, i, next)
}

// ReportedScale reads the status item of a Deployment: the copy's spec.replicas, and the generation of the template
// that the copy was made from. The generation is 0 if the item does not tell the count.
func ReportedScale(status *runtime.RawExtension) (replicas int32, templateGeneration int64) {
	item, err := readItem[deploymentItem](status)
	// A count of 0 is left out of an item, and a script's item may have none, so it is believed only with no pods.
	if err != nil || item.Desired == 0 && item.Replicas > 0 {
		return 0, 0
	}
	return item.Desired, item.TemplateGeneration
}
