package failover

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// world plays the controller's part around the real scheduler, for 4 replicas in a fleet of a, b and c.
type world struct {
	Input
	fleet          []*clusterv1alpha1.Cluster
	b              *binding.Binding
	rendered       *binding.Binding
	unhealthySince UnhealthySince
	stranded       []Task
	lost           []error
	wake           time.Time
	ledger         *quota.Ledger
	// edit is how the template differs from what the binding has accepted.
	edit func(*workv1alpha2.BindingSpec)
	// completions is set for a Job that divides them.
	completions *int32
	progress    map[string]interpreter.Progress
}

func newCluster(name string, ready bool) *clusterv1alpha1.Cluster {
	cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}
	cluster.Status.APIEnablements = []clusterv1alpha1.APIEnablement{{GroupVersion: "v1", Resources: []clusterv1alpha1.APIResource{{Kind: "App"}}}}
	if ready {
		cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ConditionReady, Status: metav1.ConditionTrue}}
	}
	return cluster
}

func newWorld() *world {
	w := &world{Input: Input{
		Clusters: map[string]*clusterv1alpha1.Cluster{}, Copies: map[string]Copy{}, Removing: sets.New[string](), Now: epoch,
	}, ledger: quota.NewLedger(), edit: func(*workv1alpha2.BindingSpec) {}, progress: map[string]interpreter.Progress{}}
	for _, name := range []string{"a", "b", "c"} {
		w.Clusters[name] = newCluster(name, true)
		w.fleet = append(w.fleet, w.Clusters[name])
	}
	w.b = &binding.Binding{Spec: workv1alpha2.BindingSpec{
		Resource: workv1alpha2.ObjectReference{APIVersion: "v1", Kind: "App"}, Replicas: 4, Failover: &policyv1alpha1.Failover{},
		Placement: &policyv1alpha1.Placement{ReplicaScheduling: &policyv1alpha1.ReplicaScheduling{ReplicaSchedulingType: policyv1alpha1.Divided}},
	}}
	w.b.Spec.ReplicaRequirements = &workv1alpha2.ReplicaRequirements{}
	w.b.Spec.ReplicaRequirements.ResourceRequest = cpus(1)
	return w
}

func (w *world) schedule(b *binding.Binding) placement.Decision {
	ExcludeClusters(b, w.fleet, w.Now)
	defer RemoveExclusions(b)
	decision, err := binding.Schedule(b, w.content(), w.scheduleInput())
	if err != nil {
		panic(err)
	}
	return decision
}

func (w *world) content() *binding.Content {
	content := &binding.Content{Workload: &interpreter.Workload{}}
	if w.completions != nil {
		content.Workload.Job = &interpreter.Job{Completions: w.completions}
	}
	return content
}

func (w *world) scheduleInput() binding.ScheduleInput {
	return binding.ScheduleInput{Clusters: w.fleet, Progress: w.progress, Draining: w.Removing}
}

// reconcile runs once, and returns the targets and the tasks. A task with no replacement has a "?".
func (w *world) reconcile() string {
	before := w.b.DeepCopy()
	w.edit(&w.b.Spec)
	usage := func(b *binding.Binding) corev1.ResourceList { return quota.Usage(b, w.progress) }
	budget := quota.Budget{Ledger: w.ledger, Key: object.Key{Name: "app"}, Baseline: before, Usage: usage}
	targets := w.b.Spec.Clusters
	try := func(trial *binding.Binding) placement.Decision { return budget.DryRun(trial, w.schedule) }
	CancelRecovered(w.b, w.Input, try)
	budget.Baseline = WithRestoredShares(before, w.b)
	w.unhealthySince = w.unhealthySince.Update(w.b, w.Input)
	due, next := DueEvictions(w.b, w.Input, w.unhealthySince)
	due, w.stranded = WithReplacement(w.b, w.Input, due, try)
	w.b.Spec.GracefulEvictionTasks = append(w.b.Spec.GracefulEvictionTasks, due...)
	decision := w.schedule(w.b)
	w.ledger.Commit(budget.Key, nil, usage(budget.Baseline))
	if _, rejection := budget.ReserveOrRevert(w.b, w.content(), w.scheduleInput(), &decision); rejection != nil {
		decision = quota.RejectedDecision(decision, w.b, rejection)
	}
	if decision.Scheduled() && LosesReplicas(w.b, targets) {
		AddMoveTasks(w.b, targets, w.Input, func(trial *binding.Binding) bool { return w.ledger.Check(budget.Key, usage(w.b), usage(trial)) == nil })
	}
	w.wake, w.lost = FinishTasks(w.b, w.rendered, w.Input, &decision)
	w.ledger.Commit(budget.Key, nil, usage(w.b))
	w.wake, w.rendered = earliest(w.wake, next), w.b.DeepCopy()
	w.Removing = w.Removing.Union(binding.WantedClusters(before)).Difference(binding.WantedClusters(w.b))

	var parts []string
	for _, target := range binding.Shares(w.b) {
		parts = append(parts, fmt.Sprint(target.Name, target.Replicas))
		for _, was := range binding.Shares(before) {
			if was.Name == target.Name && was.Replicas != target.Replicas {
				known := w.Copies[target.Name]
				known.Current = false
				w.Copies[target.Name] = known
			}
		}
	}
	for _, task := range w.b.Spec.GracefulEvictionTasks {
		text := task.FromCluster + ":" + string(task.PurgeMode)
		if task.CreationTimestamp == nil {
			text += "?"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " ")
}

type change func(*world)

func nothing(*world) {}

func all(changes ...change) change {
	return func(w *world) {
		for _, c := range changes {
			c(w)
		}
	}
}

func on(names ...string) change {
	return func(w *world) {
		w.b.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: names}
	}
}

func terms(names ...string) change {
	return func(w *world) {
		for _, name := range names {
			w.b.Spec.Placement.ClusterAffinities = append(w.b.Spec.Placement.ClusterAffinities, policyv1alpha1.ClusterAffinityTerm{
				AffinityName: name, ClusterAffinity: policyv1alpha1.ClusterAffinity{ClusterNames: []string{name}},
			})
		}
	}
}

func duplicated(w *world) { w.b.Spec.Placement.ReplicaScheduling = nil }

func after(d time.Duration) change { return func(w *world) { w.Now = w.Now.Add(d) } }

func taint(name string) change {
	return func(w *world) {
		w.Clusters[name].Spec.Taints = []corev1.Taint{{Key: "down", Effect: corev1.TaintEffectNoExecute, TimeAdded: &metav1.Time{Time: w.Now}}}
	}
}

func untaint(name string) change { return func(w *world) { w.Clusters[name].Spec.Taints = nil } }

func tolerate(seconds *int64) change {
	return func(w *world) {
		w.b.Spec.Placement.ClusterTolerations = append(w.b.Spec.Placement.ClusterTolerations,
			corev1.Toleration{Key: "down", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: seconds})
	}
}

func report(health workv1alpha1.Health, names ...string) change {
	return func(w *world) {
		for _, name := range names {
			w.Copies[name] = Copy{Health: health, Current: health != ""}
		}
	}
}

func healthy(names ...string) change   { return report(workv1alpha1.Healthy, names...) }
func unhealthy(names ...string) change { return report(workv1alpha1.Unhealthy, names...) }
func silent(names ...string) change    { return report("", names...) }

func gone(name string) change {
	return func(w *world) {
		w.Removing.Delete(name)
		delete(w.Copies, name)
		delete(w.progress, name)
	}
}

// kind makes the object one of another kind. It has replicas only if that is in the group apps.
func kind(apiVersion, name string) change {
	return func(w *world) {
		w.b.Spec.Resource.APIVersion, w.b.Spec.Resource.Kind = apiVersion, name
		for _, cluster := range w.fleet {
			cluster.Status.APIEnablements = []clusterv1alpha1.APIEnablement{{GroupVersion: apiVersion, Resources: []clusterv1alpha1.APIResource{{Kind: name}}}}
		}
		if apiVersion != "apps/v1" {
			w.b.Spec.Replicas = 0
		}
	}
}

// need says what workloads ask of the copy on one cluster.
func need(name string, asked Need) change {
	return func(w *world) {
		w.Linger = 2 * time.Second
		w.Need = func(cluster *clusterv1alpha1.Cluster) Need { return map[string]Need{name: asked}[cluster.Name] }
	}
}

func weights(a, b int64) change {
	return func(w *world) {
		w.b.Spec.Placement.ReplicaScheduling.WeightPreference = &policyv1alpha1.WeightPreference{StaticWeightList: []policyv1alpha1.StaticWeight{
			{TargetCluster: policyv1alpha1.ClusterAffinity{ClusterNames: []string{"a"}}, Weight: a},
			{TargetCluster: policyv1alpha1.ClusterAffinity{ClusterNames: []string{"b"}}, Weight: b},
		}}
	}
}

func deleteWhenUnschedulable(w *world) {
	w.b.Spec.Placement.WhenUnschedulable = policyv1alpha1.UnschedulableDelete
}

func restart(w *world) { w.rendered, w.unhealthySince, w.Copies = nil, nil, map[string]Copy{} }

func purgeDirectlyOnTaint(w *world) {
	w.b.Spec.Failover.Cluster = &policyv1alpha1.ClusterFailover{PurgeMode: directly}
}

// failOver gives the application a minute.
func failOver(mode policyv1alpha1.PurgeMode, grace *int32) change {
	return func(w *world) {
		w.b.Spec.Failover.Application = &policyv1alpha1.ApplicationFailover{
			PurgeMode: mode, GracePeriodSeconds: grace, DecisionConditions: policyv1alpha1.DecisionConditions{TolerationSeconds: new(int32(60))},
		}
	}
}

func cpus(count int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(count, resource.DecimalSI)}
}

// limit sets the quota, of which each replica uses 1.
func limit(count int64) change {
	return func(w *world) { w.ledger.SetLimits(object.Key{Name: "quota"}, cpus(count)) }
}

func othersUse(count int64) change {
	return func(w *world) { w.ledger.Commit(object.Key{Name: "other"}, nil, cpus(count)) }
}

func scale(replicas int32) change {
	return func(w *world) { w.edit = func(spec *workv1alpha2.BindingSpec) { spec.Replicas = replicas } }
}

// runs reports a healthy copy with a count of its own.
func runs(name string, replicas int32) change {
	return func(w *world) {
		w.Copies[name] = Copy{Health: workv1alpha1.Healthy, Current: true, Replicas: &replicas}
	}
}

func job(completions int32) change {
	return func(w *world) { w.Job, w.completions = true, &completions }
}

func completes(name string, succeeded int32) change {
	return func(w *world) {
		w.Copies[name], w.progress[name] = Copy{Finished: true}, interpreter.Progress{Succeeded: succeeded, Finished: true}
	}
}
