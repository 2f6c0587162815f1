package main

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

func TestBooksNoticeExceededQuota(t *testing.T) {
	for name, finishing := range map[string]bool{"when none finishes": false, "not when each finishes": true} {
		t.Run(name, func(t *testing.T) {
			b := newBooks()
			var err error
			for _, w := range newWorkloads(300) {
				w.Status.Admission = &kueue.Admission{
					ClusterQueue:      w.Spec.QueueName,
					PodSetAssignments: []kueue.PodSetAssignment{{Flavors: map[corev1.ResourceName]string{corev1.ResourceCPU: flavors[0]}}},
				}
				if err = b.enter(w); err == nil && finishing {
					err = b.enter(next(w))
				}
				if err != nil {
					break
				}
			}
			if exceeded := err != nil && strings.Contains(err.Error(), "quota exceeded"); exceeded == finishing {
				t.Errorf("got the error %v", err)
			}
		})
	}
}
