package provisioning

import (
	"crypto/sha1"
	"encoding/hex"
	"strconv"
	"strings"

	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
)

// Annotations on the hub's requests.
const (
	// MemberAnnotation names the one member that a request is for. Its status is that member's answer.
	MemberAnnotation = "flotilla.dev/provisioning-member"
	// reservationAnnotation identifies the reservation that a request was made for.
	reservationAnnotation = "flotilla.dev/provisioning-reservation"
	// attemptAnnotation holds the attempt, which a name that was cut does not show.
	attemptAnnotation = "flotilla.dev/provisioning-attempt"
)

// RequestName returns the name of the request of one attempt.
func RequestName(workload, check string, attempt int) string {
	return truncateName(workload + "-" + check + "-" + strconv.Itoa(attempt))
}

// TemplateName returns the name of a request's PodTemplate for one pod set.
func TemplateName(request, podSet string) string {
	return truncateName("ppt-" + request + "-" + podSet)
}

func truncateName(name string) string {
	const longest = 247
	if len(name) <= longest {
		return name
	}
	sum := sha1.Sum([]byte(name))
	// No part of a name may start with a dash.
	return strings.TrimSuffix(name[:longest], ".") + "-" + hex.EncodeToString(sum[:])[:5]
}

// AttemptOf returns which attempt of a check a request is, or 0 if it is not that check's.
func AttemptOf(request *autoscaling.ProvisioningRequest, workload, check string) int {
	suffix := request.Name[strings.LastIndex(request.Name, "-")+1:]
	for _, text := range []string{suffix, request.Annotations[attemptAnnotation], "1"} {
		if attempt, err := strconv.Atoi(text); err == nil && attempt > 0 && RequestName(workload, check, attempt) == request.Name {
			return attempt
		}
	}
	return 0
}

// Current returns the request of a check's highest attempt and that attempt, or nil and 0.
func Current(requests []*autoscaling.ProvisioningRequest, workload, check string) (current *autoscaling.ProvisioningRequest, highest int) {
	for _, request := range requests {
		if attempt := AttemptOf(request, workload, check); attempt > highest {
			current, highest = request, attempt
		}
	}
	return current, highest
}
