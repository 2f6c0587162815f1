package provisioning

import (
	"slices"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
)

// The kinds of a request. The hub serves both.
var (
	RequestV1beta1 = autoscaling.GroupVersion.WithKind("ProvisioningRequest")
	RequestV1      = RequestV1beta1.GroupKind().WithVersion("v1")
)

// VersionOn returns the API version in which a member gets requests, or "" if it serves none or is nil.
func VersionOn(member *clusterv1alpha1.Cluster) string {
	if member == nil {
		return ""
	}
	for _, version := range []string{RequestV1.GroupVersion().String(), RequestV1beta1.GroupVersion().String()} {
		if slices.ContainsFunc(member.Status.APIEnablements, func(api clusterv1alpha1.APIEnablement) bool {
			return api.GroupVersion == version &&
				slices.ContainsFunc(api.Resources, func(r clusterv1alpha1.APIResource) bool { return r.Kind == RequestV1.Kind })
		}) {
			return version
		}
	}
	return ""
}

// consumerAnnotations tie a pod to its request, in the keys that an autoscaler of that API version reads.
func consumerAnnotations(request *autoscaling.ProvisioningRequest, version string) map[string]string {
	if version != RequestV1.GroupVersion().String() {
		return map[string]string{"cluster-autoscaler.kubernetes.io/consume-provisioning-request": request.Name}
	}
	return map[string]string{
		"autoscaling.x-k8s.io/consume-provisioning-request": request.Name,
		"autoscaling.x-k8s.io/provisioning-class-name":      request.Spec.ProvisioningClassName,
	}
}
