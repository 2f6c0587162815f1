package queueing

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Provisioning", func() {
	on(&manual)

	const first, second, other = "wl-check1-1", "wl-check1-2", "not-provisioning"
	const created = `Normal ProvisioningRequestCreated: Created ProvisioningRequest: "wl-check1-1"`
	var (
		wl     *kueue.Workload
		check  *kueue.AdmissionCheck
		config *kueue.ProvisioningRequestConfig
		// untouched is the state of the other controller's check.
		untouched  = kueue.AdmissionCheckState{Name: other, State: kueue.CheckPending, LastTransitionTime: metav1.Unix(1_700_000_000, 0)}
		toleration = corev1.Toleration{Key: "t1", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
	)

	BeforeEach(func() {
		wl = ns.Workload("wl", "queue", harness.PodSet("ps1", 4, corev1.ResourceCPU, "1"), harness.PodSet("ps2", 4, corev1.ResourceMemory, "1M"))
		wl.Spec.PodSets[1].MinCount = new(int32(3))
		config = &kueue.ProvisioningRequestConfig{
			ObjectMeta: metav1.ObjectMeta{Name: uniqueName("config")},
			Spec:       kueue.ProvisioningRequestConfigSpec{ProvisioningClassName: "class1", Parameters: map[string]kueue.Parameter{"p1": "v1"}},
		}
		check = &kueue.AdmissionCheck{ObjectMeta: metav1.ObjectMeta{Name: "check1"}, Spec: kueue.AdmissionCheckSpec{
			ControllerName: kueue.ProvisioningController,
			Parameters:     &kueue.AdmissionCheckParameters{APIGroup: kueue.GroupVersion.Group, Kind: "ProvisioningRequestConfig", Name: config.Name},
		}}
		foreign := &kueue.AdmissionCheck{ObjectMeta: metav1.ObjectMeta{Name: other}, Spec: kueue.AdmissionCheckSpec{ControllerName: "example.org/other"}}
		tainted := harness.Flavor(uniqueName("flv1"), map[string]string{"f1": "v1"})
		tainted.Spec.Tolerations = []corev1.Toleration{toleration}
		create(check, foreign, tainted, harness.Flavor(uniqueName("flv2"), map[string]string{"f2": "v2"}))
		DeferCleanup(func() {
			// The next spec's check has the same name.
			Expect(client.IgnoreNotFound(hub.Delete(ctx, wl))).To(Succeed())
			Expect(hub.Delete(ctx, check)).To(Succeed())
			Expect(hub.Delete(ctx, foreign)).To(Succeed())
			hub.AwaitGone(check, foreign)
		})
	})

	pending := kueue.AdmissionCheckState{Name: "check1", State: kueue.CheckPending, LastTransitionTime: metav1.Now()}
	hold := func(w *kueue.Workload, checks ...kueue.AdmissionCheckState) {
		editStatus(w, func(w *kueue.Workload) {
			w.Status.AdmissionChecks = checks
			w.Status.Admission = &kueue.Admission{ClusterQueue: uniqueName("queue"), PodSetAssignments: []kueue.PodSetAssignment{
				{Name: "ps1", Flavors: map[corev1.ResourceName]string{corev1.ResourceCPU: uniqueName("flv1")}, Count: new(int32(4))},
				{Name: "ps2", Flavors: map[corev1.ResourceName]string{corev1.ResourceMemory: uniqueName("flv2")}, Count: new(int32(3))},
			}}
			workload.Set(w, kueue.QuotaReserved, true, kueue.QuotaReserved, "By test", time.Now())
		})
	}
	activate := func() {
		create(config)
		Eventually(latest(check)).Should(haveCondition(kueue.Active, metav1.ConditionTrue, "Active"))
	}
	begin := func() {
		activate()
		create(wl)
		hold(wl, pending, untouched)
	}
	request := func(name string) *autoscaling.ProvisioningRequest {
		return &autoscaling.ProvisioningRequest{ObjectMeta: ns.Meta(name)}
	}
	template := func(podSet string) *corev1.PodTemplate {
		return &corev1.PodTemplate{ObjectMeta: ns.Meta("ppt-" + first + "-" + podSet)}
	}
	item := func(podSet string, count int32) autoscaling.PodSet {
		return autoscaling.PodSet{PodTemplateRef: autoscaling.Reference{Name: template(podSet).Name}, Count: count}
	}
	wanted := func() autoscaling.ProvisioningRequestSpec {
		return autoscaling.ProvisioningRequestSpec{
			ProvisioningClassName: "class1", Parameters: map[string]autoscaling.Parameter{"p1": "v1"},
			PodSets: []autoscaling.PodSet{item("ps1", 4), item("ps2", 3)},
		}
	}
	// premade returns a request that a client makes for the Workload.
	premade := func(name string) *autoscaling.ProvisioningRequest {
		r := request(name)
		r.Spec, r.OwnerReferences = wanted(), []metav1.OwnerReference{*metav1.NewControllerRef(wl, kueue.GroupVersion.WithKind("Workload"))}
		return r
	}
	// made lists the namespace's requests and templates.
	made := func() (names []string, err error) {
		for _, list := range []client.ObjectList{&autoscaling.ProvisioningRequestList{}, &corev1.PodTemplateList{}} {
			if err := hub.List(ctx, list, client.InNamespace(ns)); err != nil {
				return nil, err
			}
			items, _ := meta.ExtractList(list)
			for _, item := range items {
				names = append(names, item.(client.Object).GetName())
			}
		}
		return names, nil
	}
	beComplete := func() OmegaMatcher { return ConsistOf(first, template("ps1").Name, template("ps2").Name) }
	haveCheck := func(state kueue.CheckState, message any) OmegaMatcher {
		return HaveField("Status.AdmissionChecks", ContainElement(And(HaveField("Name", "check1"), HaveField("State", state), HaveField("Message", message))))
	}
	// awaitTemplates expects each pod set's template with what its flavor adds. The API server fills in defaults.
	awaitTemplates := func(owner *autoscaling.ProvisioningRequest) {
		GinkgoHelper()
		for i, added := range []corev1.PodSpec{
			{NodeSelector: map[string]string{"f1": "v1"}, Tolerations: []corev1.Toleration{toleration}},
			{NodeSelector: map[string]string{"f2": "v2"}},
		} {
			expected := &corev1.PodTemplate{ObjectMeta: ns.Meta("expected"), Template: *wl.Spec.PodSets[i].Template.DeepCopy()}
			expected.Template.Spec.NodeSelector, expected.Template.Spec.Tolerations = added.NodeSelector, added.Tolerations
			Expect(hub.Create(ctx, expected, client.DryRunAll)).To(Succeed())
			Eventually(latest(template(wl.Spec.PodSets[i].Name))).Should(And(
				HaveField("Template", BeComparableTo(expected.Template)), HaveField("OwnerReferences", ConsistOf(HaveField("UID", owner.UID))),
			))
		}
	}
	// Whatever a spec has done, the other controller's check is as it was, and there is no other kind of Event.
	AfterEach(func() {
		Expect(latest(wl)()).To(HaveField("Status.AdmissionChecks", Not(ContainElement(And(HaveField("Name", other), Not(BeComparableTo(untouched)))))))
		Expect(eventsOf(wl)()).To(Or(BeEmpty(), HaveEach(HavePrefix("Normal ProvisioningRequestCreated: "))))
	})
	answer := func(name, condition, message string) {
		editStatus(request(name), func(r *autoscaling.ProvisioningRequest) {
			meta.SetStatusCondition(&r.Status.Conditions, metav1.Condition{Type: condition, Status: metav1.ConditionTrue, Reason: condition, Message: message})
		})
	}

	It("does nothing for a Workload without checks, be it waiting, reserved or admitted", func() {
		activate()
		reserved, admitted := wl.DeepCopy(), wl.DeepCopy()
		reserved.Name, admitted.Name = "reserved", "admitted"
		create(wl, reserved, admitted)
		hold(reserved)
		hold(admitted)
		Eventually(latest(admitted)).Should(haveCondition(kueue.Admitted, metav1.ConditionTrue))
		Consistently(made, steadyPeriod).Should(BeEmpty())
		for _, w := range []*kueue.Workload{wl, reserved, admitted} {
			Expect(latest(w)()).To(HaveField("Status.AdmissionChecks", BeEmpty()))
			Expect(eventsOf(w)()).To(BeEmpty())
		}
	})

	It("waits for its config, asks for nodes, and passes for good once they are there", func() {
		By("the config is missing")
		create(wl)
		hold(wl, pending, untouched)
		Eventually(latest(wl)).Should(haveCheck(kueue.CheckPending, "the check is not active"))
		Eventually(latest(check)).Should(haveCondition(kueue.Active, metav1.ConditionFalse, "BadParametersRef"))
		Expect(made()).To(BeEmpty())

		By("the config is present")
		activate()
		Eventually(made).Should(beComplete())
		stored, err := latest(request(first))()
		Expect(stored.Spec, err).To(Equal(wanted()))
		Expect(metav1.IsControlledBy(stored, wl)).To(BeTrue())
		Eventually(latest(wl)).Should(haveCheck(kueue.CheckPending, ""))

		By("the templates")
		awaitTemplates(stored)

		By("Provisioned")
		answer(first, autoscaling.Provisioned, "")
		consume := map[string]string{"cluster-autoscaler.kubernetes.io/consume-provisioning-request": first}
		passed := HaveField("Status.AdmissionChecks", HaveExactElements(
			And(HaveField("State", kueue.CheckReady), HaveField("PodSetUpdates", []kueue.PodSetUpdate{{Name: "ps1", Annotations: consume}, {Name: "ps2", Annotations: consume}})),
			BeComparableTo(untouched),
		))
		Eventually(latest(wl)).Should(passed)

		By("the request goes")
		Expect(hub.Delete(ctx, stored)).To(Succeed())
		Consistently(made, steadyPeriod).ShouldNot(ContainElement(first))
		Expect(latest(wl)()).To(passed)
		Expect(eventsOf(wl)()).To(ConsistOf(created))
	})

	It("deletes a stray request, and all of them once the Workload has finished", func() {
		activate()
		create(wl)
		create(premade("wl-check2"))
		hold(wl, pending, untouched)
		Eventually(made).Should(beComplete())
		Eventually(eventsOf(wl)).Should(ConsistOf(created))

		By("the Workload finishes")
		editStatus(wl, func(w *kueue.Workload) { workload.Finish(w, kueue.ReasonSucceeded, "By test", time.Now()) })
		Eventually(made).Should(BeEmpty())
	})

	It("creates a missing template, and leaves the request as it is", func() {
		activate()
		create(wl)
		existing, present := premade(first), template("ps2")
		present.Template = *wl.Spec.PodSets[1].Template.DeepCopy()
		present.Template.Spec.NodeSelector = map[string]string{"f2": "v2"}
		create(existing, present)
		hold(wl, pending, untouched)
		Eventually(made).Should(beComplete())
		Eventually(latest(present)).Should(And(HaveField("UID", present.UID), HaveField("OwnerReferences", ConsistOf(HaveField("UID", existing.UID)))))

		Expect(hub.Delete(ctx, present)).To(Succeed())
		awaitTemplates(existing)
		Expect(latest(existing)()).To(HaveField("ResourceVersion", existing.ResourceVersion))
		Expect(eventsOf(wl)()).To(BeEmpty())
	})

	It("recreates a request that is not what the config asks for", func() {
		activate()
		create(wl)
		old, stale := premade(first), template("ps1")
		old.Spec.Parameters["p1"], old.Spec.PodSets = "v0", []autoscaling.PodSet{item("ps1", 1)}
		create(old)
		stale.Template = wl.Spec.PodSets[0].Template
		stale.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(old, autoscaling.GroupVersion.WithKind("ProvisioningRequest"))}
		create(stale)
		hold(wl, pending, untouched)
		Eventually(latest(old)).Should(HaveField("Spec", wanted()))
		recreated, err := latest(old)()
		Expect(recreated.UID, err).NotTo(Equal(old.UID))
		awaitTemplates(recreated)
		Eventually(made).Should(beComplete())
		Eventually(eventsOf(wl)).Should(ConsistOf(created))
	})

	It("keeps its quota through the back-off after a failure, then tries again", func() {
		config.Spec.RetryStrategy = &kueue.RetryStrategy{BackoffLimitCount: new(int32(2))}
		begin()
		answer(first, autoscaling.Failed, "No stock")
		retrying := And(haveCheck(kueue.CheckPending, "Retrying after failure: No stock"), haveCondition(kueue.QuotaReserved, metav1.ConditionTrue))
		Eventually(latest(wl)).Should(retrying)
		Consistently(made, steadyPeriod).ShouldNot(ContainElement(second))
		Expect(latest(wl)()).To(retrying)

		editStatus(request(first), func(r *autoscaling.ProvisioningRequest) {
			r.Status.Conditions[0].LastTransitionTime = metav1.NewTime(time.Now().Add(-58 * time.Second))
		})
		Eventually(made).Should(ConsistOf(second, "ppt-"+second+"-ps1", "ppt-"+second+"-ps2"))
	})

	It("follows attempt 2 if it exists beside a failed attempt 1", func() {
		activate()
		create(wl)
		next := premade(second)
		for i, set := range wl.Spec.PodSets {
			next.Spec.PodSets[i].PodTemplateRef.Name = "ppt-" + second + "-" + set.Name
		}
		create(next, premade(first))
		answer(first, autoscaling.Failed, "No stock")
		hold(wl, pending, untouched)
		Eventually(made).Should(ConsistOf(second, "ppt-"+second+"-ps1", "ppt-"+second+"-ps2"))
		answer(second, autoscaling.Provisioned, "")
		Eventually(latest(wl)).Should(haveCheck(kueue.CheckReady, ""))
		Expect(latest(next)()).To(HaveField("UID", next.UID))
	})

	It("rejects after a failure if the limit is 0", func() {
		config.Spec.RetryStrategy = &kueue.RetryStrategy{BackoffLimitCount: new(int32(0))}
		begin()
		answer(first, autoscaling.Failed, "No stock")
		Eventually(latest(wl)).Should(And(haveCheck(kueue.CheckRejected, "No stock"), HaveField("Status.Admission", BeNil())))
		Eventually(made).Should(BeEmpty())
	})

	It("passes with no request if no pod set asks for a managed resource", func() {
		config.Spec.ManagedResources = []corev1.ResourceName{"example.org/gpu"}
		begin()
		Eventually(latest(wl)).Should(haveCheck(kueue.CheckReady, "the provisioning request is not needed"))
		Expect(made()).To(BeEmpty())
		Expect(eventsOf(wl)()).To(BeEmpty())
	})

	It("asks only for the pod sets with a managed resource", func() {
		config.Spec.ManagedResources = []corev1.ResourceName{corev1.ResourceMemory}
		begin()
		Eventually(made).Should(ConsistOf(first, template("ps2").Name))
		Expect(latest(request(first))()).To(HaveField("Spec.PodSets", ConsistOf(item("ps2", 3))))
		Eventually(eventsOf(wl)).Should(ConsistOf(created))
		answer(first, autoscaling.Provisioned, "")
		Eventually(latest(wl)).Should(HaveField("Status.AdmissionChecks", ContainElement(HaveField("PodSetUpdates", ConsistOf(HaveField("Name", "ps2"))))))
	})

	It("passes annotations on as parameters, and stops an admitted Workload whose capacity is revoked", func() {
		wl.Annotations = map[string]string{kueue.ProvisioningParameterPrefix + "p1": "mine", kueue.ProvisioningParameterPrefix + "p2": "v2"}
		activate()
		create(wl)
		hold(wl, pending)
		Eventually(latest(request(first))).Should(HaveField("Spec.Parameters", map[string]autoscaling.Parameter{"p1": "mine", "p2": "v2"}))
		answer(first, autoscaling.Provisioned, "")
		Eventually(latest(wl)).Should(haveCondition(kueue.Admitted, metav1.ConditionTrue))
		answer(first, autoscaling.CapacityRevoked, "Time is up")
		Eventually(latest(wl)).Should(And(haveCheck(kueue.CheckRejected, "Time is up"), haveCondition(kueue.Evicted, metav1.ConditionTrue)))
	})

	It("leaves alone what belongs to something else, and says what the API server rejects", func() {
		theirs, theirTemplate := request(first), template("ps1")
		theirs.Spec, theirTemplate.Template = wanted(), harness.PodSet("other", 1, corev1.ResourceCPU, "7").Template
		wl.Spec.PodSets[1].Template.Spec.Containers[0].Name = "Not A Name"
		create(theirs, theirTemplate)
		begin()
		const taken = "the %s %q exists and belongs to something else"
		Eventually(latest(wl)).Should(haveCheck(kueue.CheckPending, fmt.Sprintf(taken, "ProvisioningRequest", first)))
		Expect(latest(theirs)()).To(HaveField("ResourceVersion", theirs.ResourceVersion))

		Expect(hub.Delete(ctx, theirs)).To(Succeed())
		Eventually(latest(wl)).Should(haveCheck(kueue.CheckPending, And(
			ContainSubstring(taken, "PodTemplate", theirTemplate.Name), ContainSubstring("Cannot create the PodTemplate"), ContainSubstring("Not A Name"),
		)))
		Expect(latest(theirTemplate)()).To(HaveField("ResourceVersion", theirTemplate.ResourceVersion))
	})
})
