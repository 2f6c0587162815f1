package e2e

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/server/roles"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// fromYAML returns an object in whose text NS stands for the spec's namespace.
func fromYAML(text string, args ...any) *unstructured.Unstructured {
	GinkgoHelper()
	obj := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte(strings.ReplaceAll(fmt.Sprintf(text, args...), "NS", string(ns))), obj)).To(Succeed())
	return obj
}

// rejectingWebhook starts a webhook that rejects every request, until the spec ends.
func rejectingWebhook() registrationv1.WebhookClientConfig {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		review := admissionv1.AdmissionReview{Request: &admissionv1.AdmissionRequest{}}
		_ = json.NewDecoder(r.Body).Decode(&review)
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "by the webhook"}}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	}))
	DeferCleanup(server.Close)
	return registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
}

// webhookFor returns a configuration that sees every request in the spec's namespace.
func webhookFor(config registrationv1.WebhookClientConfig) *registrationv1.ValidatingWebhookConfiguration {
	all := []string{"*"}
	return &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: string(ns)}, Webhooks: []registrationv1.ValidatingWebhook{{
		Name: "all.example.com", ClientConfig: config, AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: string(ns)}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.OperationAll},
			Rule:       registrationv1.Rule{APIGroups: all, APIVersions: all, Resources: []string{"*/*"}, Scope: new(registrationv1.NamespacedScope)},
		}},
	}}}
}

// admits observes whether a server would take a ConfigMap in the spec's namespace.
func admits(server *harness.Server) func() error {
	return func() error { return server.Create(ctx, ns.ConfigMap("trial", ""), client.DryRunAll) }
}

func setOnHub(obj client.Object, value string) {
	GinkgoHelper()
	edit(hub, obj, func(o client.Object) {
		o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{flotillav1alpha1.OnHubAnnotation: value}))
	})
}

// dropPolicy deletes a policy, and waits until a template has lost its claim.
func dropPolicy(policy *harness.Policy, template client.Object) {
	GinkgoHelper()
	remove(policy.Object())
	Eventually(on(hub, template)).Should(HaveField("GetLabels()", Not(HaveKey(policyv1alpha1.ClusterIDLabel))))
}

var _ = Describe("A template of a kind that could act on the hub", func() {
	It("is a webhook for the hub until a policy claims it, and never sees the hub's own writes", func() {
		byWebhook, settings := MatchError(ContainSubstring("by the webhook")), ns.ConfigMap("settings", "1")
		create(settings)
		hook := webhookFor(rejectingWebhook())
		create(hook)
		Eventually(admits(hub)).Should(byWebhook)

		create(harness.PolicyFor(settings).ClusterWide().Object())
		Eventually(values(settings)).Should(Equal("1/1/1"))
		Eventually(bindingOf(settings)).Should(beFullyApplied())

		By("a claim")
		policy := harness.PolicyFor(hook).On(m1.Name)
		create(policy.Object())
		Eventually(admits(hub)).Should(Succeed())
		Eventually(admits(m1)).Should(byWebhook)
		Expect(now(on(m1, hook)).Labels).NotTo(HaveKey(flotillav1alpha1.InertLabel))

		By("the annotation")
		setOnHub(hook, "true")
		Eventually(admits(hub)).Should(byWebhook)

		By("the loss of the policy, the annotation and every mark")
		dropPolicy(policy, hook)
		edit(hub, hook, func(h *registrationv1.ValidatingWebhookConfiguration) { h.Labels, h.Annotations = nil, nil })
		Eventually(admits(hub)).Should(Succeed())
		Expect(now(on(hub, hook)).Labels).To(HaveKeyWithValue(flotillav1alpha1.InertLabel, flotillav1alpha1.InertClaimed))
	})

	It("calls a Service only while it is an ExternalName", func() {
		service := ns.Service("hook")
		create(service)
		// Its certificate is not for the Service's name, so a call shows as a failure.
		port := netip.MustParseAddrPort(strings.TrimPrefix(*rejectingWebhook().URL, "https://")).Port()
		hook := webhookFor(registrationv1.WebhookClientConfig{Service: &registrationv1.ServiceReference{Namespace: string(ns), Name: service.Name, Port: new(int32(port))}})
		Expect(kubectl.Reading(harness.YAML(hook)).Try("create", "-f", "-").Stderr).To(ContainSubstring("acts only on members"))
		DeferCleanup(remove, hook)
		Consistently(admits(hub)).Should(Succeed())

		edit(hub, service, func(s *corev1.Service) {
			s.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1"}
		})
		Eventually(admits(hub)).Should(MatchError(ContainSubstring("x509")))
	})

	It("is an admission policy for members if it or its binding is claimed", func() {
		rule, enforcement := rejectConfigMaps("by the policy")
		byPolicy := MatchError(ContainSubstring("by the policy"))
		create(rule, enforcement)
		Eventually(admits(hub)).Should(byPolicy)

		create(harness.PolicyFor(rule).On(m1.Name).Object())
		Eventually(admits(hub)).Should(Succeed())
		setOnHub(rule, "true")
		Eventually(admits(hub)).Should(byPolicy)

		create(harness.PolicyFor(enforcement).On(m1.Name).Object())
		Eventually(admits(hub)).Should(Succeed())
		Eventually(admits(m1)).Should(byPolicy)
	})

	It("is a mutating policy for members if it is claimed", func() {
		rule := fromYAML(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy, metadata: {name: NS}, spec: {reinvocationPolicy: Never,
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps], resourceNames: [NS]}]},
  mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: 'Object{data: {"value": "changed"}}'}}]}}`)
		create(rule, fromYAML(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, metadata: {name: NS}, spec: {policyName: NS}}`))
		admitted := func() (string, error) {
			settings := ns.ConfigMap(string(ns), "written")
			err := hub.Create(ctx, settings, client.DryRunAll)
			return settings.Data["value"], err
		}
		Eventually(admitted).Should(Equal("changed"))
		create(harness.PolicyFor(rule).On(m1.Name).Object())
		Eventually(admitted).Should(Equal("written"))
	})

	It("is an APIService that leaves the hub's discovery and namespaces alone", func() {
		api := fromYAML(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.NS.example.com}, spec: {
  group: NS.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: NS, name: api}}}`)
		create(api)
		other := (ns + "-other").Object()
		create(other)
		remove(other)
		Eventually(copies(other, hub)).Should(Equal("-"))
		Expect(kubectl.Run("api-versions")).NotTo(ContainSubstring(string(ns)))

		create(harness.PolicyFor(api).On(m1.Name).Object())
		Eventually(func() string { return kubectl.Run("get", "apiservice", api.GetName()) }).Should(ContainSubstring("False (ServiceNotFound)"))
		Expect(kubectl.Run("get", "apiservice", api.GetName(), "-o=jsonpath={.status.conditions[0].message}")).To(HavePrefix("member1: "))
		remove(api)
		Eventually(copies(api, m1)).Should(Equal("-"))
	})

	It("grants nothing on the hub if it is a claimed binding, cluster-wide or in kube-system", func() {
		user := string(ns)
		may := func(server *harness.Server, question ...string) func() string {
			return func() string {
				return kubectl.Using(server.Kubeconfig).Try(append([]string{"auth", "can-i", "--as=" + user}, question...)...).Stdout
			}
		}
		subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}}
		role := harness.ClusterRole(user, harness.Allow("", "secrets", "get"))
		ref := rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}
		// Charts copy this label from Kubernetes' own roles.
		wide := &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: user, Labels: map[string]string{"kubernetes.io/bootstrapping": "rbac-defaults"}}, Subjects: subjects, RoleRef: ref}
		system := &rbacv1.RoleBinding{ObjectMeta: harness.Namespace(metav1.NamespaceSystem).Meta(user), Subjects: subjects, RoleRef: ref}
		policy := harness.PolicyFor(role, wide, system)
		propagate(policy)
		Eventually(copies(system)).Should(Equal("x/x/x"))
		Eventually(may(m1, "get", "secrets", "--all-namespaces")).Should(HavePrefix("yes"))
		Eventually(may(hub, "get", "secrets", "--namespace=kube-system")).Should(HavePrefix("no"))
		Expect(may(hub, "get", "secrets", "--namespace=karmada-cluster")()).To(HavePrefix("no"))

		By("a RoleBinding elsewhere, which acts on both, and lets its holder pass on only what it grants")
		binder := harness.ClusterRole(user+"-binder", harness.Allow(rbacv1.GroupName, "rolebindings", "create"))
		create(binder)
		propagate(harness.PolicyFor(&rbacv1.RoleBinding{ObjectMeta: ns.Meta("binder"), Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: binder.Name}}))
		Eventually(may(hub, "create", "rolebindings", here())).Should(HavePrefix("yes"))
		Expect(kubectl.Fail("create", "rolebinding", "more", "--clusterrole", role.Name, "--user", user, "--as", user, here())).To(ContainSubstring("not currently held"))

		By("losing the policy")
		dropPolicy(policy, wide)
		Consistently(may(hub, "get", "secrets", here())).Should(HavePrefix("no"))
		setOnHub(wide, "true")
		Eventually(may(hub, "get", "secrets", here())).Should(HavePrefix("yes"))
	})

	It("grants nothing on the hub while its policy waits for an override", func() {
		user := grant("", harness.Allow("", "secrets", "get"))
		create(harness.PolicyFor(&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: user}}).
			With(func(spec *policyv1alpha1.PropagationSpec) { spec.DependentOverrides = []string{"late"} }).Object())
		Eventually(func() string { return kubectl.Try("auth", "can-i", "get", "secrets", "--as="+user).Stdout }).Should(HavePrefix("no"))
	})

	It("adds to view on members only if it is a claimed ClusterRole", func() {
		group := string(ns) + ".example.com"
		part := harness.ClusterRole(string(ns), harness.Allow(group, "things", "get"))
		part.Labels = map[string]string{"rbac.authorization.k8s.io/aggregate-to-view": "true", roles.NamespaceOwnerLabel: "true"}
		added := HaveField("Rules", ContainElement(HaveField("APIGroups", ConsistOf(group))))
		create(part)
		Eventually(on(hub, harness.ClusterRole("view"))).Should(added)

		create(harness.PolicyFor(part).Object())
		Eventually(on(m1, harness.ClusterRole("view"))).Should(added)
		Eventually(on(hub, harness.ClusterRole("view"))).ShouldNot(added)
		Consistently(on(hub, harness.ClusterRole(roles.NamespaceOwner))).Should(added)
	})

	It("is a class by which the hub neither defaults nor rejects", func() {
		create(
			fromYAML(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/disk,
  metadata: {name: NS, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`),
			fromYAML(`{apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/ingress},
  metadata: {name: NS, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}}`),
			fromYAML(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: NS-east}, value: 1, globalDefault: true}`),
			fromYAML(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: NS-west}, value: 2, globalDefault: true}`),
		)
		createOn(m1,
			fromYAML(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: NS-local}, provisioner: example.com/disk, allowVolumeExpansion: true}`),
			fromYAML(`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: NS}, handler: runsc}`),
			fromYAML(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: NS},
  spec: {storageClassName: NS-local, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /simulated}}}`),
		)
		const claim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: NS, name: %s}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, %s}}`
		data, pod := fromYAML(claim, "data", "storageClassName: NS-local"), ns.Pod("sandboxed")
		pod.Spec.RuntimeClassName = new(string(ns))
		propagate(harness.PolicyFor(data, pod).On(m1.Name))
		Eventually(copies(pod)).Should(Equal("x/-/-"))
		Expect(pod.Spec).To(And(HaveField("PriorityClassName", ""), HaveField("Priority", BeNil()), HaveField("Tolerations", BeEmpty())))

		plain := fromYAML(claim, "plain", "")
		ingress := fromYAML(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {namespace: NS, name: web}, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}`)
		create(plain, ingress)
		Expect(plain.Object["spec"]).NotTo(HaveKey("storageClassName"))
		Expect(ingress.Object["spec"]).NotTo(HaveKey("ingressClassName"))

		By("enlarging a claim whose class only the member has")
		typed := &corev1.PersistentVolumeClaim{ObjectMeta: ns.Meta("data")}
		Eventually(on(hub, typed)).Should(And(HaveField("Status.Phase", corev1.ClaimBound), HaveField("Status.Capacity", HaveKey(corev1.ResourceStorage))))
		kubectl.Run("patch", "pvc", "data", here(), "--patch", `{"spec": {"resources": {"requests": {"storage": "2Gi"}}}}`)
		Eventually(across(typed, func(c *corev1.PersistentVolumeClaim) any { return c.Spec.Resources.Requests.Storage() }, m1)).Should(Equal("2Gi"))
	})
})
