package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// The same changes are made each time. To try others: PLAN_SEED=7 PLAN_ROUNDS=60 go test ./test/e2e -ginkgo.focus='random changes'
var _ = Describe("karmadactl plan", func() {
	It("says what then happens, for random changes", func() {
		setting := func(name string, standard uint64) uint64 {
			value, err := strconv.ParseUint(cmp.Or(os.Getenv(name), strconv.FormatUint(standard, 10)), 10, 64)
			Expect(err).NotTo(HaveOccurred(), name)
			return value
		}
		seed, rounds := setting("PLAN_SEED", 1), setting("PLAN_ROUNDS", 12)
		w := &planModel{Rand: rand.New(rand.NewPCG(seed, 0)), ns: ns + "-new", apps: map[string]planApp{}, copies: map[string]string{}}
		restoreLater(sandbox.Members...)
		for _, member := range sandbox.Members {
			DeferCleanup(func() {
				edit(hub, clusterOf(member), func(c *clusterv1alpha1.Cluster) { delete(c.Annotations, corev1.LastAppliedConfigAnnotation) })
			})
		}
		DeferCleanup(func() error { return client.IgnoreNotFound(hub.Delete(ctx, w.ns.Object())) })
		w.check(harness.YAML(w.ns.Object()), w.configMap(0), w.configMap(1), w.policy("a"), w.policy("b"), w.app("app0"), w.app("app1"))

		// Each round has one change that may move copies, so its result does not depend on what the hub sees first.
		moves := []func() string{
			func() string { return w.app("app" + strconv.Itoa(w.IntN(4))) },
			func() string { return w.policy(oneOf(w, "a", "b", "urgent")) },
			w.cluster,
		}
		for round := range int(rounds) {
			By(fmt.Sprintf("round %d of the seed %d", round, seed))
			files := []string{moves[round%len(moves)]()}
			extras := []string{w.configMap(w.IntN(2)), w.override()}[w.IntN(2):]
			// A hold keeps whatever has arrived by then, and a tie is read from the members, so each gets a round to itself.
			if plan := planOf(slices.Concat(files, extras)...); plan.Summary.Hold == 0 && !slices.ContainsFunc(plan.Objects, isTied) {
				files = append(files, extras...)
			}
			w.check(files...)
		}

		By("ending with a tie")
		w.apps["tied"] = planApp{replicas: 2, tier: "even", image: "app:v1", config: "config2"}
		even := harness.PolicyFor(w.ns.Deployment("tied", 0)).Divided().With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.PropagateDeps, spec.Placement.ClusterTolerations = true, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		})
		Expect(w.check(w.configMap(2), harness.YAML(even.Object()), w.deployment("tied"))).To(And(HaveLen(2), HaveEach(Satisfy(isTied))))

		By("leaving one of the clusters that the tie gave, whichever they are")
		w.check(harness.YAML(even.On(m1.Name).Object()))
		AddReportEntry("Copies planned and seen", w.seen)
		Expect(w.seen).To(HaveKey(reviewv1alpha1.ActionUpdate))
		Expect(w.seen).To(HaveKey(reviewv1alpha1.ActionDelete))
	})
})

// planModel makes random manifests, and knows what the plans so far have said that the members hold.
type planModel struct {
	*rand.Rand

	ns   harness.Namespace
	apps map[string]planApp
	// copies holds the digest of each copy, under "Kind/name on cluster".
	copies map[string]string
	seen   map[reviewv1alpha1.PlanAction]int
}

type planApp struct {
	replicas            int32
	tier, image, config string
}

func oneOf[T any](w *planModel, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *planModel) configMap(i int) string {
	return harness.YAML(w.ns.ConfigMap("config"+strconv.Itoa(i), oneOf(w, "red", "green", "blue")))
}

func (w *planModel) app(name string) string {
	app, exists := w.apps[name]
	renew := func() bool { return !exists || w.IntN(2) == 0 }
	if renew() {
		app.replicas = w.Int32N(7)
	}
	if renew() {
		app.tier = oneOf(w, "a", "a", "b", "b", "none")
	}
	if renew() {
		app.image = oneOf(w, "app:v1", "app:v2")
	}
	if renew() {
		app.config = oneOf(w, "config0", "config1")
	}
	w.apps[name] = app
	return w.deployment(name)
}

func (w *planModel) deployment(name string) string {
	app := w.apps[name]
	deployment := w.ns.Deployment(name, app.replicas)
	deployment.Labels = map[string]string{"tier": app.tier}
	deployment.Spec.Template.Spec.Containers[0].Image = app.image
	harness.UseConfigMap(&deployment.Spec.Template.Spec, app.config)
	return harness.YAML(deployment)
}

func (w *planModel) members() []string {
	names := []string{m1.Name, m2.Name, m3.Name}
	w.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names[:1+w.IntN(len(names))]
}

// policy selects the tier of its name. The urgent one takes app0 from the others.
func (w *planModel) policy(name string) string {
	policy := harness.PolicyFor(w.ns.Deployment("app0", 0)).Named(name)
	if name == "urgent" {
		policy.Priority(10).With(func(spec *policyv1alpha1.PropagationSpec) { spec.Preemption = policyv1alpha1.PreemptAlways })
	} else {
		policy.Labelled("tier", name)
	}
	switch w.IntN(4) {
	case 0:
		policy.OnLabel("plan", "yes")
	case 1:
		policy.On(w.members()...)
	case 2:
		policy.Spread(policyv1alpha1.SpreadByCluster, 1, 2)
	}
	if w.IntN(3) > 0 {
		policy.Weights(1+w.Int64N(3), 1+w.Int64N(3), 1+w.Int64N(3))
	}
	dependencies := w.IntN(4) > 0
	return harness.YAML(policy.With(func(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = dependencies }).Object())
}

func (w *planModel) override() string {
	return fmt.Sprintf(`{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {namespace: %s, name: site}, spec: {
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}, {apiVersion: v1, kind: ConfigMap}],
  overrideRules: [{targetCluster: {clusterNames: [%s]}, overriders: {labelsOverrider: [{operator: add, value: {site: %s}}]}}]}}
`, w.ns, strings.Join(w.members(), ", "), oneOf(w, "north", "south"))
}

func (w *planModel) cluster() string {
	return fmt.Sprintf("{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: %s, labels: {plan: %q}}, spec: {%s}}\n",
		w.members()[0], oneOf(w, "yes", "yes", "no"), oneOf(w, "", "", "taints: [{key: plan, effect: NoSchedule}]", "taints: [{key: plan, effect: NoExecute}]"))
}

// asFile starts with a separator, so that a document in YAML's flow style is not taken for JSON.
func asFile(documents ...string) string { return "---\n" + strings.Join(documents, "---\n") }

// planOf returns the plan of some manifests, having checked its exit code.
func planOf(documents ...string) reviewv1alpha1.PlanStatus {
	GinkgoHelper()
	result := karmadactl.Reading(asFile(documents...)).Try("plan", "-f", "-", "--diff", "-o", "json")
	var plan reviewv1alpha1.Plan
	Expect(json.Unmarshal([]byte(result.Stdout), &plan)).To(Succeed(), result.Stderr)
	Expect(result.Code).To(Equal(min(len(plan.Status.Writes), 1)))
	return plan.Status
}

// check plans a change, applies it, and waits for the members to have exactly what was planned, which it returns.
func (w *planModel) check(documents ...string) []reviewv1alpha1.PlannedObject {
	GinkgoHelper()
	GinkgoWriter.Println(asFile(documents...))
	plan := planOf(documents...)
	Expect(w.observe()).To(Equal(w.copies), "a plan must change nothing, and nothing may follow the previous one")
	kubectl.Reading(asFile(documents...)).Run("apply", "-f", "-")
	awaitClustersSeen()

	var tied []reviewv1alpha1.PlannedObject
	for _, obj := range plan.Objects {
		if obj.Namespace != string(w.ns) {
			continue
		}
		if isTied(obj) {
			tied = append(tied, obj)
		} else {
			w.expect(obj)
		}
		if obj.Kind == "Deployment" {
			claim := func() (string, error) {
				found, err := on(hub, w.ns.Deployment(obj.Name, 0))()
				return found.Annotations[policyv1alpha1.NameAnnotation], err
			}
			_, policy, _ := strings.Cut(obj.PolicyAfter, "/")
			Eventually(claim).Should(Equal(policy))
		}
	}
	if len(tied) > 0 {
		w.breakTies(tied, plan.Objects)
	}
	Eventually(w.observe).Should(Equal(w.copies))
	Expect(planOf(documents...)).To(BeZero())
	return plan.Objects
}

func isTied(obj reviewv1alpha1.PlannedObject) bool {
	return slices.ContainsFunc(obj.Caveats, func(caveat reviewv1alpha1.PlanCaveat) bool { return caveat.Reason == reviewv1alpha1.CaveatTie })
}

func (w *planModel) expect(obj reviewv1alpha1.PlannedObject) {
	GinkgoHelper()
	if w.seen == nil {
		w.seen = map[reviewv1alpha1.PlanAction]int{}
	}
	for _, copies := range obj.Copies {
		for _, cluster := range copies.Clusters {
			key := obj.Kind + "/" + obj.Name + " on " + cluster
			if w.seen[copies.Action]++; copies.Before != nil {
				Expect(w.copies).To(HaveKeyWithValue(key, planDigest(copies.Before)))
			}
			switch copies.Action {
			case reviewv1alpha1.ActionCreate:
				Expect(w.copies).NotTo(HaveKey(key))
				w.copies[key] = planDigest(copies.After)
			case reviewv1alpha1.ActionUpdate:
				Expect(w.copies).To(HaveKey(key))
				w.copies[key] = planDigest(copies.After)
			case reviewv1alpha1.ActionDelete:
				Expect(w.copies).To(HaveKey(key))
				delete(w.copies, key)
			default:
			}
			if copies.ReplicasAfter != nil {
				Expect(w.copies[key]).To(HavePrefix("%d ", *copies.ReplicasAfter), key)
			}
		}
	}
}

// breakTies takes from the hub which clusters new objects have got. The plan has promised only their shares.
func (w *planModel) breakTies(tied, all []reviewv1alpha1.PlannedObject) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		observed, err := w.observe()
		g.Expect(err).NotTo(HaveOccurred())
		needed := map[string][]string{}
		for _, obj := range all {
			if obj.Kind != "Deployment" || obj.Namespace != string(w.ns) || len(obj.Copies) == 0 {
				continue
			}
			b, err := bindingOf(w.ns.Deployment(obj.Name, 0))()
			g.Expect(err).NotTo(HaveOccurred())
			for _, target := range b.Spec.Clusters {
				if config := w.apps[obj.Name].config; b.Spec.PropagateDeps {
					needed[config] = append(needed[config], target.Name)
				}
			}
		}
		for _, obj := range tied {
			prefix := obj.Kind + "/" + obj.Name + " on "
			maps.DeleteFunc(w.copies, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
			var planned, actual, clusters []string
			for key, digest := range observed {
				if cluster, own := strings.CutPrefix(key, prefix); own {
					w.copies[key], actual, clusters = digest, append(actual, strings.Fields(digest)[0]), append(clusters, cluster)
				}
			}
			if obj.Kind != "Deployment" {
				g.Expect(clusters).To(ContainElements(slices.Compact(slices.Sorted(slices.Values(needed[obj.Name])))))
				continue
			}
			for _, copies := range obj.Copies {
				planned = append(planned, slices.Repeat([]string{fmt.Sprint(*copies.ReplicasAfter)}, len(copies.Clusters))...)
			}
			g.Expect(actual).To(ConsistOf(planned))
		}
	}).Should(Succeed())
}

// observe returns the digests of what the members themselves hold.
func (w *planModel) observe() (map[string]string, error) {
	found := map[string]string{}
	for _, member := range sandbox.Members {
		for _, kind := range []schema.GroupVersionKind{{Group: "apps", Version: "v1", Kind: "DeploymentList"}, {Version: "v1", Kind: "ConfigMapList"}} {
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(kind)
			if err := member.List(ctx, list, client.InNamespace(w.ns), client.HasLabels{"karmada.io/managed"}); err != nil {
				return nil, err
			}
			for _, item := range list.Items {
				found[item.GetKind()+"/"+item.GetName()+" on "+member.Name] = planDigest(item.Object)
			}
		}
	}
	return found, nil
}

// planDigest returns the replicas of a manifest or a copy, and then all else that the changes touch.
func planDigest(obj map[string]any) string {
	var parts []any
	for _, path := range []string{"spec.replicas", "metadata.labels.tier", "metadata.labels.site", "data", "spec.template.spec.containers"} {
		value, _, _ := unstructured.NestedFieldNoCopy(obj, strings.Split(path, ".")...)
		parts = append(parts, value)
	}
	return strings.TrimSpace(fmt.Sprintln(parts...))
}
