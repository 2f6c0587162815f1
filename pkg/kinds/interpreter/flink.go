package interpreter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

var flinkLayer = Layer{
	Workload: flinkWorkload,
	Dependencies: func(template *unstructured.Unstructured) ([]Dependency, error) {
		spec := fields(template.Object).child("spec")
		account := fields{}.with(spec.text("serviceAccount"), "spec", "serviceAccountName")
		return templatesDependencies(template.GetNamespace(), account,
			spec.child("podTemplate"), spec.child("jobManager", "podTemplate"), spec.child("taskManager", "podTemplate"))
	},
	Status: func(observed *unstructured.Unstructured) (map[string]any, error) {
		// These two are whole specs.
		return fields(observed.Object).child("status").
			without("reconciliationStatus", "lastReconciledSpec").without("reconciliationStatus", "lastStableSpec"), nil
	},
	Health: func(observed *unstructured.Unstructured) (workv1alpha1.Health, error) {
		return HealthOf(caughtUp(observed.Object) && flinkWorks(observed.Object)), nil
	},
	Aggregate: mirroring(),
	stamp:     stampGeneration,
	ending:    flinkEnding,
}

// flinkEnding does not count a job that the operator has stopped, with a savepoint, to suspend or upgrade it.
func flinkEnding(observed fields) ending {
	if !observed.has("spec", "job") || observed.text("spec", "job", "state") == "suspended" ||
		slices.Contains([]string{"SUSPENDED", "UPGRADING", "ROLLING_BACK"}, observed.text("status", "lifecycleState")) {
		return ""
	}
	return map[string]ending{"FINISHED": endedWell, "FAILED": endedBadly}[observed.text("status", "jobStatus", "state")]
}

func flinkWorks(observed fields) bool {
	if !observed.has("spec", "job") {
		return observed.text("status", "jobManagerDeploymentStatus") == "READY"
	}
	state := observed.text("status", "jobStatus", "state")
	return state == "RUNNING" || state == "FINISHED" || observed.text("status", "lifecycleState") == "SUSPENDED"
}

func flinkWorkload(template *unstructured.Unstructured) (*Workload, error) {
	spec := fields(template.Object).child("spec")
	parallelism := cmp.Or(int64(max(0, spec.count(0, "job", "parallelism"))), flinkSetting(spec, "parallelism.default"))
	slots := flinkSetting(spec, "taskmanager.numberOfTaskSlots")
	workload := &Workload{}
	for _, part := range []struct {
		field    string
		replicas int64
	}{{"jobManager", 1}, {"taskManager", (parallelism + slots - 1) / slots}} {
		needs, err := flinkNeeds(spec.child(part.field), spec.child("podTemplate"))
		if err != nil {
			return nil, fmt.Errorf("spec.%s: %w", part.field, err)
		}
		replicas, err := Count(cmp.Or(spec.get(part.field, "replicas"), any(part.replicas)))
		if err != nil {
			return nil, fmt.Errorf("spec.%s.replicas: %w", part.field, err)
		}
		workload.Components = append(workload.Components, newComponent(strings.ToLower(part.field), replicas, needs))
	}
	return workload, nil
}

// flinkSetting reads a positive number, by default 1, from a configuration that may be flat or nested.
func flinkSetting(spec fields, key string) int64 {
	configuration := spec.child("flinkConfiguration")
	value := cmp.Or(configuration[key], configuration.get(strings.Split(key, ".")...))
	number, _ := strconv.ParseInt(fmt.Sprint(value), 10, 32)
	return max(number, 1)
}

func flinkNeeds(manager, commonTemplate fields) (workv1alpha2.PodRequirements, error) {
	needs, err := PodTemplateRequirements(manager.child("podTemplate").filledFrom(commonTemplate))
	if err != nil {
		return needs, err
	}
	// The operator sizes Flink's container from resource, whatever the pod template says.
	needs.ResourceRequest = corev1.ResourceList{}
	for _, field := range []struct {
		key  string
		name corev1.ResourceName
	}{{"cpu", corev1.ResourceCPU}, {"memory", corev1.ResourceMemory}, {"ephemeralStorage", corev1.ResourceEphemeralStorage}} {
		value := manager.get("resource", field.key)
		if value == nil || value == "" {
			continue
		}
		text := fmt.Sprint(value)
		if size := flinkSize.FindStringSubmatch(text); size != nil && field.name == corev1.ResourceMemory {
			text = size[1] + strings.ToUpper(size[2]) + "i"
		}
		if needs.ResourceRequest[field.name], err = ParseQuantity(text); err != nil {
			return needs, fmt.Errorf("resource.%s: %w", field.key, err)
		}
	}
	return needs, nil
}

// flinkSize is Flink's own notation for memory, in which 2048m is 2048Mi.
var flinkSize = regexp.MustCompile(`(?i)^(\d+) ?([kmgt])b?$`)
