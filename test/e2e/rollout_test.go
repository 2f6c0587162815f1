package e2e

import (
	"context"
	cryptorand "crypto/rand"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/server/roles"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// withCanary makes member1 the canary. No clock runs out by itself: a spec shortens one when it is ready.
func withCanary(soak time.Duration, approval bool) func(*policyv1alpha1.PropagationSpec) {
	return func(spec *policyv1alpha1.PropagationSpec) {
		spec.Rollout = &policyv1alpha1.Rollout{
			Stages: []policyv1alpha1.RolloutStage{{
				Name: "canary", Clusters: &policyv1alpha1.ClusterAffinity{ClusterNames: []string{m1.Name}},
				Soak: &metav1.Duration{Duration: soak}, Approval: approval,
			}},
			ProgressDeadline: &metav1.Duration{Duration: time.Hour}, OnFailure: policyv1alpha1.RollbackOnFailure,
		}
	}
}

func beInPhase(phase workv1alpha2.RolloutPhase) types.GomegaMatcher {
	return HaveField("Spec.Rollout", And(Not(BeNil()), HaveField("Phase", phase)))
}

// revisionsOf observes the Secrets that hold an object's revisions.
func revisionsOf(template client.Object) func() ([]corev1.Secret, error) {
	return func() (found []corev1.Secret, _ error) {
		var list corev1.SecretList
		err := hub.List(ctx, &list, client.InNamespace(object.RevisionNamespace))
		for _, secret := range list.Items {
			if strings.Contains(secret.Annotations["flotilla.dev/revision-of"], `"`+string(ns)+`","name":"`+template.GetName()+`"`) {
				found = append(found, secret)
			}
		}
		return found, err
	}
}

// imagesSeen watches a member's copy from now on, and observes every image that it has had.
func imagesSeen(member *harness.Server, obj *appsv1.Deployment) func() []string {
	GinkgoHelper()
	source := &cache.ListWatch{WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		return member.Watch(ctx, &appsv1.DeploymentList{}, inNamespace(), client.MatchingFields{"metadata.name": obj.Name}, &client.ListOptions{Raw: &options})
	}}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, now(on(member, obj)).ResourceVersion, source)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(watcher.Stop)
	var mu sync.Mutex
	seen := sets.New[string]()
	go func() {
		for event := range watcher.ResultChan() {
			image := "the watch failed"
			if d, ok := event.Object.(*appsv1.Deployment); ok {
				image = d.Spec.Template.Spec.Containers[0].Image
			}
			mu.Lock()
			seen.Insert(image)
			mu.Unlock()
		}
	}()
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return sets.List(seen)
	}
}

var _ = Describe("A staged rollout", func() {

	It("stops a bad image at the canary and passes a good one, across a kill of the hub", func() {
		bad, good := ns.Deployment("bad", 3), ns.Deployment("good", 1)
		oldConfig, newConfig := ns.ConfigMap("old", "1"), ns.ConfigMap("new", "1")

		harness.UseConfigMap(&good.Spec.Template.Spec, oldConfig.Name)
		create(oldConfig, newConfig)
		badPolicy := harness.PolicyFor(bad).Weights(1, 1, 1).With(withCanary(0, false))
		goodPolicy := harness.PolicyFor(good).On(m1.Name, m2.Name).With(withCanary(time.Hour, true)).
			With(func(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = true })
		propagate(badPolicy)
		propagate(goodPolicy)
		tenantWith(roles.NamespaceOwner, string(ns))
		asOwner := func(verb string, args ...string) []string {
			return append([]string{"rollout", verb, here(), "--karmada-as=" + string(ns) + "-" + roles.NamespaceOwner}, args...)
		}

		By("placing everywhere at first")
		Expect(karmadactl.Run(asOwner("status", "deployment/bad")...)).To(HaveSuffix("Revision 1 is rolled out. 3 of 3 clusters updated, 3 healthy.\n"))
		karmadactl.Run(asOwner("status", "deployment/good")...)
		seen := []func() []string{imagesSeen(m2, bad), imagesSeen(m3, bad)}
		generations := across(bad, func(d *appsv1.Deployment) any { return d.Generation }, m2, m3)
		untouched := now(generations)

		By("updating only the canary")
		setImage(bad, "fake/app:v2")
		edit(hub, good, func(d *appsv1.Deployment) {
			harness.UseConfigMap(&d.Spec.Template.Spec, newConfig.Name)
			d.Spec.Template.Spec.Containers[0].Image = "app:v2"
		})
		Eventually(images(bad)).Should(Equal("fake/app:v2/app:v1/app:v1"))
		Eventually(bindingOf(good)).Should(beInPhase(workv1alpha2.RolloutSoaking))
		Expect(now(generations)).To(Equal(untouched))
		following := karmadactl.Start(asOwner("status", "deployment/good")...)
		Eventually(following).Should(gbytes.Say("Revision 2 is soaking in stage canary"))
		Eventually(bindingOf(bad)).Should(And(beFullyApplied(), Satisfy(binding.StatusCurrent)))
		states := func() []any { return []any{now(bindingOf(bad)).Spec.Rollout, now(bindingOf(good)).Spec.Rollout} }
		before := states()

		By("resuming where it was")
		sandbox.CrashHub(ctx)
		Eventually(worksOf(good)).Should(HaveEach(haveCondition("Applied", metav1.ConditionTrue)))
		Expect(states()).To(Equal(before))
		Expect(kubectl.Run("rollout", "status", "deployment/good", here(), "--watch=false")).To(HavePrefix("Waiting"))

		By("scaling, repairing and placing the revision that the others wait at")
		scale(bad, 6)
		Eventually(replicas(bad)).Should(Equal("2/2/2"))
		editPolicy(goodPolicy, func(spec *policyv1alpha1.PropagationSpec) { spec.Placement.ClusterAffinity = nil })
		Expect(m2.Delete(ctx, now(on(m2, good)))).To(Succeed())
		Eventually(images(good)).Should(Equal("app:v2/app:v1/app:v1"))
		Eventually(copies(oldConfig)).Should(Equal("x/x/x"))

		By("rolling the bad image back, and leaving its template alone")
		editPolicy(badPolicy, func(spec *policyv1alpha1.PropagationSpec) { spec.Rollout.ProgressDeadline.Duration = time.Second })
		Expect(kubectl.Fail("rollout", "status", "deployment/bad", here())).To(ContainSubstring("exceeded its progress deadline"))
		Eventually(images(bad)).Should(Equal("app:v1/app:v1/app:v1"))
		Expect(karmadactl.Try(asOwner("status", "deployment/bad")...)).To(And(HaveField("Code", 1),
			HaveField("Stdout", ContainSubstring("rolled back to revision 1: in stage canary, member1 was not healthy within 1s"))))
		Eventually(on(hub, bad)).Should(And(
			haveCondition("Progressing", metav1.ConditionFalse, HaveField("Message", ContainSubstring("rolled back"))),
			haveCondition("Available", metav1.ConditionTrue),
			HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", "fake/app:v2")))))
		// As kubectl replace does, this drops the policy's claim.
		edit(hub, bad, func(d *appsv1.Deployment) { d.Labels, d.Annotations = bad.Labels, nil })
		Expect(kubectl.Fail("rollout", "status", "deployment/bad", here())).To(ContainSubstring("exceeded its progress deadline"))
		Expect(now(bindingOf(bad)).Spec.Rollout.Revisions).To(HaveLen(2))
		for _, images := range seen {
			Eventually(images).Should(Equal([]string{"app:v1"}))
		}

		By("pausing when the unhealthy canary is scaled to nothing")
		editPolicy(badPolicy, func(spec *policyv1alpha1.PropagationSpec) { spec.Rollout.ProgressDeadline.Duration = time.Hour })
		setImage(bad, "fake/app:v3")
		Eventually(bindingOf(bad)).Should(And(beInPhase(workv1alpha2.RolloutProgressing), beFullyApplied(), Satisfy(binding.StatusCurrent)))
		scale(bad, 0)
		Eventually(bindingOf(bad)).Should(And(beInPhase(workv1alpha2.RolloutPaused), HaveField("Spec.Rollout.Stable", BeEquivalentTo(1))))

		By("letting the namespace's owner steer the good one")
		generation := now(on(hub, good)).Generation
		Expect(karmadactl.Fail(asOwner("approve", "deployment/good")...)).To(ContainSubstring("nothing to approve"))
		karmadactl.Run(asOwner("pause", "deployment/good")...)
		editPolicy(goodPolicy, func(spec *policyv1alpha1.PropagationSpec) { spec.Rollout.Stages[0].Soak.Duration = time.Second })
		Expect(karmadactl.Run(asOwner("status", "deployment/good", "--watch=false")...)).To(MatchRegexp(`canary +Paused +1/1 .*\nrest +Waiting +0/2 +0 +0 +member2,member3`))
		karmadactl.Run(asOwner("resume", "deployment/good")...)
		Eventually(following).Should(gbytes.Say("rollout approve deployment.apps/good --revision=2"))
		Expect(now(images(good))).To(Equal("app:v2/app:v1/app:v1"))
		Expect(karmadactl.Fail(asOwner("approve", "deployment/good", "--revision=1")...)).To(ContainSubstring("is at revision 2"))
		karmadactl.Run(asOwner("approve", "deployment/good", "--revision=2")...)
		kubectl.Run("rollout", "status", "deployment/good", here())
		Expect(now(images(good))).To(Equal("app:v2/app:v2/app:v2"))
		Eventually(following).Should(gexec.Exit(0))
		Eventually(copies(oldConfig)).Should(Equal("-/-/-"))

		Expect(karmadactl.Run(asOwner("undo", "deployment/good")...)).To(Equal("deployment.apps/good revision 2 rolled back to revision 1\n"))
		Eventually(images(good)).Should(Equal("app:v1/app:v1/app:v1"))
		Eventually(copies(oldConfig)).Should(Equal("x/x/x"))
		Expect(karmadactl.Run(asOwner("history", "deployment/good")...)).To(MatchRegexp(`\n1 .* Complete +member1,member2,member3\n2 .* template +RolledBack +<none>\n`))
		Expect(now(on(hub, good)).Generation).To(Equal(generation))
		Expect(now(on(m1, good)).Labels).NotTo(HaveKey(flotillav1alpha1.RolloutRequestLabel))
	})

	It("costs nothing until a policy has one, stages overrides, and keeps a Secret's revisions from its namespace", func() {
		secret, config, job := ns.Secret("secret", rand.String(30)), ns.ConfigMap("config", "1"), ns.LongJob("job", 1, 1)
		policy := harness.PolicyFor(secret, config, job)
		propagate(policy)
		for _, template := range policy.Templates {
			Eventually(bindingOf(template)).Should(beFullyApplied())
		}
		edit(hub, config, func(c *corev1.ConfigMap) { c.Data["value"] = "2" })
		Eventually(values(config)).Should(Equal("2/2/2"))
		Expect(now(bindingOf(config))).To(And(HaveField("Generation", BeEquivalentTo(2)), HaveField("Spec.Rollout", BeNil())))
		Expect(now(revisionsOf(config))).To(BeEmpty())
		Expect(karmadactl.Fail("rollout", "status", "configmap/config", here())).To(ContainSubstring("has no staged rollout"))

		By("rewriting no copy when the policy gains a rollout")
		untouched := now(resourceVersions(config))
		editPolicy(policy, withCanary(0, true))
		Eventually(bindingOf(secret)).Should(beInPhase(workv1alpha2.RolloutComplete))
		Eventually(bindingOf(config)).Should(haveCondition(workv1alpha2.ConditionRolledOut, metav1.ConditionTrue))
		Expect(now(resourceVersions(config))).To(Equal(untouched))

		By("staging an override, and an edit of a Secret")
		_, err := tenant{hub}.submit(`apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: o}, spec: {
			resourceSelectors: [{apiVersion: v1, kind: ConfigMap}], overriders: {plaintext: [{path: /data/value, operator: replace, value: "3"}]}}`)
		Expect(err).NotTo(HaveOccurred())
		edit(hub, secret, func(s *corev1.Secret) { s.Data["value"] = []byte("next") })
		for _, template := range []client.Object{config, secret} {
			Eventually(bindingOf(template)).Should(beInPhase(workv1alpha2.RolloutAwaitingApproval))
		}
		Expect(now(values(config))).To(Equal("3/2/2"))
		Expect(now(on(m3, secret)).Data).To(Equal(secret.Data))
		Expect(now(bindingOf(job)).Spec.Rollout).To(BeNil())
		stored := now(revisionsOf(secret))
		Expect(stored).To(HaveLen(2))
		for _, packed := range stored[0].Data {
			Expect(filesWith(sandbox.DataDir(), string(packed))).To(BeEmpty())
		}
		Expect(tenantWith(roles.NamespaceOwner, string(ns)).Get(ctx, client.ObjectKeyFromObject(&stored[0]), &corev1.Secret{})).To(MatchError(apierrors.IsForbidden, "IsForbidden"))

		By("outliving its binding")
		lost := now(bindingOf(config))
		remove(lost)
		Eventually(bindingOf(config)).Should(And(HaveField("UID", Not(Equal(lost.UID))), beInPhase(workv1alpha2.RolloutAwaitingApproval), beFullyApplied()))
		Expect(now(values(config))).To(Equal("3/2/2"))

		By("rewriting no copy when the policy loses it")
		untouched = now(resourceVersions(config))
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) { spec.Rollout = nil })
		Eventually(bindingOf(config)).Should(beInPhase(workv1alpha2.RolloutPaused))
		Consistently(resourceVersions(config)).Should(Equal(untouched))
		karmadactl.Run("rollout", "resume", "configmap/config", here())
		Eventually(values(config)).Should(Equal("3/3/3"))

		By("saying that an edit is too large to be kept")
		editPolicy(policy, withCanary(0, true))
		Eventually(bindingOf(secret)).Should(beInPhase(workv1alpha2.RolloutPaused))
		edit(hub, secret, func(s *corev1.Secret) {
			s.Data["value"] = make([]byte, corev1.MaxSecretSize)
			_, _ = cryptorand.Read(s.Data["value"])
		})
		Eventually(func() string { return karmadactl.Run("rollout", "status", "secret/secret", here(), "--watch=false") }).Should(ContainSubstring("more than 1 MiB"))
		remove(secret)
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) { spec.Rollout = nil })
		Eventually(revisionsOf(config)).Should(BeEmpty())
		Eventually(revisionsOf(secret)).Should(BeEmpty())
	})

	It("charges a quota for the largest revision in use", func() {
		budget, web := createQuota("1"), meteredDeployment("web", 2)
		propagate(harness.PolicyFor(web).Weights(1, 1).With(withCanary(0, true)))
		Eventually(bindingOf(web)).Should(And(beInPhase(workv1alpha2.RolloutComplete), beFullyApplied()))
		Eventually(quotaUsed(budget)).Should(Equal("200m"))
		edit(hub, web, func(d *appsv1.Deployment) {
			d.Spec.Replicas, d.Spec.Template.Spec.Containers[0].Resources.Requests = new(int32(12)), harness.CPU("10m")
		})
		Eventually(bindingOf(web)).Should(beInPhase(workv1alpha2.RolloutAwaitingApproval))
		Expect(now(replicas(web))).To(Equal("1/1/-"))

		karmadactl.Run("rollout", "approve", "deployment/web", here())
		Eventually(replicas(web)).Should(Equal("6/6/-"))
		Eventually(quotaUsed(budget)).Should(Equal("120m"))
		Expect(karmadactl.Fail("rollout", "undo", "deployment/web", here())).To(ContainSubstring("FederatedResourceQuota has no room"))
		Expect(now(bindingOf(web))).To(beInPhase(workv1alpha2.RolloutComplete))

		By("holding the copies if a binding is edited to go back")
		edit(hub, now(bindingOf(web)), func(b *workv1alpha2.ResourceBinding) { b.Spec.Rollout.Stable = 1 })
		Eventually(bindingOf(web)).Should(beHeldFor("counted for"))
		Expect(now(on(m1, web)).Spec.Template.Spec.Containers[0].Resources.Requests.Cpu().String()).To(Equal("10m"))
	})
})
