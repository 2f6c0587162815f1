package main

import (
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

const groupLabel = "group"

func (s shape) group(i int) map[string]string {
	return map[string]string{groupLabel: strconv.Itoa(i % s.groups())}
}

func (s shape) cluster(i int) *clusterv1alpha1.Cluster {
	return &clusterv1alpha1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("member-%04d", i), Labels: s.group(i)},
		Spec:       clusterv1alpha1.ClusterSpec{SyncMode: clusterv1alpha1.Pull},
	}
}

// deployment has two replicas for each of its clusters.
func (s shape) deployment(i int) *appsv1.Deployment {
	name := fmt.Sprint("app-", i)
	app := map[string]string{"app": name}
	container := corev1.Container{
		Name: "web", Image: "example.com/web:1.0", Ports: []corev1.ContainerPort{{ContainerPort: 8080}},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi"),
		}},
		Env: []corev1.EnvVar{{Name: "NAME", Value: name}, {Name: "LOG_LEVEL", Value: "info"}},
	}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, Labels: s.group(i)},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(2 * s.spread)), Selector: &metav1.LabelSelector{MatchLabels: app},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: app}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}},
		},
	}
}

// policy divides evenly over a group of clusters. It is that of a workload or of a group, as the shape says.
func (s shape) policy(i int) *policyv1alpha1.PropagationPolicy {
	selector := policyv1alpha1.ResourceSelector{APIVersion: "apps/v1", Kind: "Deployment", LabelSelector: &metav1.LabelSelector{MatchLabels: s.group(i)}}
	if s.ownPolicies {
		selector.Name, selector.LabelSelector = fmt.Sprint("app-", i), nil
	}
	return &policyv1alpha1.PropagationPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: fmt.Sprint("policy-", i)},
		Spec: policyv1alpha1.PropagationSpec{
			ResourceSelectors: []policyv1alpha1.ResourceSelector{selector},
			Placement: policyv1alpha1.Placement{
				ClusterAffinity:   &policyv1alpha1.ClusterAffinity{LabelSelector: &metav1.LabelSelector{MatchLabels: s.group(i)}},
				ReplicaScheduling: &policyv1alpha1.ReplicaScheduling{ReplicaSchedulingType: policyv1alpha1.Divided, ReplicaDivisionPreference: policyv1alpha1.Weighted},
			},
		},
	}
}
