package operations

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A hub under a cap on memory and time", func() {
	It("goes on serving one namespace, whatever another stores", func() {
		const greedy, modest = harness.Namespace("greedy"), harness.Namespace("modest")
		etcd, member := harness.StartEtcd(programs, 1), harness.StartLoneMember(programs, 1)
		hub := harness.StartLoneHub(programs, append(etcd.HubFlags(), "--leader-elect=false", "--disable=queueing,training")...)
		capped := func() {
			hub.Cap(1<<30, 2*time.Minute)
			hub.AwaitReady(ctx)
		}
		capped()
		member.AwaitReady(ctx)
		programs.Join(hub.Server, member.Server)

		setting := func(ns harness.Namespace, name, selected, value string) *policyv1alpha1.OverridePolicy {
			policy := &policyv1alpha1.OverridePolicy{ObjectMeta: ns.Meta(name)}
			policy.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{{APIVersion: "v1", Kind: "ConfigMap", Name: selected}}
			policy.Spec.Overriders.Plaintext = []policyv1alpha1.PlaintextOverrider{
				{Operator: policyv1alpha1.OperatorAdd, Path: "/data/value", Value: apiextensionsv1.JSON{Raw: []byte(value)}},
			}
			return policy
		}
		expectOthersServed := func(name string) {
			GinkgoHelper()
			config := modest.ConfigMap(name, "plain")
			hub.MustCreate(setting(modest, name, name, `"overridden"`), config)
			Eventually(harness.Latest(member.Server, config), harness.Patience).Should(HaveField("Data", HaveKeyWithValue("value", "overridden")))
		}
		awaitHeldCopy := func(reason string) {
			GinkgoHelper()
			bindings := harness.List[workv1alpha2.ResourceBinding](hub.Server, client.InNamespace(greedy))
			Eventually(bindings, harness.Patience, time.Second).Should(ContainElement(HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring(reason))))))
		}
		nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
		web, first := greedy.Deployment("web", 0), greedy.ConfigMap("first", "")
		hub.MustCreate(greedy.Object(), modest.Object(), harness.PolicyFor(modest.ConfigMap("any", "")).WholeKind().Object(), web, first,
			harness.PolicyFor(first, web).WholeKind().With(func(spec *policyv1alpha1.PropagationSpec) {
				spec.Suspension = &policyv1alpha1.Suspension{Dispatching: new(true)}
			}).Object())

		By("rejecting a costly quantity, and depth that comes at once or in steps")
		Expect(hub.Patch(ctx, web, client.RawPatch(types.StrategicMergePatchType, []byte(`{"spec":{"template":{"spec":{"overhead":{"cpu":"1e-999999999"}}}}}`)))).
			To(MatchError(ContainSubstring("spec.template.spec.overhead.cpu is a quantity")))
		tooDeep, deep := MatchError(ContainSubstring("nested more than 200")), setting(greedy, "deep", first.Name, nested(150))
		Expect(hub.Create(ctx, setting(greedy, "deep", first.Name, nested(9990)))).To(tooDeep)
		hub.MustCreate(deep)
		Expect(hub.Patch(ctx, deep, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil,
			`[{"op":"add","path":"/spec/overriders/plaintext/0/value%s","value":%s}]`, strings.Repeat("/0", 150), nested(150))))).To(tooDeep)

		By("naming such an object if it is stored already")
		hub.Stop()
		key := "/registry/policy.karmada.io/overridepolicies/greedy/deep"
		stored, err := etcd.Client().Get(ctx, key)
		Expect(err).NotTo(HaveOccurred())
		Expect(etcd.Client().Put(ctx, key, strings.Replace(string(stored.Kvs[0].Value), nested(150), nested(9995), 1))).Error().NotTo(HaveOccurred())
		hub.Start()
		capped()
		expectOthersServed("after-a-restart")
		awaitHeldCopy("OverridePolicy greedy/deep: the copy is past a limit")
		Expect(hub.Log()).To(ContainSubstring(`object="greedy/deep"`))
		Expect(hub.Delete(ctx, deep)).To(Succeed())

		By("bounding what overrides cost")
		slow := &policyv1alpha1.OverridePolicy{ObjectMeta: greedy.Meta("slow")}
		container := web.Spec.Template.Spec.Containers[0].Name
		slow.Spec.Overriders.ArgsOverrider = []policyv1alpha1.ListOverrider{
			{ContainerName: container, Operator: policyv1alpha1.OperatorAdd, Value: slices.Repeat([]string{"a"}, 150_000)},
			{ContainerName: container, Operator: policyv1alpha1.OperatorRemove, Value: slices.Repeat([]string{"b"}, 150_000)},
		}
		slow.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{{APIVersion: "apps/v1", Kind: "Deployment"}}
		hub.MustCreate(slow, setting(greedy, "large", "", `"`+strings.Repeat("x", 1_300_000)+`"`))
		for i := range 200 {
			if hub.MustCreate(&corev1.ConfigMap{ObjectMeta: greedy.Meta(fmt.Sprint("c", i)), Data: map[string]string{"a": "b"}}); i < 12 {
				hub.MustCreate(greedy.Deployment(fmt.Sprint("d", i), 0))
			}
		}
		expectOthersServed("beside-large-overrides")
		awaitHeldCopy(override.OverMemoryLimit)
		Expect(hub.Running()).To(BeTrue())
	})
})
