package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A Job with a provisioning check", func() {
	const group, class = "autoscaling.x-k8s.io", "best-effort-atomic-scale-up.autoscaling.x-k8s.io"
	var (
		job    *batchv1.Job
		wl     *kueue.Workload
		config = &kueue.ProvisioningRequestConfig{ObjectMeta: metav1.ObjectMeta{Name: "scale-up"}}
		// versions holds the one version of ProvisioningRequest that a member serves.
		versions map[*harness.Server]string
	)

	serve := func(member *harness.Server) {
		createOn(member, &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: "provisioningrequests." + group, Annotations: map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, a test"}},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: group, Scope: apiextensionsv1.NamespaceScoped,
				Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "ProvisioningRequest", Plural: "provisioningrequests"},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
					Name: versions[member], Served: true, Storage: true,
					Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
					Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				}},
			},
		})
	}
	awaitVersion := func(member *harness.Server, version string) {
		Eventually(on(hub, clusterOf(member))).Should(WithTransform(provisioning.VersionOn, Equal(version)))
	}
	request := func(version string, attempt int) *unstructured.Unstructured {
		r := &unstructured.Unstructured{}
		r.SetGroupVersionKind(provisioning.RequestV1.GroupKind().WithVersion(version))
		r.SetNamespace(string(ns))
		r.SetName(provisioning.RequestName(wl.Name, "scale-up", attempt))
		return r
	}
	template := func(attempt int) *corev1.PodTemplate {
		return &corev1.PodTemplate{ObjectMeta: ns.Meta(provisioning.TemplateName(request("v1", attempt).GetName(), "main"))}
	}
	// awaitAttempt waits until these members, as in "x/-/-", have the request and its template.
	awaitAttempt := func(attempt int, where string) {
		GinkgoHelper()
		Eventually(copies(template(attempt))).Should(Equal(where))
		Eventually(copies(request(versions[m1], attempt), m1)).Should(Equal(where[:1]))
		Eventually(copies(request(versions[m2], attempt), m2)).Should(Equal(where[2:3]))
	}
	// answer acts as a member's autoscaler.
	answer := func(member *harness.Server, attempt int, condition, message string) {
		status := `{"status": {"provisioningClassDetails": {"OS": "linux"}, "conditions": [{"type": "` + condition + `", "status": "True", "reason": "ByTest",
			"message": "` + message + `", "lastTransitionTime": "` + time.Now().UTC().Format(time.RFC3339) + `"}]}}`
		Expect(member.Status().Patch(ctx, request(versions[member], attempt), client.RawPatch(types.MergePatchType, []byte(status)))).To(Succeed())
	}
	haveCheck := func(state kueue.CheckState, message string) OmegaMatcher {
		return HaveField("Status.AdmissionChecks", ConsistOf(And(HaveField("State", state), HaveField("Message", ContainSubstring(message)))))
	}
	allow := func(members ...string) {
		edit(hub, &policyv1alpha1.PropagationPolicy{ObjectMeta: ns.Meta("simulate")}, func(p *policyv1alpha1.PropagationPolicy) {
			p.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: members}
		})
	}
	awaitRun := func(member *harness.Server, where string, annotations map[string]string) {
		GinkgoHelper()
		Eventually(on(hub, job)).Should(haveCondition(string(batchv1.JobComplete), metav1.ConditionTrue))
		Expect(copies(job)()).To(Equal(where))
		Expect(podsOn(member)()).To(And(HaveLen(4), HaveEach(And(
			HaveField("Annotations", annotations), HaveField("Spec.NodeSelector", map[string]string{corev1.LabelOSStable: "linux"}),
		))))
	}

	BeforeEach(func() {
		versions = map[*harness.Server]string{m1: "v1", m2: "v1beta1"}
		DeferCleanup(func() {
			for member := range versions {
				awaitVersion(member, "")
			}
		})
		// No policy may send the templates anywhere else.
		create(harness.PolicyFor(&corev1.PodTemplate{ObjectMeta: ns.Meta("any")}).WholeKind().Object())
		file := harness.Example("queueing/provisioning.yaml")
		DeferCleanup(func() { kubectl.Run("delete", "--filename", file, here()) })
		kubectl.Run("apply", "--filename", file, here())
		job = &batchv1.Job{ObjectMeta: ns.Meta("simulate")}
		wl = &kueue.Workload{ObjectMeta: ns.Meta(workload.Name(harness.KindOf(job).GroupKind(), job.Name))}
		edit(hub, config, func(c *kueue.ProvisioningRequestConfig) {
			c.Spec.PodSetUpdates = &kueue.ProvisioningPodSetUpdates{
				NodeSelector: []kueue.NodeSelectorFromDetail{{Key: corev1.LabelOSStable, ValueFromProvisioningClassDetail: "OS"}},
			}
		})
		Eventually(on(hub, wl)).Should(haveCheck(kueue.CheckPending, "waiting for a member"))
		Expect(copies(template(1))()).To(Equal("-/-/-"))
	})

	It("asks one member for nodes, again after a failure, and then runs whole on it", func() {
		serve(m1)
		awaitAttempt(1, "x/-/-")
		Expect(now(on(m1, request("v1", 1))).Object["spec"]).To(HaveKeyWithValue("parameters", HaveKeyWithValue("ValidUntilSeconds", "3600")))
		serve(m2)
		awaitVersion(m2, group+"/v1beta1")

		answer(m1, 1, "Failed", "No stock")
		Eventually(on(hub, wl)).Should(haveCheck(kueue.CheckPending, "Retrying after failure: No stock"))
		edit(hub, config, func(c *kueue.ProvisioningRequestConfig) { c.Spec.RetryStrategy.BackoffBaseSeconds = new(int32(1)) })
		awaitAttempt(2, "x/-/-")
		awaitAttempt(1, "-/-/-")
		Expect(copies(job)()).To(Equal("-/-/-"))

		By("keeping the member's copies through a crash of the hub")
		before := now(uids(request("v1", 2), m1)) + now(uids(template(2)))
		sandbox.CrashHub(ctx)
		answer(m1, 2, "Accepted", "")
		Eventually(on(hub, request("v1beta1", 2))).Should(HaveField("Object", HaveKeyWithValue("status", HaveKey("conditions"))))
		Expect(now(uids(request("v1", 2), m1)) + now(uids(template(2)))).To(Equal(before))

		answer(m1, 2, "Provisioned", "")
		awaitRun(m1, "x/-/-", map[string]string{
			group + "/consume-provisioning-request": request("v1", 2).GetName(), group + "/provisioning-class-name": class,
		})
		awaitAttempt(2, "-/-/-")
	})

	It("starts again on another member if its own is lost while it runs", func() {
		create(runForLong(m1.Name))
		serve(m1)
		awaitAttempt(1, "x/-/-")
		serve(m2)
		awaitVersion(m2, group+"/v1beta1")
		answer(m1, 1, "Provisioned", "")
		Eventually(on(hub, job)).Should(HaveField("Status.Active", BeEquivalentTo(4)))

		resume := pause(m1)
		awaitUnready(m1)
		undo := taintNoExecute(m1)
		Eventually(copies(request(versions[m2], 1), m2)).Should(Equal("x"))
		Eventually(eventsIn(ns, "")).Should(ContainSubstring(kueue.ReasonMemberLost))
		answer(m2, 1, "Provisioned", "")
		Eventually(copies(job, m2)).Should(Equal("x"))
		undo()
		resume()
		Eventually(copies(job, m1)).Should(Equal("-"))
		awaitRun(m2, "-/x/-", map[string]string{"cluster-autoscaler.kubernetes.io/consume-provisioning-request": request("v1", 1).GetName()})
		awaitAttempt(1, "-/-/-")
	})

	It("asks another member if it may no longer use the first, in the version that this one serves", func() {
		serve(m1)
		awaitAttempt(1, "x/-/-")
		serve(m2)
		awaitVersion(m2, group+"/v1beta1")
		allow(m2.Name, m3.Name)
		awaitAttempt(1, "-/x/-")
		Eventually(on(hub, wl)).Should(haveCheck(kueue.CheckPending, "waiting for the autoscaler of "+m2.Name))

		answer(m2, 1, "Provisioned", "")
		awaitRun(m2, "-/x/-", map[string]string{"cluster-autoscaler.kubernetes.io/consume-provisioning-request": request("v1", 1).GetName()})
		awaitAttempt(1, "-/-/-")
	})
})
