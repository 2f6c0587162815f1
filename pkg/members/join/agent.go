package join

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
)

const (
	agentName    = "karmada-agent"
	agentAccount = "karmada-agent-sa"
	// agentUser is "nonroot" in minimal images.
	agentUser = 65532
	agentPort = 8080
)

// agentNamespace is the namespace of an agent on its member. Agents of several hubs each have their own.
type agentNamespace string

func (h agentNamespace) validate() error {
	if problems := validation.IsDNS1123Label(string(h)); len(problems) > 0 {
		return fmt.Errorf("invalid namespace %q: %s", string(h), strings.Join(problems, "; "))
	}
	return nil
}

func (h agentNamespace) account() *corev1.ServiceAccount { return newAccount(string(h), agentAccount) }

func (h agentNamespace) secret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: systemMeta(string(h), bootstrap.SecretName)}
}

func (h agentNamespace) secretKey() types.NamespacedName {
	return client.ObjectKeyFromObject(h.secret())
}

func (h agentNamespace) role() *rbacv1.ClusterRole {
	return allowEverything(agentName + ":" + string(h))
}

func (h agentNamespace) roleBinding() *rbacv1.ClusterRoleBinding {
	return bind(h.role().Name, h.account())
}

func (h agentNamespace) emptyDeployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: systemMeta(string(h), agentName)}
}

// AgentArgs returns the arguments that lead an agent to the credentials that Register stores in a namespace.
func AgentArgs(cluster, namespace string) []string {
	return []string{"--cluster-name=" + cluster, "--hub-secret=" + agentNamespace(namespace).secretKey().String()}
}

// deployment passes the "restricted" level of Pod Security.
func (h agentNamespace) deployment(opts RegisterOptions) *appsv1.Deployment {
	labels := map[string]string{"app": agentName}
	healthy := &corev1.Probe{TimeoutSeconds: 5, ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(agentPort)}}}
	deployment := h.emptyDeployment()
	deployment.Spec = appsv1.DeploymentSpec{
		Replicas: &opts.Replicas,
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec: corev1.PodSpec{
				ServiceAccountName: agentAccount,
				SecurityContext: &corev1.PodSecurityContext{
					RunAsNonRoot: new(true), RunAsUser: new(int64(agentUser)),
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
				Containers: []corev1.Container{{
					Name: agentName, Image: opts.Image,
					Args:          append(AgentArgs(opts.Name, string(h)), fmt.Sprintf("--health-address=:%d", agentPort)),
					Ports:         []corev1.ContainerPort{{Name: "health", ContainerPort: agentPort}},
					LivenessProbe: healthy, ReadinessProbe: healthy.DeepCopy(),
					Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
						corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi"),
					}},
					SecurityContext: &corev1.SecurityContext{
						AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
						Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					},
				}},
			},
		},
	}
	return deployment
}

// remove deletes what Register made in the namespace, and returns what stays.
func (h agentNamespace) remove(ctx context.Context, member server) (left []string, _ error) {
	inOrder := []client.Object{h.emptyDeployment(), h.roleBinding(), h.role(), h.account(), h.secret()}
	for i, obj := range inOrder {
		err := member.Get(ctx, client.ObjectKeyFromObject(obj), obj)
		if err == nil && madeByJoin(obj) {
			err = member.Delete(ctx, obj)
		}
		if client.IgnoreNotFound(err) != nil {
			for _, obj := range inOrder[i:] {
				left = append(left, member.describe(obj))
			}
			return left, err
		}
	}
	return nil, nil
}
