package gitops

import (
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/clusterreader"
	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/polling/engine"
	"github.com/fluxcd/cli-utils/pkg/object"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/test/harness"
)

// manifests are the objects of one Kustomization.
type manifests = []*unstructured.Unstructured

// engine is Flux's apply engine, called as its kustomize-controller calls it.
type engine struct {
	manager *ssa.ResourceManager
}

// serviceAccount makes credentials the way that docs/guides/gitops.md does.
func serviceAccount() *rest.Config {
	GinkgoHelper()
	const system = harness.Namespace("karmada-system")
	kubectl.Run("-n", string(system), "create", "serviceaccount", "gitops")
	kubectl.Run("create", "clusterrolebinding", "gitops", "--clusterrole", "cluster-admin", "--serviceaccount", string(system)+":gitops")
	secret := &corev1.Secret{ObjectMeta: system.Meta("gitops"), Type: corev1.SecretTypeServiceAccountToken}
	secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: "gitops"}
	Expect(hub.Create(ctx, secret)).To(Succeed())
	Eventually(func() (bool, error) {
		err := hub.Get(ctx, client.ObjectKeyFromObject(secret), secret)
		return len(secret.Data[corev1.ServiceAccountTokenKey]) > 0, err
	}).Should(BeTrue(), "the Secret gets a token")
	return &rest.Config{
		Host: hub.Config.Host, QPS: -1, WarningHandler: rest.NoWarnings{},
		BearerToken:     string(secret.Data[corev1.ServiceAccountTokenKey]),
		TLSClientConfig: rest.TLSClientConfig{CAData: secret.Data[corev1.ServiceAccountRootCAKey]},
	}
}

func newEngine(config *rest.Config) engine {
	GinkgoHelper()
	api, err := client.New(config, client.Options{})
	Expect(err).NotTo(HaveOccurred())
	reader := kstatus.ClusterReaderFactoryFunc(clusterreader.NewDirectClusterReader)
	poller := polling.NewStatusPoller(api, api.RESTMapper(), polling.Options{ClusterReaderFactory: reader})
	return engine{ssa.NewResourceManager(api, poller, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})}
}

// read prepares YAML for applying.
func (e engine) read(text string) manifests {
	GinkgoHelper()
	objs, err := utils.ReadObjects(strings.NewReader(text))
	Expect(err).NotTo(HaveOccurred())
	Expect(normalize.UnstructuredList(objs)).To(Succeed())
	e.manager.SetOwnerLabels(objs, "fleet", "flux-system")
	return objs
}

func (e engine) of(objs ...client.Object) manifests {
	GinkgoHelper()
	return e.read(harness.YAML(objs...))
}

// apply reconciles once, and returns what it had to change.
func (e engine) apply(objs manifests) []string {
	GinkgoHelper()
	changes, err := e.manager.ApplyAllStaged(ctx, objs, ssa.ApplyOptions{
		WaitInterval: patiently.Interval, WaitTimeout: patiently.Timeout,
		// Flux undoes what was done by hand.
		Cleanup: ssa.ApplyCleanupOptions{
			Annotations: []string{corev1.LastAppliedConfigAnnotation},
			FieldManagers: []ssa.FieldManager{
				{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
				{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
				{Name: "before-first-apply", OperationType: metav1.ManagedFieldsOperationUpdate},
			},
		},
	})
	Expect(err).NotTo(HaveOccurred())
	Expect(changes.Entries).To(HaveLen(len(objs)))
	var changed []string
	for _, entry := range changes.Entries {
		if entry.Action != ssa.UnchangedAction {
			changed = append(changed, entry.String())
		}
	}
	return changed
}

var (
	patiently = ssa.WaitOptions{Interval: 200 * time.Millisecond, Timeout: harness.Patience}
	// briefly is for objects in a state that lasts.
	briefly = ssa.WaitOptions{Interval: 200 * time.Millisecond, Timeout: time.Second}
)

// health waits until every object is healthy.
func (e engine) health(objs manifests, options ssa.WaitOptions) error {
	return e.manager.WaitForSet(object.UnstructuredSetToObjMetadataSet(objs), options)
}

// expectInProgress expects Flux to go on waiting for an object.
func (e engine) expectInProgress(obj client.Object) {
	GinkgoHelper()
	// A busy machine may not answer the first poll in time, which is another error.
	Eventually(func(g Gomega) {
		err := e.health(e.of(obj), briefly)
		if err == nil {
			StopTrying(obj.GetName() + " counts as healthy").Now()
		}
		g.Expect(err).To(MatchError(ContainSubstring(obj.GetName() + " status: 'InProgress'")))
	}).Should(Succeed())
}

// prune deletes objects, and waits until the hub has none of them.
func (e engine) prune(objs manifests) {
	GinkgoHelper()
	_, err := e.manager.DeleteAll(ctx, objs, ssa.DefaultDeleteOptions())
	Expect(err).NotTo(HaveOccurred())
	Expect(e.manager.WaitForTermination(objs, patiently)).To(Succeed())
}
