package render

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

var workFinalizers = []string{workv1alpha1.Finalizer}

// snapshotAnnotations are where tools keep the whole object as they applied it, including whatever an override removes.
// They are dropped here and not in Strip, which would change every template's hash and so activate Lazy policies.
var snapshotAnnotations = []string{
	corev1.LastAppliedConfigAnnotation, "kapp.k14s.io/original", "objectset.rio.cattle.io/applied", "banzaicloud.com/last-applied",
}

// Argo CD and Flux know their objects by these. On a copy, a member's own tool would take them for its own, and could
// prune it. A custom object keeps the labels, since operators copy those to pods and would restart them.
var (
	trackingAnnotations = []string{"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id"}
	trackingLabels      = []string{
		"argocd.argoproj.io/instance", "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
		"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace",
	}
)

func (in Input) workName() string {
	if in.Binding != nil && in.Binding.Name != in.Key.BindingName() {
		// Objects whose bindings' names collide have colliding Work names too.
		return in.Key.UniqueName()
	}
	return in.Key.WorkName()
}

// newWork returns a Work with no manifest yet.
func (in Input) newWork(cluster *clusterv1alpha1.Cluster, template types.UID, created metav1.Time) *workv1alpha1.Work {
	uid := binding.DerivedID(template, cluster.UID)
	return &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{
		Name: in.memo.workName(), Namespace: clusterv1alpha1.ExecutionNamespacePrefix + cluster.Name, UID: uid,
		CreationTimestamp: created, Finalizers: workFinalizers,
		Labels: map[string]string{workv1alpha1.IDLabel: string(uid)}, Annotations: map[string]string{},
	}}
}

// terminating returns the Work that asks an agent to carry out an entry.
func (in Input) terminating(apiVersion string, entry withdrawal.Entry, since metav1.Time) *workv1alpha1.Work {
	cluster := in.Clusters[entry.Cluster]
	work := in.newWork(cluster, entry.TemplateUID, since)
	work.DeletionTimestamp = &since
	work.Annotations[flotillav1alpha1.WithdrawalAnnotation] = withdrawal.Token(entry)
	// An unjoined member keeps its namespaces, which may hold objects that the hub never placed.
	keptOnUnjoin := cluster.DeletionTimestamp != nil &&
		(in.Key.IsNamespace() || cluster.Annotations[flotillav1alpha1.PreserveAnnotation] == "true")
	work.Spec.PreserveResourcesOnDeletion = new(entry.Preserve || keptOnUnjoin)
	entry.Exclusive = in.Binding != nil && withdrawal.BlocksNewCopies(in.Binding, entry.Cluster)
	work.Spec.Withdrawal = &entry.WithdrawalTerms
	in.setIdentity(work, apiVersion, entry.TemplateUID)
	return work
}

// unjoining returns the terminating Work of a copy that has no binding. The Cluster's finalizer stands in for a
// stored entry.
func (in Input) unjoining(apiVersion string, template types.UID, cluster *clusterv1alpha1.Cluster) *workv1alpha1.Work {
	entry := withdrawal.Entry{Cluster: cluster.Name, ClusterUID: cluster.UID, TemplateUID: template}
	entry.Cause = workv1alpha1.CauseUnjoin
	return in.terminating(apiVersion, entry, *cluster.DeletionTimestamp)
}

func hold(work *workv1alpha1.Work, reason string) {
	work.Spec.SuspendDispatching = new(true)
	work.Annotations[flotillav1alpha1.HeldAnnotation] = reason
}

// setIdentity gives a Work a manifest that only names the copy.
func (in Input) setIdentity(work *workv1alpha1.Work, apiVersion string, template types.UID) {
	manifest := &unstructured.Unstructured{}
	manifest.SetAPIVersion(apiVersion)
	manifest.SetKind(in.Key.Kind)
	manifest.SetNamespace(in.Key.Namespace)
	manifest.SetName(in.Key.Name)
	manifest.SetAnnotations(map[string]string{workv1alpha1.TemplateUIDAnnotation: string(template)})
	work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Object: manifest}}}
}

// setManifest gives a Work its manifest, with the Work's labels and annotations and those that record its origin. All
// but the metadata stays shared with the template. The two keys that differ by cluster are left to
// object.WithWorkIdentity, so that Works can share one manifest.
func (in Input) setManifest(work *workv1alpha1.Work, shared *unstructured.Unstructured, template metav1.Object) {
	known := in.memo.models[shared]
	if !known.fits(work) {
		manifests := []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Object: in.withMetadata(work, shared, template)}}}
		known = model{labels: work.Labels, annotations: maps.Clone(work.Annotations), manifests: manifests}
		in.memo.models[shared] = known
	}
	work.Spec.Workload.Manifests = known.manifests
}

func (in Input) withMetadata(work *workv1alpha1.Work, shared *unstructured.Unstructured, template metav1.Object) *unstructured.Unstructured {
	manifest := &unstructured.Unstructured{Object: maps.Clone(shared.Object)}
	delete(manifest.Object, "metadata")
	manifest.SetNamespace(in.Key.Namespace)
	manifest.SetName(in.Key.Name)

	copyLabels := labels.Merge(shared.GetLabels(), work.Labels)
	copyLabels[workv1alpha1.ManagedLabel] = "true"
	copyLabels[flotillav1alpha1.HubLabel] = in.HubID
	delete(copyLabels, flotillav1alpha1.PreservedLabel)
	copyAnnotations := labels.Merge(shared.GetAnnotations(), work.Annotations)
	deleteKeys(copyAnnotations, snapshotAnnotations)
	deleteKeys(copyAnnotations, trackingAnnotations)
	if deletion.StageOf(in.Key.GroupKind()) != deletion.CustomObjects {
		deleteKeys(copyLabels, trackingLabels)
	}
	if in.Queued {
		dropQueueKeys(copyLabels, copyAnnotations)
	}

	copyAnnotations[workv1alpha1.NamespaceAnnotation] = work.Namespace
	copyAnnotations[workv1alpha1.NameAnnotation] = work.Name
	copyAnnotations[workv1alpha1.TemplateUIDAnnotation] = string(template.GetUID())
	if generation := template.GetGeneration(); generation != 0 {
		copyAnnotations[workv1alpha1.TemplateGenerationAnnotation] = strconv.FormatInt(generation, 10)
	}
	listed := copyLabels
	if copyLabels[policyv1alpha1.DeletionProtectedLabel] == policyv1alpha1.ProtectedAlways && !deletion.Protected(template) {
		// The agent takes a listed one for the template's, which protects nothing once that is deleted.
		listed = maps.Clone(copyLabels)
		delete(listed, policyv1alpha1.DeletionProtectedLabel)
	}
	copyAnnotations[workv1alpha1.ManagedLabelsAnnotation] = keysOf(listed)
	copyAnnotations[workv1alpha1.ManagedAnnotationsAnnotation] = "" // The list names itself.
	copyAnnotations[workv1alpha1.ManagedAnnotationsAnnotation] = keysOf(copyAnnotations)
	delete(copyLabels, workv1alpha1.IDLabel)
	delete(copyAnnotations, workv1alpha1.NamespaceAnnotation)
	manifest.SetLabels(copyLabels)
	manifest.SetAnnotations(copyAnnotations)
	return manifest
}

func deleteKeys(values map[string]string, keys []string) {
	for _, key := range keys {
		delete(values, key)
	}
}

func keysOf(values map[string]string) string {
	return strings.Join(slices.Sorted(maps.Keys(values)), ",")
}

// conflictResolution returns the template's own choice, or else the policy's.
func conflictResolution(template metav1.Object, policy policyv1alpha1.ConflictResolution) string {
	own := template.GetAnnotations()[workv1alpha1.ConflictResolutionAnnotation]
	if own == workv1alpha1.ConflictOverwrite || own != workv1alpha1.ConflictAbort && policy == policyv1alpha1.ConflictOverwrite {
		return workv1alpha1.ConflictOverwrite
	}
	return workv1alpha1.ConflictAbort
}

// setCounted tells the agent of a job's terminating Work how much of the copy's progress the hub has stored.
func (in Input) setCounted(work *workv1alpha1.Work, entry withdrawal.Entry) {
	if binding.Stopping(in.Binding, entry.Cluster) && in.Binding.Spec.Resource.UID == entry.TemplateUID {
		pods := binding.RunOn(in.Binding, entry.Cluster).Pods
		work.Annotations[flotillav1alpha1.CountedAnnotation] = interpreter.Progress{Succeeded: pods.Succeeded, Failed: pods.Failed}.Counts()
	}
}

// expires reports whether the member will delete a Work's copy some time after it has finished.
func expires(work *workv1alpha1.Work) bool {
	manifest, ok := work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured)
	return ok && interpreter.Expires(manifest)
}

// memo holds what many of an object's Works have in common, so that it is computed once and they share its memory.
type memo struct {
	workName  func() string
	overrides func() []*override.Policy
	budget    *override.Budget
	variants  map[variant]overridden
	shares    map[shareOf]*unstructured.Unstructured
	// models are by the manifest that they were made from.
	models map[*unstructured.Unstructured]model
}

type shareOf struct {
	content               *binding.Content
	replicas, completions int32
}

// model is the manifest of one Work, with the labels and annotations that the Work had when it was built.
type model struct {
	labels, annotations map[string]string
	manifests           []workv1alpha1.Manifest
}

func (in Input) newMemo() *memo {
	return &memo{
		workName:  sync.OnceValue(in.workName),
		overrides: sync.OnceValue(func() []*override.Policy { return override.Select(in.Content.Template, in.Overrides) }),
		budget:    override.NewBudget(len(in.Clusters)), variants: map[variant]overridden{},
		shares: map[shareOf]*unstructured.Unstructured{}, models: map[*unstructured.Unstructured]model{},
	}
}

// revised returns the content at the size of a share.
func (c *memo) revised(content *binding.Content, share workv1alpha2.TargetCluster) (manifest *unstructured.Unstructured, err error) {
	key := shareOf{content, share.Replicas, ptr.Deref(share.Completions, -1)}
	if manifest = c.shares[key]; manifest == nil {
		if manifest, err = content.Rules.Revise(content.Manifest, share); err == nil {
			c.shares[key] = manifest
		}
	}
	return manifest, err
}

// fits reports whether a Work differs from the model's only in its cluster.
func (m model) fits(work *workv1alpha1.Work) bool {
	for key, value := range work.Labels {
		if own, found := m.labels[key]; !found || own != value && key != workv1alpha1.IDLabel {
			return false
		}
	}
	return m.manifests != nil && len(work.Labels) == len(m.labels) && maps.Equal(work.Annotations, m.annotations)
}

// shareAnnotations makes rendered Works with equal annotations share one map.
func shareAnnotations(works []*workv1alpha1.Work) []*workv1alpha1.Work {
	for i := 1; i < len(works); i++ {
		if maps.Equal(works[i].Annotations, works[i-1].Annotations) {
			works[i].Annotations = works[i-1].Annotations
		}
	}
	return works
}
