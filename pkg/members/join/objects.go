package join

import (
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

const impersonatorAccount = "karmada-impersonator"

func accountName(cluster string) string { return "karmada-" + cluster }

func roleName(cluster string) string { return "karmada-controller-manager:" + accountName(cluster) }

func systemMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{clusterv1alpha1.SystemLabel: "true"}}
}

func madeByJoin(obj metav1.Object) bool {
	return obj.GetLabels()[clusterv1alpha1.SystemLabel] == "true"
}

func newNamespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: systemMeta("", name)}
}

func newAccount(namespace, name string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: systemMeta(namespace, name)}
}

func newTokenSecret(namespace, account string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: systemMeta(namespace, account), Type: corev1.SecretTypeServiceAccountToken}
	secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: account}
	return secret
}

func newRole(cluster string) *rbacv1.ClusterRole { return allowEverything(roleName(cluster)) }

func allowEverything(name string) *rbacv1.ClusterRole {
	all := []string{"*"}
	return &rbacv1.ClusterRole{
		ObjectMeta: systemMeta("", name),
		Rules: []rbacv1.PolicyRule{
			{Verbs: all, APIGroups: all, Resources: all},
			{Verbs: []string{"get"}, NonResourceURLs: all},
		},
	}
}

func newRoleBinding(namespace, cluster string) *rbacv1.ClusterRoleBinding {
	return bind(roleName(cluster), newAccount(namespace, accountName(cluster)))
}

func bind(role string, account *corev1.ServiceAccount) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: systemMeta("", role),
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
	}
}

func newHubSecret(ref *clusterv1alpha1.SecretReference, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: systemMeta(ref.Namespace, ref.Name), Data: data}
}

// newCluster describes the member that config reaches.
func newCluster(config *rest.Config, id string, opts Options) (*clusterv1alpha1.Cluster, error) {
	endpoint, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("reading the member's address: %w", err)
	}
	cluster := &clusterv1alpha1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Name: opts.Name},
		Spec: clusterv1alpha1.ClusterSpec{
			ID:                          id,
			SyncMode:                    clusterv1alpha1.Push,
			APIEndpoint:                 strings.TrimSuffix(endpoint.String(), "/"),
			SecretRef:                   &clusterv1alpha1.SecretReference{Namespace: opts.Namespace, Name: opts.Name},
			ImpersonatorSecretRef:       &clusterv1alpha1.SecretReference{Namespace: opts.Namespace, Name: opts.Name + "-impersonator"},
			InsecureSkipTLSVerification: config.Insecure,
			Provider:                    opts.Provider,
			Region:                      opts.Region,
			Zones:                       opts.Zones,
		},
	}
	if config.Proxy != nil {
		proxy, err := config.Proxy(&http.Request{URL: endpoint})
		if err != nil {
			return nil, fmt.Errorf("reading the member's proxy: %w", err)
		}
		if proxy != nil {
			cluster.Spec.ProxyURL = proxy.String()
		}
	}
	return cluster, nil
}
