package propagation

import (
	"context"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// reported takes an agent's report to the reconcilers that it matters to.
func (c *Controller) reported(key object.Key, before, after *workv1alpha1.Work) {
	c.store.Reported(key, before, after)
	// After a restart every copy is reported again, and nearly all as they were.
	if b := c.store.Bindings.Get(key); b == nil || len(before.Status.Conditions) > 0 || !aggregate.MatchesStatus(b, workstore.ClusterOf(after), after) {
		c.enqueueStatus(key)
	}
	c.announceReport(key, before, after)
	c.rememberWithdrawal(key, before, after)
}

// announceReport records the Events of a report.
func (c *Controller) announceReport(key object.Key, before, after *workv1alpha1.Work) {
	changed := func(kind string) *metav1.Condition {
		was, is := meta.FindStatusCondition(before.Status.Conditions, kind), meta.FindStatusCondition(after.Status.Conditions, kind)
		if is == nil || was != nil && was.Status == is.Status && was.Message == is.Message {
			return nil
		}
		return is
	}
	held := meta.IsStatusConditionFalse(after.Status.Conditions, workv1alpha1.ConditionDispatching)
	if dispatching := changed(workv1alpha1.ConditionDispatching); dispatching != nil {
		c.Recorder.Routine(after, "WorkDispatching", dispatching.Message)
	}
	if len(before.Status.ManifestStatuses) == 0 && len(after.Status.ManifestStatuses) > 0 {
		c.Recorder.Routine(after, "ReflectStatusSucceed", "Read the status of the member's copy.")
		c.Recorder.Routine(after, "InterpretHealthSucceed", "Judged the health of the member's copy.")
	}
	applied := changed(workv1alpha1.ConditionApplied)
	if applied == nil {
		return
	}
	if q := c.store.Quotas.Get(key); q != nil && after.Labels[policyv1alpha1.QuotaNameLabel] != "" && applied.Status == metav1.ConditionFalse {
		c.Recorder.Warning(q, "SyncWorkFailed", workstore.ClusterOf(after)+": "+applied.Message)
	}
	template := c.templates.Get(key).Newest
	if template == nil || held {
		return
	}
	if applied.Status == metav1.ConditionTrue {
		c.Recorder.Routine(after, "SyncSucceed", "Applied on "+workstore.ClusterOf(after))
		c.Recorder.Routine(template, "SyncSucceed", "Applied on "+workstore.ClusterOf(after))
	} else {
		c.Recorder.Warning(template, "SyncFailed", workstore.ClusterOf(after)+": "+applied.Message)
	}
}

// Defaulted reports whether the fields at path hold only what the hub filled in. It asks the API server what it
// would store without them, which is right for every kind.
func (c *Controller) Defaulted(ctx context.Context, manifest *unstructured.Unstructured, path []string) (bool, error) {
	key := object.KeyOf(manifest)
	template := c.templates.Get(key).ByAPIVersion[manifest.GetAPIVersion()]
	if template == nil {
		return false, fmt.Errorf("the hub no longer has %s", key)
	}
	result, err := c.templates.DryRun(ctx, agent.Without(template, path))
	if apierrors.IsInvalid(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return reflect.DeepEqual(result.Object[path[0]], template.Object[path[0]]), nil
}
