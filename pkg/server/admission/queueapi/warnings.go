package queueapi

import (
	"fmt"
	"slices"
	"strings"
)

// maxChecks is the most that the status of a Workload can list.
const maxChecks = 8

// ignoredField is accepted and not acted on.
type ignoredField struct {
	// path passes through lists.
	path, why string
	// usual is its default, or else the value that asks for what the hub does anyway.
	usual string
}

const (
	noFairSharing = "the hub has no fair sharing"
	noTopology    = "the hub has no topology-aware scheduling"
	noGates       = "the hub does not hold preemption back"
	notStored     = "it is not stored"
)

var ignoredFields = map[string][]ignoredField{
	"ResourceFlavor": {{path: "spec.topologyName", why: noTopology}},
	"ClusterQueue": {
		{path: "spec.fairSharing.weight", why: noFairSharing, usual: "1"},
		{path: "spec.admissionScope.admissionMode", why: noFairSharing, usual: "NoAdmissionFairSharing"},
		{path: "spec.concurrentAdmissionPolicy", why: "a Workload keeps the flavors that it was admitted with"},
		{path: "status.fairSharing", why: noFairSharing},
		{path: "status.pendingWorkloadsStatus", why: notStored},
	},
	"LocalQueue": {
		{path: "spec.fairSharing.weight", why: noFairSharing, usual: "1"},
		{path: "status.fairSharing", why: noFairSharing},
		{path: "status.flavors", why: notStored},
	},
	"AdmissionCheck": {{path: "spec.retryDelayMinutes", why: notStored, usual: "15"}},
	"Workload": {
		{path: "spec.podSets.topologyRequest", why: noTopology},
		{path: "spec.preemptionGates", why: noGates},
		{path: "status.admission.podSetAssignments.topologyAssignment", why: noTopology},
		{path: "status.admission.podSetAssignments.delayedTopologyRequest", why: noTopology},
		{path: "status.unhealthyNodes", why: noTopology},
		{path: "status.nominatedClusterNames", why: "propagation policies choose the member"},
		{path: "status.preemptionGates", why: noGates},
	},
}

func warnings(w write) []string {
	var texts []string
	kind := w.obj.GetKind()
	for _, ignored := range ignoredFields[kind] {
		if strings.HasPrefix(ignored.path, "status.") != w.status || !ignored.set(w.obj.Object, ignored.path) {
			continue
		}
		// A status has many writers, and only the one who set the field needs to know.
		if !w.status || !ignored.set(w.old.Object, ignored.path) {
			texts = append(texts, ignored.path+" has no effect: "+ignored.why)
		}
	}
	if plain, strategy := sentChecks(w.obj); !w.status && plain+strategy > maxChecks {
		texts = append(texts, fmt.Sprintf("a Workload to which more than %d of these admission checks apply cannot be admitted", maxChecks))
	}
	return texts
}

// set reports whether the field, at what remains of its path, holds something other than its usual value.
func (f ignoredField) set(value any, path string) bool {
	switch value := value.(type) {
	case nil:
		return false
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return f.set(item, path) })
	case map[string]any:
		if path == "" {
			return len(value) > 0
		}
		key, rest, _ := strings.Cut(path, ".")
		return f.set(value[key], rest)
	}
	return fmt.Sprint(value) != f.usual
}
