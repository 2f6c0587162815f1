package object

import "testing"

func TestReservedTellsTheHubsObjectsFromUsers(t *testing.T) {
	const crds = "apiextensions.k8s.io"
	for _, test := range []struct {
		key    Key
		labels map[string]string
		want   bool
	}{
		{Key{crds, "CustomResourceDefinition", "", "clusters.cluster.karmada.io"}, nil, true},
		{Key{crds, "CustomResourceDefinition", "", "tfjobs.kubeflow.org"}, map[string]string{"app.kubernetes.io/managed-by": "flotilla"}, true},
		{Key{crds, "CustomResourceDefinition", "", "tfjobs.kubeflow.org"}, nil, false},
		{Key{rbacGroup, "ClusterRole", "", "system:controller:job-controller"}, nil, true},
		{Key{rbacGroup, "ClusterRole", "", "system:coredns"}, map[string]string{"kubernetes.io/bootstrapping": "rbac-defaults"}, false},
		{Key{rbacGroup, "ClusterRoleBinding", "", "view"}, nil, false},
		{Key{"", "Secret", "kube-system", "bootstrap-token-abcdef"}, nil, true},
		{Key{"", "Secret", "kube-system", "registry"}, nil, false},
		{Key{"", "Service", "default", "kubernetes"}, nil, true},
		{Key{"", "Service", "shop", "kubernetes"}, nil, false},
		{Key{"", "Namespace", "", "kube-system"}, nil, true},
		{Key{"", "Namespace", "", "kube-flannel"}, nil, false},
		{Key{"kueue.x-k8s.io", "Workload", "shop", "job-a"}, map[string]string{"kueue.x-k8s.io/job-uid": "1"}, true},
	} {
		if got := Reserved(test.key, test.labels); got != test.want {
			t.Errorf("%s with %v: got %t", test.key, test.labels, got)
		}
	}
}
