package interpreter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Kind is all that Flotilla knows of one kind. Only the group and the name are required.
//
// The kind's CRD need not exist. If it is installed while the hub runs, the kind's objects are handled from then on.
type Kind struct {
	schema.GroupKind
	// Version is the one in which the queue reads and writes the objects. Queue requires it.
	Version string
	// Resource is the plural of a custom kind. If it is set, the hub's viewer and owner roles grant access to the
	// objects. Queue requires it.
	Resource string
	// OwnCRD is set if the hub installs the CRD. Rules and Queue do not apply under a CRD that someone else installed.
	OwnCRD bool

	// PodSets returns the groups of identical pods that an object runs. From them follow its dependencies, the
	// containers that overriders change, the capacity that a custom kind needs, and the quota that the queue reserves.
	PodSets func(obj Fields) []PodSet
	// SkipContainerOverrides keeps the image, command and args overriders from finding the containers by themselves.
	SkipContainerOverrides bool
	// OwnsPods is set if the pods' owner references lead to the object. Otherwise its pods are recognized by name.
	OwnsPods bool

	// RunsOnce is set if every object is meant to run to its end once, as a Job is.
	RunsOnce bool
	// State says whether a copy or a template has finished. Without it, a custom kind's end is inferred from
	// conventional phases and conditions. Queue requires it.
	State func(obj Fields) RunState
	// Progress reads a status item. A kind that has it gets no OutcomeKey in its items, and cannot be LongRunning.
	Progress func(status *runtime.RawExtension) Progress
	// Queue is set if the queue can suspend and resume the objects.
	Queue *Queueing

	// Rules are a custom kind's. A customization takes precedence over them, and they over what follows from the CRD.
	Rules Layer
	// SummaryPaths lead to the status fields that a binding shows for the group's kinds, besides counts and conditions.
	SummaryPaths [][]string

	// The rest takes the place of Rules for Kubernetes' own kinds, whose operations are typed and need no checking.

	workload     func(template Fields) (*Workload, error)
	dependencies func(template Fields) ([]Dependency, error)
	strip        func(manifest Fields) Fields
	revise       func(manifest Fields, share workv1alpha2.TargetCluster) Fields
	retain       func(desired, observed Fields) Fields
	// reflect returns a pointer to the kind's status item.
	reflect   func(observed Fields) (item any, healthy bool, err error)
	aggregate func(template Fields, fleet Fleet) (status map[string]any, changed bool, err error)
	// podCountKey is for ReportedPods. Each of the others is for the exported function of the same name.
	podCountKey     string
	unscheduledPods func(manifest Fields) (*Workload, error)
	replaced        func(manifest Fields, status *runtime.RawExtension) bool
	hasEarlierPods  func(status *runtime.RawExtension) bool
	rolledOut       func(status *runtime.RawExtension) bool
}

// PodSet is a group of pods that are made from one template.
type PodSet struct {
	Name string
	// Template is the path to the pod template in the object.
	Template []string
	// Count is how many of the pods run at once, and Reclaimable how many of those will never be needed again.
	Count, Reclaimable int32
	// MinCount is set if the set can run with fewer pods. The queue then lowers the number at CountPath.
	MinCount  *int32
	CountPath []string
}

// RunState is how far an object has run, according to its own status.
type RunState struct {
	// Active is set while pods have yet to stop.
	Active bool
	// Outcome is empty until the object has finished. Message explains it.
	Outcome Outcome
	Message string
	// Partial is set for an outcome that may be that of one member's share, while the others still run.
	Partial bool
}

// Queueing describes how the queue controls the objects of a kind. Only Suspend is required.
type Queueing struct {
	// Suspend is the path to the boolean that stops an object's pods.
	Suspend []string
	// ManagedBy is the path to the name of the object's controller. If that is set and is not Controller, the object
	// is not queued.
	ManagedBy  []string
	Controller string
	// PriorityClass is the path to the PriorityClass of an object whose pods name none.
	PriorityClass []string
	// PodSetOrder lists the names of the pod sets in the order of the Workload's, if that differs from PodSets.
	PodSetOrder []string
	// Reset removes from a status, in place, what the next run must not inherit.
	Reset func(status Fields)
	// Validate checks the settings for the queue that only this kind has.
	Validate func(obj Fields) field.ErrorList
}

var (
	registered = map[schema.GroupKind]*Kind{}
	unknown    = &Kind{}
)

// Register adds kinds. It is for init functions only, and panics if a kind is incomplete or is registered twice.
func Register(kinds ...Kind) {
	for _, kind := range kinds {
		custom := !builtInGroups.Has(kind.Group)
		switch {
		case registered[kind.GroupKind] != nil:
			panic(fmt.Sprintf("the kind %s is registered twice", kind.GroupKind))
		case kind.Queue != nil && (kind.Version == "" || custom && kind.Resource == "" || kind.PodSets == nil || kind.State == nil || kind.Queue.Suspend == nil):
			panic(fmt.Sprintf("the queued kind %s needs Version, Resource, PodSets, State and Queue.Suspend", kind.GroupKind))
		case kind.PodSets != nil && custom:
			fill(&kind.Rules.Workload, kind.components)
			fill(&kind.Rules.Dependencies, kind.podDependencies)
			if kind.Queue != nil && kind.Rules.Aggregate == nil {
				// The queue reads State from the template, so that needs its copy's whole status.
				kind.Rules.Aggregate, kind.Rules.Annotate = LeastAdvancedStatus(), WithGeneration
			}
		case kind.PodSets != nil:
			fill(&kind.dependencies, kind.podDependencies)
		}
		registered[kind.GroupKind] = &kind
	}
}

// Lookup returns a registered kind, or else an empty one. The result must not be changed.
func Lookup(kind schema.GroupKind) *Kind { return cmp.Or(registered[kind], unknown) }

// Kinds returns the registered kinds, sorted by group and name.
func Kinds() []*Kind {
	return slices.SortedFunc(maps.Values(registered), func(a, b *Kind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
}

func kindOf(obj *unstructured.Unstructured) *Kind { return Lookup(obj.GroupVersionKind().GroupKind()) }

// SummaryPaths returns those of all the kinds of a group. Related kinds, such as FlinkSessionJob, have the same phases.
func SummaryPaths(group string) (paths [][]string) {
	for _, kind := range registered {
		if kind.Group == group {
			paths = append(paths, kind.SummaryPaths...)
		}
	}
	return paths
}

func init() {
	Register(
		apiServiceKind, autoscalerKind, budgetKind, claimKind, clusterRoleKind, cronJobKind, daemonSetKind, deploymentKind,
		ingressKind, jobKind, namespaceKind, podKind, replicaSetKind, replicationControllerKind, secretKind, serviceKind,
		serviceAccountKind, serviceImportKind, statefulSetKind, volumeKind,
	)
}

// builtInGroups are the API groups that need no CRD.
var builtInGroups = func() sets.Set[string] {
	groups := sets.New(apiextensionsv1.GroupName, "apiregistration.k8s.io")
	for _, version := range clientgoscheme.Scheme.PrioritizedVersionsAllGroups() {
		groups.Insert(version.Group)
	}
	return groups
}()

// MayMakePods reports whether objects of a kind can lead to pods. Those of any custom kind may.
func MayMakePods(kind schema.GroupKind) bool {
	return Lookup(kind).PodSets != nil || Lookup(kind).unscheduledPods != nil || !clientgoscheme.Scheme.IsGroupRegistered(kind.Group)
}
