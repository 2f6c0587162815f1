package faults

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// life says what a writer does to an object that exists.
type life int

const (
	// mortal ones are edited and deleted, lasting ones only edited, and fixed ones left alone.
	mortal life = iota
	lasting
	fixed
	// swept ones are mortal, and also go with their namespace, so a write to one may be lost.
	swept
	// A batch one is deleted when it has finished, and now and then before.
	batch
)

// subject is one object of the workload. No two share a name.
type subject struct {
	// blank is what it is before its first edit.
	blank client.Object
	life  life
	// edit, if set, makes its content at random.
	edit func(*writer, client.Object)
	// unsettled, if set, reports a state in which the fleet cannot rest. The edit of a calm writer ends it.
	unsettled func(client.Object) bool
}

const (
	configMaps = 6

	// The override selects only what is in ns.
	elsewhere, capped harness.Namespace = "elsewhere", "capped"
	// These are the CPUs of the ClusterQueue, and of the quota of the namespace capped.
	queueCPUs, cappedCPUs = 3, 4

	// These name policies. Nothing has the name noPolicy, and a namespace goes everywhere with none.
	noPolicy, everywhere, rolesPolicy, storesPolicy, batchPolicy = "none", "everywhere", "roles", "stores", "batch"
	overrideName                                                 = "override"
	jobPrefix                                                    = "job"
	// Two members have a ConfigMap of this name of their own.
	taken = "taken"
)

var (
	groups = []string{"red", "green", "blue"}
	// A member's own users put objects in these namespaces, and make some of the kinds that are named after them.
	tenants = []harness.Namespace{"tenant0", "tenant1"}
)

// subjects returns the workload, in the order in which it is created.
func subjects() []subject {
	all := []subject{{blank: &policyv1alpha1.OverridePolicy{ObjectMeta: ns.Meta(overrideName)}, life: lasting, edit: (*writer).editOverride}}
	return slices.Concat(all, movingSubjects(), pinnedSubjects(), rollouts(), stores(), sharedSubjects(), jobs(), quotaUsers())
}

// in labels an object for a policy.
func in[T client.Object](policy string, obj T) T {
	obj.SetLabels(with(obj.GetLabels(), policyLabel, policy))
	return obj
}

// policyFor selects the objects of these kinds that are labelled for it, and places them on the members that stay.
func policyFor(name string, kinds ...client.Object) *harness.Policy {
	return harness.PolicyFor(kinds...).Named(name).Labelled(policyLabel, name).On(stayingMembers...)
}

func tolerateDrain(spec *policyv1alpha1.PropagationSpec) {
	spec.Placement.ClusterTolerations = []corev1.Toleration{{Key: drainTaint, Operator: corev1.TolerationOpExists}}
}

func withDependencies(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = true }

// movingSubjects change in every way, and so do their policies.
func movingSubjects() (all []subject) {
	roles := policyFor(rolesPolicy, harness.ClusterRole(""), ns.WidgetCRD())
	all = append(all, subject{blank: roles.Object(), edit: (*writer).editPlacement})
	for _, name := range groups {
		all = append(all, subject{blank: policyFor(name, ns.ConfigMap("", ""), ns.Deployment("", 0), ns.Widget("")).Object(), edit: (*writer).editGroup})
	}
	for i := range configMaps {
		all = append(all, subject{blank: ns.ConfigMap(fmt.Sprint("config", i), ""), edit: (*writer).editMoving})
	}
	for i := range 4 {
		all = append(all, subject{blank: ns.Deployment(fmt.Sprint("web", i), 0), edit: (*writer).editMoving})
	}
	for i := range 2 {
		all = append(all,
			subject{blank: ns.Widget(fmt.Sprint("widget", i)), edit: (*writer).editMoving},
			subject{blank: in(rolesPolicy, harness.ClusterRole(fmt.Sprint("role", i))), edit: (*writer).editContent},
		)
	}
	return all
}

// pinnedSubjects have copies that may never go, although a policy turns to a cluster that does not exist, or cannot run them.
func pinnedSubjects() []subject {
	web, needed := in(pinned, ns.Deployment(pinned+"-web", 2)), in(noPolicy, ns.ConfigMap(pinned+"-needed", ""))
	harness.MountConfigMap(&web.Spec.Template.Spec, needed.Name)
	last, stranded := in("last", elsewhere.Deployment(pinned+"-last", 1)), in("stranded", elsewhere.Deployment(pinned+"-stranded", 1))
	noImage := &policyv1alpha1.OverridePolicy{ObjectMeta: elsewhere.Meta("no-image"), Spec: policyv1alpha1.OverrideSpec{
		ResourceSelectors: specOf(harness.PolicyFor(stranded).Object()).ResourceSelectors,
		OverrideRules: []policyv1alpha1.OverrideRule{{
			TargetCluster: &policyv1alpha1.ClusterAffinity{ClusterNames: []string{pullMember}},
			Overriders: policyv1alpha1.Overriders{ImageOverrider: []policyv1alpha1.ImageOverrider{
				{Component: policyv1alpha1.ImageRegistry, Operator: policyv1alpha1.OperatorReplace, Value: brokenRegistry},
			}},
		}},
	}}
	wavering := func(name, home, away string) subject {
		return subject{
			blank: policyFor(name, last).With(tolerateDrain).Object(), life: lasting,
			edit: func(w *writer, policy client.Object) {
				specOf(policy).Placement.ClusterAffinity.ClusterNames = []string{choose(w.mayUnsettle(policy), away, home)}
			},
			unsettled: func(policy client.Object) bool {
				return specOf(policy).Placement.ClusterAffinity.ClusterNames[0] == away
			},
		}
	}
	return []subject{
		{blank: policyFor(pinned, needed, web).Divided().With(tolerateDrain).With(withDependencies).Object(), life: lasting},
		{blank: in(pinned, ns.ConfigMap(pinned+"-config", "")), life: lasting, edit: (*writer).editContent},
		{blank: needed, life: lasting, edit: (*writer).editContent},
		{blank: web, life: lasting},
		{blank: noImage, life: fixed},
		wavering("last", pullMember, "misspelt"), {blank: last, life: fixed},
		wavering("stranded", pushMember, pullMember), {blank: stranded, life: fixed},
	}
}

// rollouts get images that cannot start, which only their canaries may see.
func rollouts() (all []subject) {
	for _, canary := range stayingMembers {
		name := "canary-" + canary
		staged := in(name, ns.Deployment(pinned+"-"+name, 1))
		staged.Annotations = map[string]string{canaryAnnotation: canary}
		policy := policyFor(name, staged).With(tolerateDrain).With(func(spec *policyv1alpha1.PropagationSpec) {
			first := policyv1alpha1.RolloutStage{Name: "canary", Clusters: &policyv1alpha1.ClusterAffinity{ClusterNames: []string{canary}}}
			spec.Rollout = &policyv1alpha1.Rollout{Stages: []policyv1alpha1.RolloutStage{first}}
		})
		all = append(all, subject{blank: policy.Object(), life: fixed}, subject{blank: staged, life: lasting, edit: (*writer).editImage, unsettled: broken})
	}
	return all
}

// stores have claims: by themselves, as a Deployment's dependency, and as a StatefulSet's own.
func stores() []subject {
	claim := func(name, policy string) *corev1.PersistentVolumeClaim {
		return in(policy, &corev1.PersistentVolumeClaim{ObjectMeta: ns.Meta(name), Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		}})
	}
	db, data, set := in(storesPolicy, ns.Deployment("db", 1)), claim("db-data", noPolicy), in(storesPolicy, ns.StatefulSet("set", 1))
	harness.MountClaim(&db.Spec.Template.Spec, data.Name)
	own := claim("data", noPolicy)
	own.Namespace, own.Labels[ownerLabel] = "", set.Name
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*own}
	set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
		WhenDeleted: appsv1.DeletePersistentVolumeClaimRetentionPolicyType, WhenScaled: appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
	}
	// What an unjoin has released may meet a new template of its name.
	adopting := func(spec *policyv1alpha1.PropagationSpec) { spec.ConflictResolution = policyv1alpha1.ConflictOverwrite }
	return []subject{
		{blank: policyFor(storesPolicy, db, set).With(withDependencies).With(adopting).Object(), life: lasting, edit: (*writer).editClusters},
		{blank: policyFor("claims", data).With(adopting).Object(), life: lasting, edit: (*writer).editClusters},
		// No member would delete a claim that a pod uses.
		{blank: data, life: lasting}, {blank: db}, {blank: set}, {blank: claim("claim0", "claims")}, {blank: claim("claim1", "claims")},
	}
}

// sharedSubjects are namespaces and CRDs that members' own users fill, and a template whose name they have taken.
func sharedSubjects() []subject {
	const name = "tenants"
	all := []subject{
		{blank: policyFor(name, harness.Namespace("").ConfigMap("", "")).On(clusterNames...).Object(), life: fixed},
		{blank: loose(in(name, elsewhere.ConfigMap(taken, ""))), edit: (*writer).editContent},
	}
	for _, tenant := range tenants {
		all = append(all,
			subject{blank: loose(in(everywhere, tenant.Object()))}, subject{blank: in(rolesPolicy, tenant.WidgetCRD())},
			subject{blank: in(name, tenant.ConfigMap(string(tenant)+"-config", "")), life: swept, edit: (*writer).editContent},
		)
	}
	return all
}

// jobs run for seconds. Most are queued, and preempt each other.
func jobs() []subject {
	queue := harness.ClusterQueue(batchPolicy+"-queue", harness.Quota("any", corev1.ResourceCPU, fmt.Sprint(queueCPUs)))
	queue.Spec.Preemption = &kueue.Preemption{WithinClusterQueue: "LowerPriority"}
	// A graceful eviction runs the replacement beside the old copy, by design.
	policy := policyFor(batchPolicy, &batchv1.Job{ObjectMeta: elsewhere.Meta("")}).Divided().With(func(spec *policyv1alpha1.PropagationSpec) {
		spec.Failover = &policyv1alpha1.Failover{Cluster: &policyv1alpha1.ClusterFailover{PurgeMode: policyv1alpha1.PurgeDirectly}}
	})
	var all []subject
	for _, obj := range []client.Object{
		harness.Flavor("any", nil), queue, elsewhere.LocalQueue(localQueue, queue.Name), policy.Object(),
		&kueue.WorkloadPriorityClass{ObjectMeta: metav1.ObjectMeta{Name: urgent}, Value: 10},
	} {
		all = append(all, subject{blank: obj, life: fixed})
	}
	for i := range 6 {
		job := loose(in(batchPolicy, elsewhere.Job(fmt.Sprint(jobPrefix, i), 1, 1)))
		if i >= 2 {
			job.Labels[queueLabel] = localQueue
		}
		all = append(all, subject{blank: job, life: batch, edit: (*writer).editJob})
	}
	return all
}

// quotaUsers often ask for more than their namespace may use.
func quotaUsers() []subject {
	quota := &policyv1alpha1.FederatedResourceQuota{ObjectMeta: capped.Meta("quota"), Spec: policyv1alpha1.QuotaSpec{Overall: cpu(1000 * cappedCPUs)}}
	all := []subject{{blank: quota, life: fixed}, {blank: policyFor("limited", capped.Deployment("", 0)).Divided().With(tolerateDrain).Object(), life: fixed}}
	for i := range 2 {
		all = append(all, subject{blank: loose(in("limited", capped.Deployment(fmt.Sprint("hungry", i), 0))), edit: (*writer).editRequests})
	}
	return all
}

func loose[T client.Object](obj T) T {
	obj.SetAnnotations(with(obj.GetAnnotations(), looseAnnotation, "true"))
	return obj
}
