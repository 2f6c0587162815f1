package interpreter

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

const (
	conditionTrue    = string(metav1.ConditionTrue)
	conditionFalse   = string(metav1.ConditionFalse)
	conditionUnknown = string(metav1.ConditionUnknown)
	reasonWaiting    = "WaitingForClusters"

	maxConditionMessage = 1024
)

var (
	// readinessTypes, in order of preference, say whether a custom resource works. They hold if they do everywhere.
	readinessTypes = []string{"Ready", "Available"}
	// failureTypes hold if they do anywhere.
	failureTypes = []string{"Degraded", "Failed", "Reconciling", "Stalled"}
)

// conditionsByType returns the conditions of a status that have a type and a status, by type.
func conditionsByType(status Fields) map[string]Fields {
	all := map[string]Fields{}
	for _, item := range status.List("conditions") {
		if c := AsFields(item); c.Text("type") != "" && c.Text("status") != "" {
			all[c.Text("type")] = c
		}
	}
	return all
}

func readiness(status Fields) Fields {
	all := conditionsByType(status)
	for _, kind := range readinessTypes {
		if all[kind] != nil {
			return all[kind]
		}
	}
	return nil
}

func isTrue(c Fields) bool { return c.Text("status") == conditionTrue }

// withConditions merges the members' conditions by type. schema is that of one condition, if it is known.
func (c copies) withConditions(status, stored Fields, schema apiextensionsv1.JSONSchemaProps) Fields {
	before, kinds := conditionsByType(stored), sets.New[string]()
	reported := make([]map[string]Fields, len(c.all))
	for i, member := range c.all {
		reported[i] = conditionsByType(member.status)
		kinds.Insert(slices.Collect(maps.Keys(reported[i]))...)
	}
	for _, kind := range readinessTypes {
		// Readiness that no member reports any more turns false; it does not vanish.
		if before[kind] != nil {
			kinds.Insert(kind)
		}
	}
	if len(kinds) == 0 && len(before) == 0 {
		return status
	}
	merged := []any{}
	for _, kind := range sets.List(kinds) {
		own := make([]Fields, len(c.all))
		for i := range own {
			own[i] = reported[i][kind]
		}
		merged = append(merged, map[string]any(c.condition(c.mergeCondition(kind, own), before[kind], schema)))
	}
	return status.With(merged, "conditions")
}

// mergedCondition is one type of condition, merged across the members.
type mergedCondition struct {
	status, message string
	// source is the member's condition that gives the reason and the message, and sample is any of that type. Either
	// may be nil.
	source, sample Fields
}

// mergeCondition merges one type of condition. own holds each member's, or nil.
func (c copies) mergeCondition(kind string, own []Fields) mergedCondition {
	var v mergedCondition
	// clusters and sources are keyed by status. Members with no current status are under "".
	clusters, sources := map[string][]string{}, map[string]Fields{}
	var notTrue []string
	for i, member := range c.all {
		status := ""
		if member.current {
			status = own[i].Text("status")
		}
		if clusters[status] = append(clusters[status], member.name()); status != "" && sources[status] == nil {
			sources[status] = own[i]
		}
		if status != conditionTrue {
			notTrue = append(notTrue, member.name())
		}
		if v.sample == nil {
			v.sample = own[i]
		}
	}
	statuses := slices.Sorted(maps.Keys(clusters))
	unanimous := len(statuses) == 1 && statuses[0] != ""
	switch readiness := slices.Contains(readinessTypes, kind); {
	case slices.Contains(failureTypes, kind) && sources[conditionTrue] != nil:
		v.status, v.message = conditionTrue, "On "+joinSome(clusters[conditionTrue])+"."
	case readiness && c.Staged != nil:
		v.status, v.message = conditionFalse, c.Staged.Message
	case readiness && len(notTrue) > 0:
		v.status, v.message = conditionFalse, "Waiting for "+joinSome(notTrue)+"."
	case !c.placed():
		if v.status, v.message = conditionUnknown, "Not everything has a cluster; the binding says why."; readiness {
			v.status = conditionFalse
		}
		return v
	case unanimous:
		v.status, v.message = statuses[0], "On every cluster."
	default:
		var parts []string
		for _, status := range slices.Backward(statuses) {
			parts = append(parts, cmp.Or(status, "Not reported")+" on "+joinSome(clusters[status])+".")
		}
		v.status, v.message = conditionUnknown, strings.Join(parts, " ")
		return v
	}
	if v.source = sources[v.status]; v.source.Text("message") != "" {
		v.message += " " + clusters[v.status][0] + ": " + v.source.Text("message")
	}
	return v
}

// condition returns a merged condition that fits the schema. It returns the stored one if that says the same.
func (c copies) condition(v mergedCondition, stored Fields, schema apiextensionsv1.JSONSchemaProps) Fields {
	next, reason := v.source, v.source.Text("reason")
	if next == nil {
		if next, reason = v.sample, reasonWaiting; next == nil {
			next = stored
		}
		if !allows(schema.Properties["reason"], reason) {
			reason = next.Text("reason")
		}
	}
	if !allows(schema.Properties["status"], v.status) {
		v.status = conditionFalse
	}
	most := min(maxConditionMessage, ptr.Deref(schema.Properties["message"].MaxLength, maxConditionMessage))
	message := strings.ToValidUTF8(v.message[:min(int64(len(v.message)), most)], "")

	now := c.now().UTC().Format(time.RFC3339)
	next = next.With(v.status, "status").With(message, "message").With(c.generation, "observedGeneration").With(now, "lastTransitionTime")
	if reason != "" {
		next = next.With(reason, "reason")
	}
	for _, name := range append([]string{"lastUpdateTime"}, schema.Required...) {
		if strings.HasSuffix(name, "Time") && (next.Has(name) || slices.Contains(schema.Required, name)) {
			next = next.With(now, name)
		}
	}
	if stored.Text("status") != v.status {
		return next
	}
	for _, key := range []string{"reason", "message", "observedGeneration"} {
		_, declared := schema.Properties[key]
		if (declared || stored.Has(key)) && next.Has(key) && !sameJSON(stored[key], next[key]) {
			return next.WithFrom(stored, "lastTransitionTime")
		}
	}
	return stored
}

func allows(schema apiextensionsv1.JSONSchemaProps, value string) bool {
	return len(schema.Enum) == 0 || slices.ContainsFunc(schema.Enum, func(allowed apiextensionsv1.JSON) bool {
		return string(allowed.Raw) == strconv.Quote(value)
	})
}
