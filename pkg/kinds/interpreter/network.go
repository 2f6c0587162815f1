package interpreter

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

var serviceRule = rule{
	strip:  stripService,
	retain: retainService,
	reflect: reflecting(func(item *serviceItem, observed fields) bool {
		return !isLoadBalancer(observed) || slices.ContainsFunc(item.LoadBalancer.Ingress, func(e corev1.LoadBalancerIngress) bool {
			return e.IP != "" || e.Hostname != ""
		})
	}),
	aggregate: aggregating(aggregateService),
}

var ingressRule = rule{
	reflect: reflecting(func(item *ingressItem, _ fields) bool {
		return slices.ContainsFunc(item.LoadBalancer.Ingress, func(e networkingv1.IngressLoadBalancerIngress) bool {
			return e.IP != "" || e.Hostname != ""
		})
	}),
	aggregate: aggregating(aggregateIngress),
}

type serviceItem struct {
	LoadBalancer corev1.LoadBalancerStatus `json:"loadBalancer,omitzero"`
}

type ingressItem struct {
	LoadBalancer networkingv1.IngressLoadBalancerStatus `json:"loadBalancer,omitzero"`
}

func isLoadBalancer(service fields) bool {
	return service.text("spec", "type") == string(corev1.ServiceTypeLoadBalancer)
}

func stripService(manifest fields) fields {
	// IPv4 alone is what the hub's own range gives every Service. It would shut out IPv6 and dual-stack members.
	if families := manifest.list("spec", "ipFamilies"); len(families) == 1 && families[0] == string(corev1.IPv4Protocol) {
		manifest = manifest.without("spec", "ipFamilies")
	}
	if manifest.text("spec", "clusterIP") == corev1.ClusterIPNone {
		return manifest
	}
	return manifest.without("spec", "clusterIP").without("spec", "clusterIPs")
}

// retainService keeps the member's allocations for as long as the type of Service has a use for them.
func retainService(desired, observed fields) fields {
	if !desired.has("spec", "clusterIP") && desired.text("spec", "type") != string(corev1.ServiceTypeExternalName) {
		desired = desired.taking(observed, "spec", "clusterIP").taking(observed, "spec", "clusterIPs")
	}
	if isLoadBalancer(desired) && desired.text("spec", "externalTrafficPolicy") == string(corev1.ServiceExternalTrafficPolicyLocal) {
		desired = desired.taking(observed, "spec", "healthCheckNodePort")
	}
	return desired
}

// aggregateService keeps an unreachable member's addresses: its load balancer does not depend on its API server.
func aggregateService(status *corev1.ServiceStatus, template fields, reports []report[serviceItem], _ Fleet) {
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

func aggregateIngress(status *networkingv1.IngressStatus, _ fields, reports []report[ingressItem], _ Fleet) {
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
