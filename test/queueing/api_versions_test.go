package queueing

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// apiApply applies an object, or its status if it has one, server-side.
func apiApply(manager string, obj *unstructured.Unstructured) error {
	config, owner := client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner(manager)
	if obj.Object["status"] != nil {
		return hub.Status().Apply(ctx, config, owner)
	}
	return hub.Apply(ctx, config, owner)
}

// watchOlderWorkloads sends those of the spec's namespace as v1beta1, now and as they change.
func watchOlderWorkloads() <-chan watch.Event {
	GinkgoHelper()
	watcher, err := hub.Watch(ctx, &v1beta1.WorkloadList{}, client.InNamespace(ns))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(watcher.Stop)
	return watcher.ResultChan()
}

var _ = Describe("The queue's API in two versions", func() {
	on(&manual)

	It("converts a ClusterQueue, and keeps track of who applied what in which", func() {
		apply := func(manager, version, spec string) error {
			return apiApply(manager, apiObject(version, "ClusterQueue", "spec: {"+spec+"}"))
		}
		queue := apiObject(olderAPI, "ClusterQueue", "")
		Expect(apply("old", olderAPI, "cohort: c, admissionChecks: [a, b], flavorFungibility: {whenCanPreempt: Preempt}")).To(Succeed())
		Expect(apiRead(storedAPI, queue)).To(And(haveAt("spec.cohortName", "c"), haveAt("spec.cohort", "null"),
			haveAt("spec.admissionChecksStrategy.admissionChecks", "[{name: a}, {name: b}]"),
			haveAt("spec.flavorFungibility.whenCanPreempt", "MayStopSearch"), haveAt("metadata.finalizers", "["+kueue.InUseFinalizer+"]")))
		Expect(apiRead(olderAPI, queue)).To(And(haveAt("spec.cohort", "c"), haveAt("spec.admissionChecks", "[a, b]"),
			haveAt("spec.flavorFungibility.whenCanPreempt", "Preempt"), haveAt("metadata.annotations", "null")))

		Expect(apply("new", storedAPI, "cohortName: other")).To(MatchError(ContainSubstring(`conflict with "old"`)))
		Expect(apply("new", storedAPI, "queueingStrategy: StrictFIFO")).To(Succeed())

		By("removing what a manifest no longer has, from either list of checks")
		for _, checks := range []string{"[{name: a}, {name: b}]", "[{name: b}]"} {
			Expect(apply("old", olderAPI, "admissionChecksStrategy: {admissionChecks: "+checks+"}")).To(Succeed())
			for _, version := range bothAPIs {
				Expect(apiRead(version, queue)).To(And(haveAt("spec.admissionChecksStrategy.admissionChecks", checks), haveAt("spec.admissionChecks", "null")))
			}
		}
		Expect(apply("old", olderAPI, "stopPolicy: Hold")).To(Succeed())
		Expect(apiRead(storedAPI, queue)).To(And(haveAt("spec.admissionChecksStrategy", "null"), haveAt("spec.cohortName", "null"),
			haveAt("metadata.annotations", "null"), haveAt("spec.queueingStrategy", "StrictFIFO")))
	})

	It("names a lone pod set that an older client sends with an empty name", func() {
		Expect(hub.Create(ctx, apiObject(olderAPI, "Workload", `spec: {podSets: [{name: "", template: {}}, {name: b, template: {}}]}`))).To(beInvalidAt("podSets[0].name"))
		w := apiObject(olderAPI, "Workload", `spec: {podSets: [{name: "", template: {}}]}`)
		create(w)
		Expect(w.Object).To(haveAt("spec.podSets", "[{name: main, count: 1, template: {}}]"))
	})

	It("converts a Workload and its status, also in a watch", func() {
		changes := watchOlderWorkloads()
		w := apiObject(storedAPI, "Workload", "spec: {"+onePodSet+", priority: 1, priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: high}}")
		create(w)
		Eventually(changes).Should(Receive(HaveField("Object.Spec", And(
			HaveField("PriorityClassName", "high"), HaveField("PriorityClassSource", v1beta1.WorkloadPriorityClassSource)))))

		const admission = "admission: {clusterQueue: cq, podSetAssignments: [{name: main, topologyAssignment: {levels: [host], %s}}]}"
		status := func(version, time, topology string) error {
			return apiApply("test", apiObject(version, "Workload", "status: {"+time+", "+fmt.Sprintf(admission, topology)+"}"))
		}
		Expect(status(olderAPI, "accumulatedPastExexcutionTimeSeconds: 7", "domains: [{values: [a], count: 1}, {values: [b], count: 1}]")).To(Succeed())
		Expect(latest(workloadNamed(w.GetName()))()).To(HaveField("Status", And(
			HaveField("AccumulatedPastExecutionTimeSeconds", HaveValue(BeEquivalentTo(7))),
			HaveField("Admission.PodSetAssignments", ConsistOf(HaveField("TopologyAssignment.Slices", ConsistOf(kueue.TopologySlice{
				DomainCount: 2, PodCounts: kueue.SlicePodCounts{Universal: new(int32(1))},
				ValuesPerLevel: []kueue.LevelValues{{Individual: &kueue.IndividualValues{Roots: []string{"a", "b"}}}},
			})))))))

		const time, slice = "accumulatedPastExecutionTimeSeconds: 9", "slices: [{domainCount: %d, podCounts: {universal: 3}, valuesPerLevel: [%s]}]"
		Expect(status(storedAPI, time, fmt.Sprintf(slice, 1, "{individual: {prefix: h-, roots: [c]}}"))).To(Succeed())
		Eventually(changes).Should(Receive(HaveField("Object.Status", And(
			HaveField("AccumulatedPastExecutionTimeSeconds", HaveValue(BeEquivalentTo(9))),
			HaveField("Admission.PodSetAssignments", ConsistOf(HaveField("TopologyAssignment.Domains", ConsistOf(v1beta1.TopologyDomain{Values: []string{"h-c"}, Count: 3}))))))))

		By("rejecting a topology that the other version could not hold")
		patch := func(version, topology string) error {
			return apiPatch(hub, apiObject(version, "Workload", ""), "status: {"+fmt.Sprintf(admission, topology)+"}")
		}
		huge := fmt.Sprintf(slice, 2_000_000_000, "{universal: a}")
		Expect(patch(storedAPI, huge)).To(beForbiddenAt("at most 100000 values"))
		Expect(patch(storedAPI, fmt.Sprintf(slice, 2, "{individual: {roots: [a]}}"))).To(beInvalidAt("2 individual roots"))
		Expect(patch(olderAPI, "domains: [{values: [a, b], count: 1}]")).To(beForbiddenAt("one value for each"))
		Expect(status(olderAPI, "accumulatedPastExexcutionTimeSeconds: 9", "domains: []")).To(Succeed())
		Expect(status(storedAPI, time, huge)).To(MatchError(ContainSubstring("at most 100000 values")))
	})

	It("shows a LocalQueue's usage under each version's name", func() {
		flavor := uniqueName("f")
		queue := apiObject(olderAPI, "LocalQueue", "spec: {clusterQueue: "+uniqueName("cq")+"}")
		create(harness.Flavor(flavor, nil), harness.ClusterQueue(uniqueName("cq"), harness.Quota(flavor, "cpu", "1")), queue)
		usage := "[{name: " + flavor + ", resources: [{name: cpu, total: '0'}]}]"
		Eventually(apiRead).WithArguments(olderAPI, queue).Should(haveAt("status.flavorUsage", usage))
		Expect(apiRead(storedAPI, queue)).To(haveAt("status.flavorsUsage", usage))
	})

	It("does not count a v1beta1 update of labels as a change of the spec", func() {
		for kind, spec := range map[string]string{"Workload": onePodSet, "AdmissionCheck": "controllerName: c", "ClusterQueue": ""} {
			create(apiObject(storedAPI, kind, "spec: {"+spec+"}"))
			obj := apiObject(olderAPI, kind, "")
			Expect(apiPatch(hub, obj, "metadata: {labels: {a: b}}")).To(Succeed())
			Expect(apiRead(storedAPI, obj)).To(And(haveAt("metadata.labels", "{a: b}"), haveAt("metadata.generation", "1")), kind)
		}
	})

	It("serves a ProvisioningRequest as v1 and v1beta1", func() {
		const spec = "{provisioningClassName: c, podSets: [{podTemplateRef: {name: t}, count: 2}]}"
		request := apiObject("autoscaling.x-k8s.io/v1", "ProvisioningRequest", "spec: "+spec)
		create(request)
		Expect(apiPatch(hub, request, "status: {provisioningClassDetails: {a: b}}")).To(Succeed())
		Expect(apiRead("autoscaling.x-k8s.io/v1beta1", request)).To(And(haveAt("spec", spec), haveAt("status.provisioningClassDetails", "{a: b}")))
		By("rejecting a time that the schema allows and Go does not")
		Expect(apiPatch(hub, request, `status: {conditions: [{type: Failed, status: "True", reason: R, message: m, lastTransitionTime: "2030-01-01t00:00:00z"}]}`)).
			To(beForbiddenAt("status.conditions[0].lastTransitionTime"))
	})

	It("leaves a user's own conversion webhook to the user's server", func() {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer GinkgoRecover()
			var review apiextensionsv1.ConversionReview
			Expect(json.NewDecoder(r.Body).Decode(&review)).To(Succeed())
			review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
			for _, obj := range review.Request.Objects {
				obj.Raw = []byte(strings.NewReplacer(`example.com/v1"`, `example.com/v2"`, `"tint"`, `"shade"`).Replace(string(obj.Raw)))
				review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, obj)
			}
			w.Header().Set("Content-Type", "application/json")
			Expect(json.NewEncoder(w).Encode(review)).To(Succeed())
		}))
		DeferCleanup(server.Close)
		crd := ns.WidgetCRD()
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{Name: "v2", Served: true, Schema: crd.Spec.Versions[0].Schema})
		crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig: &apiextensionsv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
		}}
		create(crd)
		DeferCleanup(func() {
			Expect(hub.Delete(ctx, crd)).To(Succeed())
			hub.AwaitGone(crd)
		})
		widget := ns.Widget("w")
		widget.Object["tint"] = "red"
		Eventually(hub.Create).WithArguments(ctx, widget).Should(Succeed())
		Expect(apiRead(crd.Spec.Group+"/v2", widget)).To(haveAt("shade", "red"))
	})
})
