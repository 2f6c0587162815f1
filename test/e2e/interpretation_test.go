package e2e

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

type luaScripts = configv1alpha1.Customizations

func luaScript(source string) *configv1alpha1.Script {
	return &configv1alpha1.Script{LuaScript: source}
}

func customizationOf(obj client.Object, scripts luaScripts) *configv1alpha1.ResourceInterpreterCustomization {
	apiVersion, kind := harness.KindOf(obj).ToAPIVersionAndKind()
	return &configv1alpha1.ResourceInterpreterCustomization{
		ObjectMeta: metav1.ObjectMeta{Name: string(ns) + "-" + rand.String(4)},
		Spec:       configv1alpha1.CustomizationSpec{Target: configv1alpha1.Target{APIVersion: apiVersion, Kind: kind}, Customizations: scripts},
	}
}

func customField(obj *unstructured.Unstructured, path []string, servers ...*harness.Server) func() (string, error) {
	return across(obj, func(found *unstructured.Unstructured) any {
		value, _, _ := unstructured.NestedFieldNoCopy(found.Object, path...)
		return value
	}, servers...)
}

// reportAs writes the status of a custom resource on a member, as its controller would.
func reportAs(member *harness.Server, obj *unstructured.Unstructured, status map[string]any) {
	GinkgoHelper()
	harness.EditStatus(member, obj, func(latest *unstructured.Unstructured) { latest.Object["status"] = status })
}

// awaitServed returns once the scheduler knows that the members serve an object's kind.
func awaitServed(obj *unstructured.Unstructured, members ...*harness.Server) {
	GinkgoHelper()
	for _, member := range members {
		Eventually(on(hub, clusterOf(member))).Should(HaveField("Status.APIEnablements", ContainElement(And(
			HaveField("GroupVersion", obj.GetAPIVersion()), HaveField("Resources", ContainElement(HaveField("Kind", obj.GetKind())))))))
	}
	awaitClustersSeen()
}

// createWidgets serves a CRD everywhere, then divides widgets of that kind evenly between two members.
func createWidgets(crd *apiextensionsv1.CustomResourceDefinition, widgets ...*unstructured.Unstructured) {
	GinkgoHelper()
	create(harness.PolicyFor(crd).Object(), harness.PolicyFor(widgets[0]).WholeKind().On(m1.Name, m2.Name).Divided().Object(), crd)
	awaitServed(widgets[0], m1, m2)
	for _, widget := range widgets {
		Eventually(func() error { return hub.Create(ctx, widget) }).Should(Succeed())
	}
}

func sizedWidget(name string, size int64) *unstructured.Unstructured {
	widget := ns.Widget(name)
	widget.Object["spec"] = map[string]any{"size": size}
	return widget
}

var _ = Describe("Interpreting kinds", func() {
	size := []string{"spec", "size"}

	It("divides a CRD by its scale subresource and merges its conditions, with no script", func() {
		crd, widget := ns.WidgetCRD(), sizedWidget("scaled", 6)
		Expect(yaml.Unmarshal([]byte(`{
      subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}},
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: null, properties: {
        spec: {type: object, properties: {size: {type: integer}}},
        status: {type: object, properties: {size: {type: integer}, conditions: {type: array, items: {
          type: object, required: [type, status, reason, message, lastTransitionTime], properties: {
            type: {type: string}, status: {type: string}, reason: {type: string, minLength: 1}, message: {type: string},
            lastTransitionTime: {type: string, format: date-time}, observedGeneration: {type: integer}}}}}}}}}}`),
			&crd.Spec.Versions[0])).To(Succeed())
		createWidgets(crd, widget)
		Eventually(customField(widget, size)).Should(Equal("3/3/-"))
		Expect(now(customField(widget, []string{"metadata", "generation"}))).To(Equal("1/1/-"), "no copy was ever whole")

		ready := func(member *harness.Server, count int64) {
			reportAs(member, widget, map[string]any{"size": count, "conditions": []any{map[string]any{
				"type": "Ready", "status": "True", "reason": "Fine", "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z",
				"observedGeneration": now(on(member, widget)).GetGeneration(),
			}}})
		}
		resource := crd.Name + "/" + widget.GetName()
		wait := []string{"wait", resource, here(), "--for=condition=Ready"}
		conditions := customField(widget, []string{"status", "conditions"}, hub)
		ready(m1, 3)
		Eventually(conditions).Should(ContainSubstring("Waiting for member2."))
		Eventually(bindingOf(widget)).Should(And(
			haveReport(m1, HaveField("Health", workv1alpha1.Healthy)), haveReport(m2, HaveField("Health", workv1alpha1.HealthUnknown))))
		ready(m2, 3)
		kubectl.Run(wait...)
		Expect(now(customField(widget, []string{"status", "size"}, hub))).To(Equal("6"))
		version := customField(widget, []string{"metadata", "resourceVersion"}, hub)
		Consistently(version).Should(Equal(now(version)))

		By("not being ready at a new size until the members are")
		kubectl.Run("scale", resource, here(), "--replicas=8")
		kubectl.Fail(append(wait, "--timeout=0")...)
		Eventually(customField(widget, size)).Should(Equal("4/4/-"))
		Eventually(conditions).Should(ContainSubstring("Waiting for member1, member2."))
		ready(m1, 4)
		ready(m2, 4)
		kubectl.Run(wait...)
	})

	It("leaves what a script returns unchanged, and holds only the objects that it fails on", func() {
		good, bad := sizedWidget("good", 4), sizedWidget("bad", 4)
		odd := map[string]any{"items": []any{}, "opts": map[string]any{}, "a.b:c": int64(1<<53 + 1)}
		good.Object["odd"] = odd
		customization := customizationOf(good, luaScripts{
			ReplicaResource: luaScript("function GetReplicas(obj)\n while obj.spec.size == 2 do end\n return obj.spec.size end"),
			ReplicaRevision: luaScript(`function ReviseReplica(obj, replicas) obj.spec.size = replicas return obj end`),
			Retention:       luaScript(`function Retain(desired) return desired end`),
		})
		create(customization)
		createWidgets(ns.WidgetCRD(), good, bad)
		Eventually(customField(bad, size)).Should(Equal("2/2/-"))

		resize := func(widget *unstructured.Unstructured, count int64) {
			edit(hub, widget, func(w *unstructured.Unstructured) { w.Object["spec"] = map[string]any{"size": count} })
		}
		resize(bad, 2)
		resize(good, 6)
		Eventually(customField(good, size)).Should(Equal("3/3/-"))
		Expect(now(on(m1, good)).Object).To(HaveKeyWithValue("odd", odd))
		Eventually(bindingOf(bad)).Should(beHeldFor("customization " + customization.Name + ": GetReplicas: line 2: the script ran for more than 1s"))
		Expect(now(customField(bad, size))).To(Equal("2/2/-"))

		By("holding the shares when the scripts are deleted")
		remove(customization)
		Eventually(bindingOf(good)).Should(beHeldFor("can no longer count them"))
		Consistently(customField(good, size)).Should(Equal("3/3/-"))
	})

	It("reads the copies of a built-in kind again whenever its scripts change", func() {
		web := ns.Deployment("web", 2)
		propagate(harness.PolicyFor(web).On(m1.Name))
		Eventually(bindingOf(web)).Should(haveReport(m1, HaveField("Health", workv1alpha1.Healthy)))
		customization := customizationOf(web, luaScripts{HealthInterpretation: luaScript(`function InterpretHealth() return false end`)})
		create(customization)
		Eventually(bindingOf(web)).Should(haveReport(m1, HaveField("Health", workv1alpha1.Unhealthy)))
		rewrite := func(scripts luaScripts) {
			edit(hub, customization, func(c *configv1alpha1.ResourceInterpreterCustomization) { c.Spec.Customizations = scripts })
		}
		rewrite(luaScripts{StatusReflection: luaScript(`function ReflectStatus() error("no status today") end`)})
		Eventually(bindingOf(web)).Should(And(beFullyApplied(), haveReport(m1, HaveField("AppliedMessage", ContainSubstring("ReflectStatus: line 1: no status today")))))
		rewrite(luaScripts{Retention: luaScript(`function Retain() error("nothing kept") end`)})
		Eventually(bindingOf(web)).Should(haveReport(m1, HaveField("Applied", false), HaveField("AppliedMessage", ContainSubstring("nothing kept"))))

		rewrite(luaScripts{Retention: luaScript(`function Retain(d, o) d.spec.replicas = o.spec.replicas return d end`)})
		Eventually(bindingOf(web)).Should(beFullyApplied())
		edit(m1, web, func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(5)) })
		setImage(web, "nginx:next")
		Eventually(images(web, m1)).Should(Equal("nginx:next"))
		Expect(now(replicas(web, m1))).To(Equal("5"))
		remove(customization)
		Eventually(replicas(web, m1)).Should(Equal("2"))
	})

	It("runs the example, and rewrites none of it after a crash", func() {
		file := harness.Example("custom-kinds/worker-pool.yaml")
		DeferCleanup(func() { kubectl.Run("delete", "--filename", file, here(), "--ignore-not-found") })
		pool := ns.Widget("render")
		pool.SetAPIVersion("example.com/v1")
		pool.SetKind("WorkerPool")
		// The pool comes last. Its replicas would all stay on the member that is first to serve its kind.
		text := string(now(func() ([]byte, error) { return os.ReadFile(file) }))
		kubectl.Reading(text[:strings.LastIndex(text, "\n---\n")]).Run("apply", "--filename=-", here())
		awaitServed(pool, m1, m2)
		Eventually(func() harness.Result { return kubectl.Try("apply", "--filename", file, here()) }).Should(HaveField("Code", 0))
		Eventually(customField(pool, []string{"spec", "workers"})).Should(Equal("3/3/-"))
		edit(m2, pool, func(p *unstructured.Unstructured) { p.Object["spec"].(map[string]any)["paused"] = true })
		reportAs(m1, pool, map[string]any{"running": int64(3)})
		reportAs(m2, pool, map[string]any{"running": int64(1)})
		running := customField(pool, []string{"status", "running"}, hub)
		Eventually(running).Should(Equal("4"))
		Eventually(bindingOf(pool)).Should(And(
			haveReport(m1, HaveField("Health", workv1alpha1.Healthy)), haveReport(m2, HaveField("Health", workv1alpha1.Unhealthy))))

		versions := customField(pool, []string{"metadata", "resourceVersion"}, hub, m1, m2)
		before := now(versions)
		sandbox.CrashHub(ctx)
		Eventually(worksOf(pool)).Should(And(HaveLen(2), HaveEach(HaveField("Status.ManifestStatuses", HaveLen(1)))))
		Consistently(versions).Should(Equal(before))
		reportAs(m2, pool, map[string]any{"running": int64(3)})
		Eventually(running).Should(Equal("6"))
	})

	It("rejects scripts that cannot run, and a second one for the same operation", func() {
		rejection := func(scripts luaScripts) error { return hub.Create(ctx, customizationOf(ns.Widget(""), scripts)) }
		Expect(rejection(luaScripts{Retention: luaScript("function Retain()\nreturn ) end")})).
			To(MatchError(ContainSubstring("spec.customizations.retention.luaScript: Invalid value: line 2: syntax error")))
		Expect(rejection(luaScripts{Retention: luaScript("function Keep() end")})).
			To(MatchError(ContainSubstring("does not define the global function Retain")))

		dependencies := luaScripts{DependencyInterpretation: luaScript("function GetDependencies() end")}
		health := luaScripts{HealthInterpretation: luaScript("function InterpretHealth() return true end")}
		first := customizationOf(ns.Widget(""), health)
		create(first, customizationOf(ns.Widget(""), dependencies), customizationOf(ns.Widget(""), dependencies))
		Expect(rejection(health)).To(MatchError(ContainSubstring("spec.customizations.healthInterpretation: Forbidden: the customization " + first.Name)))
	})
})
