package flink

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// Kind is the FlinkDeployment. It has no PodSets, since the operator makes each pod from several fields.
var Kind = interpreter.Kind{
	GroupKind:    schema.GroupKind{Group: "flink.apache.org", Kind: "FlinkDeployment"},
	State:        state,
	SummaryPaths: [][]string{{"lifecycleState"}, {"jobStatus", "state"}},
	Rules: interpreter.Layer{
		Workload: workloadOf,
		Dependencies: func(template interpreter.Fields) ([]interpreter.Dependency, error) {
			// The account is read as if it were in a pod template of its own.
			return interpreter.TemplateDependencies(template.With(template.Text("spec", "serviceAccount"), "account", "spec", "serviceAccountName"),
				[]string{"account"}, []string{"spec", "podTemplate"}, []string{"spec", "jobManager", "podTemplate"}, []string{"spec", "taskManager", "podTemplate"})
		},
		Status: func(observed interpreter.Fields) (interpreter.Fields, error) {
			// These two are whole specs.
			return observed.Child("status").Without("reconciliationStatus", "lastReconciledSpec").Without("reconciliationStatus", "lastStableSpec"), nil
		},
		Health: func(observed interpreter.Fields) (workv1alpha1.Health, error) {
			return interpreter.HealthOf(interpreter.ObservedLatest(observed) && healthy(observed)), nil
		},
		Aggregate: interpreter.LeastAdvancedStatus(),
		Annotate:  interpreter.WithGeneration,
	},
}

var outcomes = map[string]interpreter.Outcome{"FINISHED": interpreter.Succeeded, "FAILED": interpreter.Failed}

// state does not count a job as finished that the operator has stopped, with a savepoint, to suspend or upgrade it.
func state(observed interpreter.Fields) interpreter.RunState {
	if !observed.Has("spec", "job") || observed.Text("spec", "job", "state") == "suspended" ||
		slices.Contains([]string{"SUSPENDED", "UPGRADING", "ROLLING_BACK"}, observed.Text("status", "lifecycleState")) {
		return interpreter.RunState{}
	}
	return interpreter.RunState{Outcome: outcomes[observed.Text("status", "jobStatus", "state")]}
}

func healthy(observed interpreter.Fields) bool {
	if !observed.Has("spec", "job") {
		return observed.Text("status", "jobManagerDeploymentStatus") == "READY"
	}
	state := observed.Text("status", "jobStatus", "state")
	return state == "RUNNING" || state == "FINISHED" || observed.Text("status", "lifecycleState") == "SUSPENDED"
}

func workloadOf(template interpreter.Fields) (*interpreter.Workload, error) {
	spec := template.Child("spec")
	parallelism := cmp.Or(int64(max(0, spec.Count(0, "job", "parallelism"))), setting(spec, "parallelism.default"))
	slots := setting(spec, "taskmanager.numberOfTaskSlots")
	workload := &interpreter.Workload{}
	for _, part := range []struct {
		field    string
		replicas int64
	}{{"jobManager", 1}, {"taskManager", (parallelism + slots - 1) / slots}} {
		needs, err := requirements(spec.Child(part.field), spec.Child("podTemplate"))
		if err != nil {
			return nil, fmt.Errorf("spec.%s: %w", part.field, err)
		}
		replicas, err := interpreter.Count(cmp.Or(spec.Get(part.field, "replicas"), any(part.replicas)))
		if err != nil {
			return nil, fmt.Errorf("spec.%s.replicas: %w", part.field, err)
		}
		workload.Components = append(workload.Components, interpreter.NewComponent(strings.ToLower(part.field), replicas, needs))
	}
	return workload, nil
}

// setting reads a positive number, by default 1, from a configuration that may be flat or nested.
func setting(spec interpreter.Fields, key string) int64 {
	configuration := spec.Child("flinkConfiguration")
	value := cmp.Or(configuration[key], configuration.Get(strings.Split(key, ".")...))
	number, _ := strconv.ParseInt(fmt.Sprint(value), 10, 32)
	return max(number, 1)
}

func requirements(manager, commonTemplate interpreter.Fields) (workv1alpha2.PodRequirements, error) {
	needs, err := interpreter.PodTemplateRequirements(manager.Child("podTemplate").FilledFrom(commonTemplate))
	if err != nil {
		return needs, err
	}
	// The operator sizes Flink's container from resource, whatever the pod template says.
	needs.ResourceRequest = corev1.ResourceList{}
	for _, field := range []struct {
		key  string
		name corev1.ResourceName
	}{{"cpu", corev1.ResourceCPU}, {"memory", corev1.ResourceMemory}, {"ephemeralStorage", corev1.ResourceEphemeralStorage}} {
		value := manager.Get("resource", field.key)
		if value == nil || value == "" {
			continue
		}
		text := fmt.Sprint(value)
		if size := memorySize.FindStringSubmatch(text); size != nil && field.name == corev1.ResourceMemory {
			text = size[1] + strings.ToUpper(size[2]) + "i"
		}
		if needs.ResourceRequest[field.name], err = interpreter.ParseQuantity(text); err != nil {
			return needs, fmt.Errorf("resource.%s: %w", field.key, err)
		}
	}
	return needs, nil
}

// memorySize is Flink's own notation for memory, in which 2048m is 2048Mi.
var memorySize = regexp.MustCompile(`(?i)^(\d+) ?([kmgt])b?$`)
