package operations

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/test/harness"
)

// localPod is a pod's container as a process: its image's program, with the pod's arguments, environment and files.
// Only the mount paths, the addresses and the port differ, and a kubeconfig stands in for the mounted token.
type localPod struct {
	*harness.Process
	container     corev1.Container
	root, address string
}

// admittedPods waits until a namespace has that many pods, which have then passed admission.
func admittedPods(cluster *harness.Server, namespace string, count int) []corev1.Pod {
	GinkgoHelper()
	var pods corev1.PodList
	Eventually(func() ([]corev1.Pod, error) {
		err := cluster.List(ctx, &pods, client.InNamespace(namespace))
		return pods.Items, err
	}).Should(HaveLen(count))
	return pods.Items
}

func runLocally(cluster *harness.Server, pod corev1.Pod) *localPod {
	GinkgoHelper()
	Expect(pod.Spec.Containers).To(HaveExactElements(And(HaveField("Command", BeEmpty()), HaveField("Ports", HaveLen(1)), HaveField("EnvFrom", BeEmpty()))))
	port := harness.FreePort()
	p := &localPod{container: pod.Spec.Containers[0], root: harness.TempDir(), address: "127.0.0.1:" + port}
	name, _, _ := strings.Cut(p.container.Image, ":")
	program := programs.Program(name)

	declared := fmt.Sprint(p.container.Ports[0].ContainerPort)
	mapping := []string{"=0.0.0.0", "=127.0.0.1", "=:" + declared, "=" + p.address, "=" + declared, "=" + port}
	for _, mount := range p.container.VolumeMounts {
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if volume.Projected != nil {
			program = program.Using(accountKubeconfig(cluster, pod))
			continue
		}
		fillVolume(cluster, pod.Namespace, volume, p.path(mount.MountPath))
		mapping = append(mapping, "="+mount.MountPath, "="+p.path(mount.MountPath))
	}
	var env []string
	for _, variable := range p.container.Env {
		if variable.ValueFrom != nil {
			Expect(variable.ValueFrom).To(HaveField("FieldRef.FieldPath", "status.podIP"))
			variable.Value = "127.0.0.1"
		}
		env, mapping = append(env, variable.Name+"="+variable.Value), append(mapping, "$("+variable.Name+")", variable.Value)
	}
	var args []string
	for _, arg := range p.container.Args {
		mapped := strings.NewReplacer(mapping...).Replace(arg)
		if strings.Contains(arg, "=/") {
			Expect(mapped).To(ContainSubstring("="+p.root), "a path that is on no volume")
		}
		args = append(args, mapped)
	}
	p.Process = program.WithEnv(env...).Process(args...)
	return p
}

// path is where the container's path is on this machine.
func (p *localPod) path(inside string) string { return filepath.Join(p.root, inside) }

// awaitProbes waits until every probe succeeds. Like the kubelet, it has no credentials and verifies no certificate.
func (p *localPod) awaitProbes() {
	GinkgoHelper()
	probes := []*corev1.Probe{p.container.LivenessProbe, p.container.ReadinessProbe}
	if p.container.StartupProbe != nil {
		probes = append(probes, p.container.StartupProbe)
	}
	for _, probe := range probes {
		Expect(probe.HTTPGet.Port.String()).To(Equal(p.container.Ports[0].Name))
		config := &rest.Config{Host: strings.ToLower(string(probe.HTTPGet.Scheme)) + "://" + p.address, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
		Eventually(harness.Fetch, harness.Patience).WithArguments(ctx, config, probe.HTTPGet.Path).Should(HaveField("Code", http.StatusOK), p.Log)
	}
}

func fillVolume(cluster *harness.Server, namespace string, volume corev1.Volume, dir string) {
	GinkgoHelper()
	Expect(os.MkdirAll(dir, 0o770)).To(Succeed())
	get := func(name string, obj client.Object) {
		GinkgoHelper()
		Expect(cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)).To(Succeed())
	}
	switch {
	case volume.Secret != nil:
		var secret corev1.Secret
		get(volume.Secret.SecretName, &secret)
		for name, content := range secret.Data {
			Expect(os.WriteFile(filepath.Join(dir, name), content, fs.FileMode(*volume.Secret.DefaultMode))).To(Succeed())
		}
	case volume.ConfigMap != nil:
		var config corev1.ConfigMap
		get(volume.ConfigMap.Name, &config)
		for name, content := range config.Data {
			Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), fs.FileMode(*volume.ConfigMap.DefaultMode))).To(Succeed())
		}
	case volume.PersistentVolumeClaim != nil:
		get(volume.PersistentVolumeClaim.ClaimName, &corev1.PersistentVolumeClaim{})
		Expect(os.Mkdir(filepath.Join(dir, "lost+found"), 0o700)).To(Succeed())
	default:
		Expect(volume.EmptyDir).NotTo(BeNil(), "the kind of volume %s", volume.Name)
	}
}

func accountKubeconfig(cluster *harness.Server, pod corev1.Pod) string {
	GinkgoHelper()
	account := &corev1.ServiceAccount{ObjectMeta: harness.Namespace(pod.Namespace).Meta(pod.Spec.ServiceAccountName)}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(3600))}}
	Expect(cluster.SubResource("token").Create(ctx, account, request)).To(Succeed())
	return harness.WriteKubeconfig("pod",
		clientcmdapi.Cluster{Server: cluster.Config.Host, CertificateAuthorityData: cluster.Config.CAData}, clientcmdapi.AuthInfo{Token: request.Status.Token})
}
