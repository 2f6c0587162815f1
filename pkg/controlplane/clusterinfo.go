package controlplane

import (
	"context"
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	rbacv1ac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
)

const (
	clusterInfoPath   = "/api/v1/namespaces/" + metav1.NamespacePublic + "/configmaps/" + bootstrapapi.ConfigMapClusterInfo
	clusterInfoReader = "flotilla:cluster-info-reader"
)

// applyOptions are for the objects that a control plane keeps in itself.
// Applying what is already there writes nothing.
var applyOptions = metav1.ApplyOptions{FieldManager: "flotilla-control-plane", Force: true}

// publishClusterInfo lets anyone read the server's address and certificate authority.
func publishClusterInfo(ctx context.Context, client kubernetes.Interface, server string, caPEM []byte) error {
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"": {Server: server, CertificateAuthorityData: caPEM}},
	})
	if err != nil {
		return err
	}
	const namespace = metav1.NamespacePublic
	info := corev1ac.ConfigMap(bootstrapapi.ConfigMapClusterInfo, namespace).
		WithData(map[string]string{bootstrapapi.KubeConfigKey: string(kubeconfig)})
	role := rbacv1ac.Role(clusterInfoReader, namespace).WithRules(rbacv1ac.PolicyRule().
		WithVerbs("get").WithAPIGroups("").WithResources("configmaps").WithResourceNames(bootstrapapi.ConfigMapClusterInfo))
	binding := rbacv1ac.RoleBinding(clusterInfoReader, namespace).
		WithRoleRef(rbacv1ac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("Role").WithName(clusterInfoReader))
	for _, group := range []string{user.AllUnauthenticated, user.AllAuthenticated} {
		binding.WithSubjects(rbacv1ac.Subject().WithAPIGroup(rbacv1.GroupName).WithKind(rbacv1.GroupKind).WithName(group))
	}

	_, infoErr := client.CoreV1().ConfigMaps(namespace).Apply(ctx, info, applyOptions)
	_, roleErr := client.RbacV1().Roles(namespace).Apply(ctx, role, applyOptions)
	_, bindingErr := client.RbacV1().RoleBindings(namespace).Apply(ctx, binding, applyOptions)
	return errors.Join(infoErr, roleErr, bindingErr)
}
