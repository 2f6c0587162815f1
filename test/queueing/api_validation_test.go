package queueing

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("The queue's API", func() {
	on(&manual)

	Describe("for flavors", func() {
		flavorOf := func(labels, taints int) *v1beta1.ResourceFlavor {
			f := &v1beta1.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: uniqueName("api")}}
			f.Spec.NodeLabels = map[string]string{}
			for i := range labels {
				f.Spec.NodeLabels[fmt.Sprint("l", i)] = ""
			}
			for i := range taints {
				f.Spec.NodeTaints = append(f.Spec.NodeTaints, corev1.Taint{Key: fmt.Sprint("t", i), Effect: corev1.TaintEffectNoSchedule})
			}
			return f
		}

		It("gives a new one the in-use finalizer, which a user may remove", func() {
			f := flavorOf(0, 0)
			create(f)
			Expect(latest(f)()).To(HaveField("Finalizers", ConsistOf(kueue.InUseFinalizer)))
			edit(f, func(f *v1beta1.ResourceFlavor) { f.Finalizers = nil })
			Expect(f.Finalizers).To(BeEmpty())
			Expect(hub.Delete(ctx, f)).To(Succeed())
			hub.AwaitGone(f)
		})
		It("forbids a malformed taint key", func() {
			f := flavorOf(0, 1)
			f.Spec.NodeTaints[0].Key = "@foo"
			Expect(hub.Create(ctx, f)).To(beForbiddenAt("spec.nodeTaints[0].key"))
		})
		It("rejects 9 taints", func() { Expect(hub.Create(ctx, flavorOf(0, 9))).To(beInvalidAt("spec.nodeTaints")) })
		It("rejects 9 labels", func() { Expect(hub.Create(ctx, flavorOf(9, 0))).To(beInvalidAt("spec.nodeLabels")) })
		It("accepts 8 of each, with empty values", func() { Expect(hub.Create(ctx, flavorOf(8, 8))).To(Succeed()) })
		It("forbids an update to an unknown taint effect, which v1beta2 calls Invalid", func() {
			const change = `spec: {nodeTaints: [{key: foo, effect: Invalid}]}`
			create(flavorOf(0, 0))
			Expect(apiPatch(hub, apiObject(olderAPI, "ResourceFlavor", ""), change)).To(beForbiddenAt("spec.nodeTaints[0].effect"))
			Expect(apiPatch(hub, apiObject(storedAPI, "ResourceFlavor", ""), change)).To(beInvalidAt("spec.nodeTaints[0].effect"))
		})
	})

	It("fills in defaults, and the finalizer of the kinds that others use", func() {
		for _, version := range bothAPIs {
			created := func(kind, body string) map[string]any {
				obj := apiObject(version, kind, body)
				Expect(hub.Create(ctx, obj, client.DryRunAll)).To(Succeed())
				return obj.Object
			}
			inUse, free := haveAt("metadata.finalizers", "["+kueue.InUseFinalizer+"]"), haveAt("metadata.finalizers", "null")
			Expect(created("ClusterQueue", "spec: {}")).To(And(inUse, haveAt("spec", `{queueingStrategy: BestEffortFIFO, stopPolicy: None,
				flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor},
				preemption: {reclaimWithinCohort: Never, withinClusterQueue: Never, borrowWithinCohort: {policy: Never}}}`)))
			Expect(created("AdmissionCheck", "spec: {controllerName: c}")).To(inUse)
			Expect(created("LocalQueue", "spec: {clusterQueue: q}")).To(And(free, haveAt("spec.stopPolicy", "None")))
			Expect(created("Workload", "spec: {"+onePodSet+"}")).To(And(free,
				haveAt("spec.active", "true"), haveAt("spec.podSets", "[{name: main, count: 1, template: {}}]")))
			Expect(created("ProvisioningRequestConfig", "spec: {provisioningClassName: c}")).To(And(free,
				haveAt("spec.retryStrategy", "{backoffLimitCount: 3, backoffBaseSeconds: 60, backoffMaxSeconds: 1800}")))
		}
	})

	groups := func(groups ...string) string { return "resourceGroups: [" + strings.Join(groups, ", ") + "]" }
	cpu := func(flavor, quota string) string {
		return fmt.Sprintf("{coveredResources: [cpu], flavors: [{name: %s, resources: [{name: cpu, %s}]}]}", flavor, quota)
	}
	numbered := func(count int, format string) (items string) {
		for i := range count {
			items += fmt.Sprintf(format, i) + ","
		}
		return items
	}
	pod := func(spec string) string { return "podSets: [{template: {spec: {" + spec + "}}}]" }
	resources := func(text string) string { return pod("containers: [{name: c, resources: {" + text + "}}]") }

	// COHORT stands for that field's name in each version.
	DescribeTable("rejects in both versions", func(kind, spec string, rejection OmegaMatcher) {
		for version, cohort := range map[string]string{olderAPI: "cohort", storedAPI: "cohortName"} {
			Expect(hub.Create(ctx, apiObject(version, kind, "spec: {"+strings.ReplaceAll(spec, "COHORT", cohort)+"}"))).To(rejection, version)
		}
	},
		Entry("a malformed node label", "ResourceFlavor", `nodeLabels: {a: "@"}`, beForbiddenAt("spec.nodeLabels")),
		Entry("a taint twice", "ResourceFlavor", `nodeTaints: [{key: a, effect: NoExecute}, {key: a, value: b, effect: NoExecute}]`, beForbiddenAt("spec.nodeTaints[1]")),
		Entry("a malformed toleration key", "ResourceFlavor", `tolerations: [{key: "@"}]`, beForbiddenAt("spec.tolerations[0].key")),
		Entry("a toleration with no key", "ResourceFlavor", `tolerations: [{operator: Equal}]`, beInvalidAt("spec.tolerations[0].operator")),
		Entry("a value with Exists", "ResourceFlavor", `tolerations: [{key: a, operator: Exists, value: b}]`, beInvalidAt("spec.tolerations[0].value")),
		Entry("seconds without NoExecute", "ResourceFlavor", `tolerations: [{key: a, tolerationSeconds: 1}]`, beInvalidAt("spec.tolerations[0].effect")),
		Entry("a topology with no labels", "ResourceFlavor", `topologyName: t`, beInvalidAt("needs nodeLabels")),

		Entry("a resource in two groups", "ClusterQueue", groups(cpu("a", "nominalQuota: 1"), cpu("b", "nominalQuota: 1")), beForbiddenAt("spec.resourceGroups[1].coveredResources[0]")),
		Entry("a flavor in two groups", "ClusterQueue", groups(cpu("a", "nominalQuota: 1"), strings.ReplaceAll(cpu("a", "nominalQuota: 1"), "cpu", "memory")),
			beForbiddenAt("spec.resourceGroups[1].flavors[0].name")),
		Entry("resources out of order", "ClusterQueue", groups(`{coveredResources: [cpu, memory], flavors: [{name: a, resources: [{name: memory, nominalQuota: 1}, {name: cpu, nominalQuota: 1}]}]}`),
			beForbiddenAt("spec.resourceGroups[0].flavors[0].resources[0].name")),
		Entry("65 flavors", "ClusterQueue", groups(
			"{coveredResources: [memory], flavors: ["+numbered(64, "{name: f%d, resources: [{name: memory, nominalQuota: 1}]}")+"]}", cpu("a", "nominalQuota: 1"),
		), beForbiddenAt("at most 64 flavors")),
		Entry("a resource left out", "ClusterQueue", groups(strings.Replace(cpu("a", "nominalQuota: 1"), "[cpu]", "[cpu, memory]", 1)), beInvalidAt("coveredResources")),
		Entry("a negative quota", "ClusterQueue", groups(cpu("a", "nominalQuota: -1")), beForbiddenAt("resources[0].nominalQuota")),
		Entry("a quota past 2^63", "ClusterQueue", groups(cpu("a", "nominalQuota: '1e19'")), beForbiddenAt("resources[0].nominalQuota")),
		Entry("an absurd quota", "ClusterQueue", groups(cpu("a", "nominalQuota: '1e1000000000'")), beForbiddenAt("resources[0].nominalQuota")),
		Entry("a quota that only looks like one", "ClusterQueue", groups(cpu("a", "nominalQuota: '1e1.5'")), beForbiddenAt("resources[0].nominalQuota")),
		Entry("borrowing with no cohort", "ClusterQueue", groups(cpu("a", "nominalQuota: 1, borrowingLimit: 1")), beInvalidAt("borrowingLimit")),
		Entry("lending with no cohort", "ClusterQueue", groups(cpu("a", "nominalQuota: 1, lendingLimit: 1")), beForbiddenAt("resources[0].lendingLimit")),
		Entry("lending more than there is", "ClusterQueue", "COHORT: c, "+groups(cpu("a", "nominalQuota: 1, lendingLimit: 2")), beForbiddenAt("must not exceed")),
		Entry("a malformed selector", "ClusterQueue", `namespaceSelector: {matchExpressions: [{key: a, operator: In}]}`, beForbiddenAt("spec.namespaceSelector")),
		Entry("borrowing by preemption with no reclaim", "ClusterQueue", `preemption: {borrowWithinCohort: {policy: LowerPriority}}`, beInvalidAt("spec.preemption")),
		Entry("a preference that never applies", "ClusterQueue", `flavorFungibility: {preference: BorrowingOverPreemption}`, beInvalidAt("spec.flavorFungibility")),
		Entry("an absurd weight", "LocalQueue", `fairSharing: {weight: '1e-1000000000'}`, beForbiddenAt("spec.fairSharing.weight")),
		Entry("a negative back-off", "ProvisioningRequestConfig", `provisioningClassName: c, retryStrategy: {backoffBaseSeconds: -1}`, beForbiddenAt("backoffBaseSeconds")),

		Entry("19 pod sets", "Workload", "podSets: ["+numbered(19, "{name: s%d, template: {}}")+"]", beInvalidAt("at most 18")),
		Entry("no pod sets", "Workload", `podSets: []`, beInvalidAt("spec.podSets")),
		Entry("two pod sets with no name", "Workload", `podSets: [{template: {}}, {template: {}}]`, beInvalidAt("spec.podSets[1]")),
		Entry("a minCount above the count", "Workload", `podSets: [{template: {}, minCount: 2}]`, beInvalidAt("spec.podSets[0].minCount")),
		Entry("two minCounts", "Workload", `podSets: [{template: {}, minCount: 1}, {name: b, template: {}, minCount: 1}]`, beForbiddenAt("spec.podSets[1].minCount")),
		Entry("a request for pods", "Workload", resources("requests: {pods: 1}"), beForbiddenAt("containers[0].resources.requests[pods]")),
		Entry("a negative request", "Workload", resources("requests: {cpu: -1}"), beForbiddenAt("containers[0].resources.requests[cpu]")),
		Entry("a limit that is no quantity", "Workload", resources("limits: {cpu: {much: true}}"), beForbiddenAt("containers[0].resources.limits[cpu]")),
		Entry("an absurd size deep in a template", "Workload", pod("volumes: [{emptyDir: {sizeLimit: '1e-1000000000'}}]"), beForbiddenAt("volumes[0].emptyDir.sizeLimit")),
		Entry("a template that does not decode", "Workload", pod("containers: [{name: c}, {name: d, ports: [{containerPort: http}]}]"),
			beForbiddenAt("spec.podSets[0].template.spec.containers[1].ports[0].containerPort")),
		Entry("a number that overflows", "Workload", pod("priority: 4000000000"), beForbiddenAt("spec.podSets[0].template.spec.priority")),
	)

	DescribeTable("rejects in one version", func(version, kind, spec string, rejection OmegaMatcher) {
		Expect(hub.Create(ctx, apiObject(version, kind, "spec: {"+spec+"}"))).To(rejection)
	},
		Entry("both lists of checks", olderAPI, "ClusterQueue", `admissionChecks: [a], admissionChecksStrategy: {admissionChecks: [{name: b}]}`, beForbiddenAt("spec.admissionChecks")),
		Entry("a check twice", olderAPI, "ClusterQueue", `admissionChecks: [a, a]`, beForbiddenAt("spec.admissionChecks[1]")),
		Entry("a class with no priority", olderAPI, "Workload", onePodSet+`, priorityClassName: p`, beInvalidAt("spec.priority")),
		Entry("a class of the wrong group", storedAPI, "Workload", onePodSet+`, priority: 1, priorityClassRef: {group: kueue.x-k8s.io, kind: PriorityClass, name: p}`, beInvalidAt("spec.priorityClassRef.kind")),
		Entry("absent pod sets", storedAPI, "Workload", `queueName: q`, beForbiddenAt("spec.podSets")),
		Entry("a request for nothing", "autoscaling.x-k8s.io/v1", "ProvisioningRequest", `provisioningClassName: c, podSets: []`, beInvalidAt("spec.podSets")),
		Entry("a request for 33 pod sets", "autoscaling.x-k8s.io/v1beta1", "ProvisioningRequest",
			"provisioningClassName: c, podSets: ["+strings.Repeat("{podTemplateRef: {name: t}, count: 1},", 33)+"]", beInvalidAt("spec.podSets")),
	)

	DescribeTable("keeps what cannot change", func(version, kind, spec, change, field string) {
		obj := apiObject(version, kind, "spec: {"+spec+"}")
		create(obj)
		Expect(apiPatch(hub, obj, change)).To(beInvalidAt(field))
	},
		Entry("a LocalQueue's ClusterQueue", olderAPI, "LocalQueue", "clusterQueue: a", "spec: {clusterQueue: b}", "spec.clusterQueue"),
		Entry("the same, by removal", storedAPI, "LocalQueue", "clusterQueue: a", "spec: {clusterQueue: null}", "spec.clusterQueue"),
		Entry("a check's controller", olderAPI, "AdmissionCheck", "controllerName: a", "spec: {controllerName: b}", "spec.controllerName"),
		Entry("the same, by removal", storedAPI, "AdmissionCheck", "controllerName: a", "spec: null", "spec.controllerName"),
		Entry("the labels of a flavor with a topology", storedAPI, "ResourceFlavor", "topologyName: t, nodeLabels: {a: b}", "spec: {nodeLabels: {a: c}}", "nodeLabels"),
		Entry("a request", "autoscaling.x-k8s.io/v1", "ProvisioningRequest", "provisioningClassName: a, podSets: [{podTemplateRef: {name: t}, count: 1}]", "spec: {provisioningClassName: b}", "spec"),
	)

	DescribeTable("holds a Workload to its reservation", func(version, class, otherClass, noClass string) {
		w := apiObject(version, "Workload", `spec: {queueName: q, priority: 1, `+class+`,
			podSets: [{count: 3, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1000m}}}]}}}]}`)
		create(w)
		patch := func(body string) error { return apiPatch(hub, w, body) }
		admission := func(assignments string) string {
			return "status: {admission: {clusterQueue: cq, podSetAssignments: [" + assignments + "]}}"
		}
		reclaim := func(name string, count int) string {
			return fmt.Sprintf("status: {reclaimablePods: [{name: %s, count: %d}]}", name, count)
		}
		Expect(patch(admission("{name: other}"))).To(beForbiddenAt("podSetAssignments[0].name"))
		Expect(patch(admission("{name: main, flavors: {cpu: '@'}}"))).To(beInvalidAt("podSetAssignments[0].flavors[cpu]"))
		Expect(patch(admission("{name: main, resourceUsage: {cpu: '1e1000000000'}}"))).To(beForbiddenAt("resourceUsage[cpu]"))
		Expect(patch("spec: {queueName: r}")).To(Succeed())

		typed := workloadNamed(w.GetName())
		reserve(typed, "cq", "flavor")
		Eventually(latest(typed)).Should(haveCondition(kueue.Admitted, metav1.ConditionTrue))
		By("not counting a client's own spelling of the template as a change")
		edit(typed, func(w *kueue.Workload) { w.Spec.Priority = new(int32(2)) })

		Expect(patch("spec: {" + onePodSet + "}")).To(beForbiddenAt("spec.podSets"))
		Expect(patch("spec: {queueName: q}")).To(beInvalidAt("spec.queueName"))
		Expect(patch("spec: {maximumExecutionTimeSeconds: 5}")).To(beInvalidAt("spec.maximumExecutionTimeSeconds"))
		Expect(patch("spec: {" + noClass + "}")).To(beInvalidAt("spec.priorityClass"))
		Expect(patch("spec: {" + otherClass + "}")).To(Succeed())
		Expect(patch("status: {admission: {clusterQueue: other}}")).To(beForbiddenAt("status.admission"))
		Expect(patch(admission(""))).To(beInvalidAt("status.admission.podSetAssignments"))
		Expect(patch("status: {clusterName: a}")).To(Succeed())
		Expect(patch("status: {clusterName: b}")).To(beInvalidAt("status.clusterName"))
		Expect(patch(`status: {admissionChecks: [{name: c, state: Ready, message: "", lastTransitionTime: "2030-01-01T00:00:00Z",
			podSetUpdates: [{name: main, nodeSelector: {a: "@"}}]}]}`)).To(beForbiddenAt("podSetUpdates[0].nodeSelector"))

		Expect(patch(reclaim("other", 1))).To(beForbiddenAt("status.reclaimablePods[0].name"))
		Expect(patch(reclaim("main", 4))).To(beForbiddenAt("status.reclaimablePods[0].count"))
		Expect(patch(reclaim("main", 2))).To(Succeed())
		Expect(patch(reclaim("main", 1))).To(beForbiddenAt("status.reclaimablePods[main].count"))
		Expect(patch("status: {reclaimablePods: null}")).To(beForbiddenAt("status.reclaimablePods[main].count"))

		By("letting go once it is evicted")
		editStatus(typed, func(w *kueue.Workload) {
			w.Status.ReclaimablePods = nil
			w.Status.Conditions = append(w.Status.Conditions,
				metav1.Condition{Type: kueue.Evicted, Status: metav1.ConditionTrue, Reason: kueue.ReasonPreempted, LastTransitionTime: metav1.Now()})
		})
		Eventually(latest(typed)).Should(haveCondition(kueue.QuotaReserved, metav1.ConditionFalse))
		Expect(patch("spec: {queueName: q, " + onePodSet + ", " + noClass + "}")).To(Succeed())
	},
		Entry("in v1beta1", olderAPI, "priorityClassName: a, priorityClassSource: "+v1beta1.WorkloadPriorityClassSource, "priorityClassName: b", "priorityClassName: null"),
		Entry("in v1beta2", storedAPI, "priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: a}", "priorityClassRef: {name: b}", "priorityClassRef: null"),
	)

	DescribeTable("warns of what has no effect", func(version, kind, spec string, fields ...string) {
		var want []any
		for _, field := range fields {
			want = append(want, HavePrefix(field+" has no effect: "))
		}
		Expect(warningsOf(func(api client.Client) error {
			return api.Create(ctx, apiObject(version, kind, "spec: {"+spec+"}"), client.DryRunAll)
		})).To(ConsistOf(want...))
	},
		Entry("in a flavor", olderAPI, "ResourceFlavor", "topologyName: t, nodeLabels: {a: b}", "spec.topologyName"),
		Entry("in a ClusterQueue", storedAPI, "ClusterQueue",
			"fairSharing: {weight: 2}, admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}, concurrentAdmissionPolicy: {migration: {mode: TryPreferredFlavors}}",
			"spec.fairSharing.weight", "spec.admissionScope.admissionMode", "spec.concurrentAdmissionPolicy"),
		Entry("in a LocalQueue", olderAPI, "LocalQueue", "fairSharing: {weight: 500m}", "spec.fairSharing.weight"),
		Entry("in a check", olderAPI, "AdmissionCheck", "controllerName: c, retryDelayMinutes: 1", "spec.retryDelayMinutes"),
		Entry("in a Workload", storedAPI, "Workload", "podSets: [{template: {}, topologyRequest: {required: rack}}], preemptionGates: [{name: g}]",
			"spec.podSets.topologyRequest", "spec.preemptionGates"),
		Entry("but not of a default weight", storedAPI, "LocalQueue", "fairSharing: {}, stopPolicy: Hold"),
		Entry("or a default delay", olderAPI, "AdmissionCheck", "controllerName: c"),
		Entry("or what is acted on", storedAPI, "Workload", onePodSet+", maximumExecutionTimeSeconds: 5"),
	)

	It("warns of more checks than a Workload has room for", func() {
		Expect(warningsOf(func(api client.Client) error {
			return api.Create(ctx, apiObject(olderAPI, "ClusterQueue", "spec: {admissionChecks: [c1, c2, c3, c4, c5, c6, c7, c8, c9]}"), client.DryRunAll)
		})).To(ConsistOf(ContainSubstring("more than 8")))
	})

	It("warns only the writer of a status field that has no effect", func() {
		w := apiObject(storedAPI, "Workload", "spec: {"+onePodSet+"}")
		create(w)
		write := func(body string) []string {
			return warningsOf(func(api client.Client) error { return apiPatch(api, w, body) })
		}
		Expect(write("status: {unhealthyNodes: [{name: node}]}")).To(ConsistOf(HavePrefix("status.unhealthyNodes has no effect")))
		Expect(write("status: {requeueState: {count: 1}}")).To(BeEmpty())
	})

	It("shows queue and state in kubectl, and counts of 0", func() {
		kubectl := programs.Program("kubectl").Using(hub.Kubeconfig)
		w := ns.Workload("w", "lq", harness.PodSet("main", 1, corev1.ResourceCPU, "1"))
		create(w, harness.ClusterQueue(uniqueName("idle")), ns.LocalQueue("idle", uniqueName("idle")))
		reserve(w, "cq", "flavor")
		editStatus(w, func(w *kueue.Workload) { w.Status.ClusterName = new("member1") })
		Eventually(kubectl.Run).WithArguments("get", "workloads,lq", "--namespace", string(ns), "--output=wide").Should(And(
			MatchRegexp(`QUEUE +RESERVED IN +ADMITTED +FINISHED +AGE +MEMBER +MESSAGE\n\S+ +lq +cq +True +\w+ +member1 +By test\n`),
			MatchRegexp(`/idle +%s +0 +0\n`, uniqueName("idle"))))
	})
})
