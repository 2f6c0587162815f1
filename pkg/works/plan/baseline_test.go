package plan

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
)

func TestAPlanLeavesOutWhatHappensAnyway(t *testing.T) {
	const one, two, three = `{data: {k: one}}`, `{data: {k: two}}`, `{data: {k: three}}`
	preserved := map[string]Removal{"m": {Preserve: true}}
	for name, tc := range map[string]struct {
		with, without Outcome
		lost          []string
		want          reviewv1alpha1.PlanSummary
	}{
		"deleted anyway":           {},
		"updated anyway":           {with: Outcome{After: on(t, two)}, without: Outcome{After: on(t, two)}},
		"deleted only with it":     {without: Outcome{After: on(t, one)}, want: reviewv1alpha1.PlanSummary{Delete: 1}},
		"released without it":      {without: Outcome{Removals: preserved}, want: reviewv1alpha1.PlanSummary{Delete: 1}},
		"updated in another way":   {with: Outcome{After: on(t, three)}, without: Outcome{After: on(t, two)}, want: reviewv1alpha1.PlanSummary{Update: 1}},
		"lost before it can leave": {lost: []string{"m"}, want: reviewv1alpha1.PlanSummary{Lose: 1}},
		"a right guess at an override": {
			with: Outcome{After: on(t, one, overridden("closed"))}, without: Outcome{After: on(t, one)}, want: reviewv1alpha1.PlanSummary{Update: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tc.with.Before = on(t, one)
			tc.with.Discount(&tc.without, tc.lost)
			question := asked
			question.Lost = sets.New(tc.lost...)
			var got reviewv1alpha1.PlanSummary
			if finding := Describe(&tc.with, nil, question); finding != nil {
				got = finding.Summary
			}
			if got != tc.want {
				t.Errorf("got %+v, want %+v", got, tc.want)
			}
		})
	}
}
