package interpreter

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

var serviceKind = Kind{
	GroupKind: schema.GroupKind{Kind: "Service"},
	strip:     stripService,
	retain:    retainService,
	reflect: reflecting(func(item *serviceItem, observed Fields) bool {
		return !isLoadBalancer(observed) || slices.ContainsFunc(item.LoadBalancer.Ingress, func(e corev1.LoadBalancerIngress) bool {
			return e.IP != "" || e.Hostname != ""
		})
	}),
	aggregate: aggregating(aggregateService),
}

var ingressKind = Kind{
	GroupKind:    schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"},
	dependencies: ingressDependencies,
	reflect: reflecting(func(item *ingressItem, _ Fields) bool {
		return slices.ContainsFunc(item.LoadBalancer.Ingress, func(e networkingv1.IngressLoadBalancerIngress) bool {
			return e.IP != "" || e.Hostname != ""
		})
	}),
	aggregate: aggregating(aggregateIngress),
}

var serviceImportKind = Kind{
	GroupKind: schema.GroupKind{Group: "multicluster.x-k8s.io", Kind: "ServiceImport"},
	dependencies: func(template Fields) ([]Dependency, error) {
		namespace, service := template.Text("metadata", "namespace"), "derived-"+template.Text("metadata", "name")
		return append(coreDependencies("Service", namespace, sets.New(service)), Dependency{
			APIVersion: discoveryv1.SchemeGroupVersion.String(), Kind: "EndpointSlice", Namespace: namespace,
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{discoveryv1.LabelServiceName: service}},
		}), nil
	},
}

type serviceItem struct {
	LoadBalancer corev1.LoadBalancerStatus `json:"loadBalancer,omitzero"`
}

type ingressItem struct {
	LoadBalancer networkingv1.IngressLoadBalancerStatus `json:"loadBalancer,omitzero"`
}

func isLoadBalancer(service Fields) bool {
	return service.Text("spec", "type") == string(corev1.ServiceTypeLoadBalancer)
}

func stripService(manifest Fields) Fields {
	// IPv4 alone is what the hub's own range gives every Service. It would shut out IPv6 and dual-stack members.
	if families := manifest.List("spec", "ipFamilies"); len(families) == 1 && families[0] == string(corev1.IPv4Protocol) {
		manifest = manifest.Without("spec", "ipFamilies")
	}
	if manifest.Text("spec", "clusterIP") == corev1.ClusterIPNone {
		return manifest
	}
	return manifest.Without("spec", "clusterIP").Without("spec", "clusterIPs")
}

// retainService keeps the member's allocations for as long as the type of Service has a use for them.
func retainService(desired, observed Fields) Fields {
	if !desired.Has("spec", "clusterIP") && desired.Text("spec", "type") != string(corev1.ServiceTypeExternalName) {
		desired = desired.WithFrom(observed, "spec", "clusterIP").WithFrom(observed, "spec", "clusterIPs")
	}
	if isLoadBalancer(desired) && desired.Text("spec", "externalTrafficPolicy") == string(corev1.ServiceExternalTrafficPolicyLocal) {
		desired = desired.WithFrom(observed, "spec", "healthCheckNodePort")
	}
	return desired
}

// aggregateService keeps an unreachable member's addresses: its load balancer does not depend on its API server.
func aggregateService(status *corev1.ServiceStatus, template Fields, reports []report[serviceItem], _ Fleet) {
	status.LoadBalancer.Ingress = nil
	if !isLoadBalancer(template) {
		return
	}
	var entries []corev1.LoadBalancerIngress
	for _, member := range reports {
		for _, e := range member.item.LoadBalancer.Ingress {
			// The hub would default what an older member leaves out, and the stored status would never look right.
			if e.IP != "" && e.IPMode == nil {
				e.IPMode = new(corev1.LoadBalancerIPModeVIP)
			}
			entries = append(entries, e)
		}
	}
	status.LoadBalancer.Ingress = sortedSet(entries, func(a, b corev1.LoadBalancerIngress) int {
		return cmp.Or(cmp.Compare(a.IP, b.IP), cmp.Compare(a.Hostname, b.Hostname))
	})
}

func aggregateIngress(status *networkingv1.IngressStatus, _ Fields, reports []report[ingressItem], _ Fleet) {
	var entries []networkingv1.IngressLoadBalancerIngress
	for _, member := range reports {
		entries = append(entries, member.item.LoadBalancer.Ingress...)
	}
	status.LoadBalancer.Ingress = sortedSet(entries, func(a, b networkingv1.IngressLoadBalancerIngress) int {
		return cmp.Or(cmp.Compare(a.IP, b.IP), cmp.Compare(a.Hostname, b.Hostname))
	})
}

// sortedSet sorts items in place, and keeps the first of those that compare equal.
func sortedSet[T any](items []T, compare func(a, b T) int) []T {
	slices.SortStableFunc(items, compare)
	return slices.CompactFunc(items, func(a, b T) bool { return compare(a, b) == 0 })
}

func ingressDependencies(template Fields) ([]Dependency, error) {
	var spec struct {
		TLS []networkingv1.IngressTLS `json:"tls"`
	}
	if err := template.Decode(&spec, "spec"); err != nil {
		return nil, err
	}
	secrets := sets.New[string]()
	for _, tls := range spec.TLS {
		secrets.Insert(tls.SecretName)
	}
	return coreDependencies("Secret", template.Text("metadata", "namespace"), secrets), nil
}
