package interpreter

import batchv1 "k8s.io/api/batch/v1"

var cronJobRule = rule{
	reflect: reflecting(func(item *batchv1.CronJobStatus, _ fields) bool {
		for i := range item.Active {
			item.Active[i].ResourceVersion = ""
		}
		return true
	}),
	aggregate: aggregating(func(status *batchv1.CronJobStatus, _ fields, reports []report[batchv1.CronJobStatus], _ Fleet) {
		status.Active = nil
		for _, member := range reports {
			status.Active = append(status.Active, member.item.Active...)
			status.LastScheduleTime = latest(status.LastScheduleTime, member.item.LastScheduleTime)
			status.LastSuccessfulTime = latest(status.LastSuccessfulTime, member.item.LastSuccessfulTime)
		}
	}),
}
