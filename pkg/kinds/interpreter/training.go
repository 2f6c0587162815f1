package interpreter

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

var (
	tfJobKind      = kubeflowv1.GroupVersion.WithKind("TFJob").GroupKind()
	pyTorchJobKind = kubeflowv1.GroupVersion.WithKind("PyTorchJob").GroupKind()
)

// trainingRule holds under anyone's CRD, so that a finished copy is never made again.
var trainingRule = rule{progress: trainingProgress}

// Training returns the rules of a training job whose CRD is the hub's own. For other kinds that is the zero Layer.
func Training(kind schema.GroupKind) Layer {
	roles := map[schema.GroupKind]trainingRoles{tfJobKind: "tfReplicaSpecs", pyTorchJobKind: "pytorchReplicaSpecs"}[kind]
	if roles == "" {
		return Layer{}
	}
	return Layer{
		Workload: roles.workload, Dependencies: roles.dependencies, Health: trainingHealth, Aggregate: aggregateTraining,
		// The hub expires the template, and its copy goes with it.
		strip: func(manifest fields) fields { return manifest.without("spec", "runPolicy", "ttlSecondsAfterFinished") },
	}
}

// trainingRoles is the field of a job's spec that holds its replica types.
type trainingRoles string

func (r trainingRoles) workload(template *unstructured.Unstructured) (*Workload, error) {
	status, err := trainingStatus(template.Object)
	if err != nil {
		return nil, err
	}
	workload, roles := &Workload{Whole: true, Finished: trainingEnded(&status)}, fields(template.Object).child("spec", string(r))
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		needs, err := PodTemplateRequirements(roles.child(name, "template"))
		if err != nil {
			return nil, fmt.Errorf("spec.%s[%s]: %w", r, name, err)
		}
		workload.Components = append(workload.Components, newComponent(strings.ToLower(name), roles.count(1, name, "replicas"), needs))
	}
	return workload, nil
}

func (r trainingRoles) dependencies(template *unstructured.Unstructured) ([]Dependency, error) {
	var pods []fields
	roles := fields(template.Object).child("spec", string(r))
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		pods = append(pods, roles.child(name, "template"))
	}
	return templatesDependencies(template.GetNamespace(), pods...)
}

// trainingHealth does not call a suspended job unhealthy, or failover would move it.
func trainingHealth(observed *unstructured.Unstructured) (workv1alpha1.Health, error) {
	status, err := trainingStatus(observed.Object)
	if err != nil || len(status.Conditions) == 0 {
		return workv1alpha1.HealthUnknown, err
	}
	return HealthOf(trainingHolds(&status, kubeflowv1.Running, kubeflowv1.Succeeded, kubeflowv1.Suspended)), nil
}
