package interpreter

import (
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

var cronJobKind = Kind{
	GroupKind: CronJobKind,
	PodSets: func(cronJob Fields) []PodSet {
		count := jobParallelism(cronJob.Child("spec", "jobTemplate"))
		return []PodSet{{Name: kueue.DefaultPodSet, Template: []string{"spec", "jobTemplate", "spec", "template"}, Count: count}}
	},
	SkipContainerOverrides: true,
	unscheduledPods:        func(manifest Fields) (*Workload, error) { return jobWorkload(manifest.Child("spec", "jobTemplate")) },
	hasEarlierPods:         hasActiveJobs,
	replaced:               func(_ Fields, status *runtime.RawExtension) bool { return !hasActiveJobs(status) },
	reflect: reflecting(func(item *batchv1.CronJobStatus, _ Fields) bool {
		for i := range item.Active {
			item.Active[i].ResourceVersion = ""
		}
		return true
	}),
	aggregate: aggregating(func(status *batchv1.CronJobStatus, _ Fields, reports []report[batchv1.CronJobStatus], _ Fleet) {
		status.Active = nil
		for _, member := range reports {
			status.Active = append(status.Active, member.item.Active...)
			status.LastScheduleTime = latest(status.LastScheduleTime, member.item.LastScheduleTime)
			status.LastSuccessfulTime = latest(status.LastSuccessfulTime, member.item.LastSuccessfulTime)
		}
	}),
}

func hasActiveJobs(status *runtime.RawExtension) bool {
	item, err := Member{Status: status}.Item()
	return err != nil || len(item.List("active")) > 0
}
