package interpreter

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var volumeKind = Kind{
	GroupKind: schema.GroupKind{Kind: "PersistentVolume"},
	// A claim has another UID on each member.
	strip: func(manifest Fields) Fields {
		return manifest.Without("spec", "claimRef", "uid").Without("spec", "claimRef", "resourceVersion")
	},
	retain:  func(desired, observed Fields) Fields { return desired.WithFrom(observed, "spec", "claimRef") },
	reflect: reflecting[volumeItem](nil),
	aggregate: aggregating(func(status *corev1.PersistentVolumeStatus, _ Fields, reports []report[volumeItem], fleet Fleet) {
		var phases []corev1.PersistentVolumePhase
		for _, member := range reports {
			phases = append(phases, member.item.Phase)
		}
		status.Phase = firstPhase(phases, fleet, corev1.VolumePending,
			corev1.VolumeFailed, corev1.VolumePending, corev1.VolumeAvailable, corev1.VolumeBound, corev1.VolumeReleased)
	}),
}

var claimKind = Kind{
	GroupKind: schema.GroupKind{Kind: "PersistentVolumeClaim"},
	strip: func(manifest Fields) Fields {
		return manifest.Without("metadata", "annotations", "volume.kubernetes.io/selected-node")
	},
	retain: func(desired, observed Fields) Fields {
		// The member's default class, once filled in, is immutable.
		if !desired.Has("spec", "storageClassName") {
			desired = desired.WithFrom(observed, "spec", "storageClassName")
		}
		return desired.WithFrom(observed, "spec", "volumeName")
	},
	reflect: reflecting(func(item *claimItem, _ Fields) bool { return item.Phase == corev1.ClaimBound }),
	aggregate: aggregating(func(status *corev1.PersistentVolumeClaimStatus, _ Fields, reports []report[claimItem], fleet Fleet) {
		var phases []corev1.PersistentVolumeClaimPhase
		status.Capacity, status.AccessModes = nil, nil
		for _, member := range reports {
			phases = append(phases, member.item.Phase)
			// The smallest volume is shown, so the claim looks enlarged only once it is enlarged everywhere.
			if size := member.item.Capacity; len(size) > 0 && (status.Capacity == nil || size.Storage().Cmp(*status.Capacity.Storage()) < 0) {
				status.Capacity, status.AccessModes = size, member.item.AccessModes
			}
		}
		status.Phase = firstPhase(phases, fleet, corev1.ClaimPending, corev1.ClaimLost, corev1.ClaimPending, corev1.ClaimBound)
	}),
}

type volumeItem struct {
	Phase corev1.PersistentVolumePhase `json:"phase,omitempty"`
}

type claimItem struct {
	Phase       corev1.PersistentVolumeClaimPhase   `json:"phase,omitempty"`
	AccessModes []corev1.PersistentVolumeAccessMode `json:"accessModes,omitempty"`
	Capacity    corev1.ResourceList                 `json:"capacity,omitempty"`
}
