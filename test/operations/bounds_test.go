package operations

import (
	"fmt"
	"path/filepath"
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
		etcd, data := harness.StartEtcd(programs, 1), harness.TempDir()
		member := harness.StartLoneMember(programs, 1)
		process := programs.Program("flotilla").Process(append(etcd.HubFlags(),
			"serve", "--data-dir", data, "--secure-port", harness.FreePort(), "--leader-elect=false", "--disable=queueing,training")...)
		kubeconfig := filepath.Join(data, "admin.kubeconfig")
		Eventually(kubeconfig, harness.Patience).Should(BeARegularFile())
		hub := harness.Connect(kubeconfig, harness.HubContext)
		capped := func() {
			process.Cap(1<<30, 2*time.Minute)
			hub.AwaitReady(ctx)
		}
		capped()
		member.AwaitReady(ctx)
		programs.Program("karmadactl").Using(kubeconfig).Run("join", member.Name, "--cluster-kubeconfig", member.Kubeconfig, "--cluster-context", member.Name)

		create := func(objs ...client.Object) {
			GinkgoHelper()
			for _, obj := range objs {
				Expect(hub.Create(ctx, obj)).To(Succeed())
			}
		}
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
			create(setting(modest, name, name, `"overridden"`), config)
			Eventually(func() (map[string]string, error) {
				err := member.Get(ctx, client.ObjectKeyFromObject(config), config)
				return config.Data, err
			}, harness.Patience).Should(HaveKeyWithValue("value", "overridden"))
		}
		awaitHeldCopy := func(reason string) {
			GinkgoHelper()
			Eventually(func() ([]workv1alpha2.ResourceBinding, error) {
				var bindings workv1alpha2.ResourceBindingList
				err := hub.List(ctx, &bindings, client.InNamespace(greedy))
				return bindings.Items, err
			}, harness.Patience, time.Second).Should(ContainElement(HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring(reason))))))
		}
		nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
		web, first := greedy.Deployment("web", 0), greedy.ConfigMap("first", "")
		create(greedy.Object(), modest.Object(), harness.PolicyFor(modest.ConfigMap("any", "")).WholeKind().Object(), web, first,
			harness.PolicyFor(first, web).WholeKind().With(func(spec *policyv1alpha1.PropagationSpec) {
				spec.Suspension = &policyv1alpha1.Suspension{Dispatching: new(true)}
			}).Object())

		By("refusing a costly quantity, and depth that comes at once or in steps")
		Expect(hub.Patch(ctx, web, client.RawPatch(types.StrategicMergePatchType, []byte(`{"spec":{"template":{"spec":{"overhead":{"cpu":"1e-999999999"}}}}}`)))).
			To(MatchError(ContainSubstring("spec.template.spec.overhead.cpu is a quantity")))
		tooDeep, deep := MatchError(ContainSubstring("nested more than 200")), setting(greedy, "deep", first.Name, nested(150))
		Expect(hub.Create(ctx, setting(greedy, "deep", first.Name, nested(9990)))).To(tooDeep)
		create(deep)
		Expect(hub.Patch(ctx, deep, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil,
			`[{"op":"add","path":"/spec/overriders/plaintext/0/value%s","value":%s}]`, strings.Repeat("/0", 150), nested(150))))).To(tooDeep)

		By("naming such an object if it is stored already")
		process.Stop()
		key := "/registry/policy.karmada.io/overridepolicies/greedy/deep"
		stored, err := etcd.Client().Get(ctx, key)
		Expect(err).NotTo(HaveOccurred())
		Expect(etcd.Client().Put(ctx, key, strings.Replace(string(stored.Kvs[0].Value), nested(150), nested(9995), 1))).Error().NotTo(HaveOccurred())
		process.Start()
		capped()
		expectOthersServed("after-a-restart")
		awaitHeldCopy("OverridePolicy greedy/deep: the copy is past a limit")
		Expect(process.Log()).To(ContainSubstring(`object="greedy/deep"`))
		Expect(hub.Delete(ctx, deep)).To(Succeed())

		By("bounding what overrides cost")
		slow := &policyv1alpha1.OverridePolicy{ObjectMeta: greedy.Meta("slow")}
		container := web.Spec.Template.Spec.Containers[0].Name
		slow.Spec.Overriders.ArgsOverrider = []policyv1alpha1.ListOverrider{
			{ContainerName: container, Operator: policyv1alpha1.OperatorAdd, Value: slices.Repeat([]string{"a"}, 150_000)},
			{ContainerName: container, Operator: policyv1alpha1.OperatorRemove, Value: slices.Repeat([]string{"b"}, 150_000)},
		}
		slow.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{{APIVersion: "apps/v1", Kind: "Deployment"}}
		create(slow, setting(greedy, "large", "", `"`+strings.Repeat("x", 1_300_000)+`"`))
		for i := range 200 {
			if create(&corev1.ConfigMap{ObjectMeta: greedy.Meta(fmt.Sprint("c", i)), Data: map[string]string{"a": "b"}}); i < 12 {
				create(greedy.Deployment(fmt.Sprint("d", i), 0))
			}
		}
		expectOthersServed("beside-large-overrides")
		awaitHeldCopy(override.NoRoom)
		Expect(process.Running()).To(BeTrue())
	})
})
