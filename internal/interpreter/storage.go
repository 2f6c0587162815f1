package interpreter

import corev1 "k8s.io/api/core/v1"

var volumeRule = rule{
	// A claim has another UID on each member.
	strip: func(manifest fields) fields {
		return manifest.without("spec", "claimRef", "uid").without("spec", "claimRef", "resourceVersion")
	},
	retain:  func(desired, observed fields) fields { return desired.taking(observed, "spec", "claimRef") },
	reflect: reflecting[volumeItem](nil),
	aggregate: aggregating(func(status *corev1.PersistentVolumeStatus, _ fields, reports []report[volumeItem], fleet Fleet) {
		status.Phase = firstPhase(phasesOf(reports), fleet, corev1.VolumePending,
			corev1.VolumeFailed, corev1.VolumePending, corev1.VolumeAvailable, corev1.VolumeBound, corev1.VolumeReleased)
	}),
}

var claimRule = rule{
	strip: func(manifest fields) fields {
		return manifest.without("metadata", "annotations", "volume.kubernetes.io/selected-node")
	},
	retain: func(desired, observed fields) fields {
		// The member's default class, once filled in, is immutable.
		if !desired.has("spec", "storageClassName") {
			desired = desired.taking(observed, "spec", "storageClassName")
		}
		return desired.taking(observed, "spec", "volumeName")
	},
	reflect: reflecting(func(item *claimItem, _ fields) bool { return item.Phase == corev1.ClaimBound }),
	aggregate: aggregating(func(status *corev1.PersistentVolumeClaimStatus, _ fields, reports []report[claimItem], fleet Fleet) {
		status.Phase = firstPhase(phasesOf(reports), fleet, corev1.ClaimPending, corev1.ClaimLost, corev1.ClaimPending, corev1.ClaimBound)
	}),
}

type phaseItem[P ~string] struct {
	Phase P `json:"phase,omitempty"`
}

type (
	volumeItem = phaseItem[corev1.PersistentVolumePhase]
	claimItem  = phaseItem[corev1.PersistentVolumeClaimPhase]
)

func phasesOf[P ~string](reports []report[phaseItem[P]]) []P {
	phases := make([]P, len(reports))
	for i, member := range reports {
		phases[i] = member.item.Phase
	}
	return phases
}
