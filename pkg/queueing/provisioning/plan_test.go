package provisioning

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

var start = time.Unix(1_800_000_000, 0)

func named(names ...string) (requests []*autoscaling.ProvisioningRequest) {
	for _, name := range names {
		requests = append(requests, &autoscaling.ProvisioningRequest{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return requests
}

func TestCurrent(t *testing.T) {
	attempts := named("wl-check-1", "wl-check-2")
	answer(attempts[0], autoscaling.Failed)
	for name, c := range map[string]struct {
		requests []*autoscaling.ProvisioningRequest
		want     int
	}{
		"with no requests, no attempt is current": {nil, 0},
		"attempt 2 is current after a failed 1":   {attempts, 2},
		"also in the other order":                 {[]*autoscaling.ProvisioningRequest{attempts[1], attempts[0]}, 2},
		"attempts are numbers":                    {named("wl-check-10", "wl-check-9"), 10},
		"other names do not count":                {named("wl-check", "wl-check-0", "wl-check-01", "wl-check-1-2", "wl-check2-3"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			request, attempt := Current(c.requests, "wl", "check")
			if attempt != c.want || (request == nil) != (c.want == 0) || request != nil && request.Name != RequestName("wl", "check", c.want) {
				t.Errorf("got %v as attempt %d, want attempt %d", request, attempt, c.want)
			}
		})
	}
}

func TestLongNames(t *testing.T) {
	if name := RequestName(strings.Repeat("a", 243), "c", 1); len(name) != 247 || !strings.HasSuffix(name, "-c-1") {
		t.Errorf("a name that fits became %s", name)
	}
	for _, long := range []string{strings.Repeat("a", 253), strings.Repeat("a", 246) + ".b"} {
		in := reserved()
		in.Workload.Name = long
		first, second := in.request(t, 1), in.request(t, 2)
		if first.Name == second.Name || AttemptOf(second, long, "check") != 2 {
			t.Errorf("cannot tell %s from %s", first.Name, second.Name)
		}
		for _, name := range []string{second.Name, second.Spec.PodSets[0].PodTemplateRef.Name} {
			if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
				t.Errorf("%s: %v", name, problems)
			}
		}
	}
}

func TestBackoff(t *testing.T) {
	endless := &kueue.RetryStrategy{BackoffLimitCount: new(int32(math.MaxInt32))}
	for _, c := range []struct {
		strategy *kueue.RetryStrategy
		attempt  int
		delay    time.Duration
		again    bool
	}{
		{nil, 1, time.Minute, true},
		{nil, 3, 4 * time.Minute, true},
		{nil, 4, 8 * time.Minute, false},
		{endless, 6, 30 * time.Minute, true},
		{endless, 1000, 30 * time.Minute, true},
		{&kueue.RetryStrategy{BackoffBaseSeconds: new(int32(2)), BackoffMaxSeconds: new(int32(3))}, 2, 3 * time.Second, true},
		{&kueue.RetryStrategy{BackoffBaseSeconds: new(int32(-2))}, 1, 0, true},
	} {
		if delay, again := Backoff(c.strategy, c.attempt); delay != c.delay || again != c.again {
			t.Errorf("attempt %d of %+v: got %v, %t; want %v, %t", c.attempt, c.strategy, delay, again, c.delay, c.again)
		}
	}
}

func podSet(name, image string, count int32) kueue.PodSet {
	limits := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	return kueue.PodSet{Name: name, Count: count, Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: "main", Image: image, Resources: corev1.ResourceRequirements{Limits: limits}}},
	}}}
}

func reserved() *Input {
	w := &kueue.Workload{ObjectMeta: metav1.ObjectMeta{Name: "wl"}}
	w.Spec.PodSets, w.Status.Admission = []kueue.PodSet{podSet("main", "app", 2)}, &kueue.Admission{}
	workload.Set(w, kueue.QuotaReserved, true, kueue.QuotaReserved, "", start)
	return &Input{Workload: w, Now: start, Checks: []Check{{
		State:  kueue.AdmissionCheckState{Name: "check", State: kueue.CheckPending},
		Config: &kueue.ProvisioningRequestConfigSpec{ProvisioningClassName: "class"},
	}}}
}

func answer(request *autoscaling.ProvisioningRequest, conditions ...string) {
	for _, kind := range conditions {
		request.Status.Conditions = append(request.Status.Conditions,
			metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Message: kind, LastTransitionTime: metav1.NewTime(start)})
	}
}

// request gives the Workload the request of an attempt, with these conditions.
func (in *Input) request(t *testing.T, attempt int, conditions ...string) *autoscaling.ProvisioningRequest {
	t.Helper()
	demand, err := DemandOf(in.Workload, in.Checks[0], in.Flavors)
	if err != nil {
		t.Fatal(err)
	}
	request := demand.Request(attempt)
	request.UID = "stored"
	answer(request, conditions...)
	in.Requests = append(in.Requests, request)
	return request
}

// passed makes the check Ready by a first request, which then gets these conditions.
func (in *Input) passed(t *testing.T, conditions ...string) {
	t.Helper()
	request := in.request(t, 1, autoscaling.Provisioned)
	in.Checks[0].State = Decide(*in).Steps[0].State
	answer(request, conditions...)
}

func TestDecide(t *testing.T) {
	type outcome struct {
		State                   kueue.CheckState
		Message, Create, Delete string
		Wait                    time.Duration
	}
	const pending, ready, rejected, first = kueue.CheckPending, kueue.CheckReady, kueue.CheckRejected, "wl-check-1"
	admit := func(in *Input) { workload.SyncAdmitted(in.Workload, start) }
	for name, c := range map[string]struct {
		given func(*testing.T, *Input)
		want  outcome
	}{
		"a job with no member": {
			func(_ *testing.T, in *Input) { in.Workload.OwnerReferences = []metav1.OwnerReference{{Kind: "Job"}} },
			outcome{State: pending, Message: noMemberMessage, Create: first},
		},
		"a missing flavor": {
			func(t *testing.T, in *Input) { in.request(t, 1); in.FlavorError = errors.New("no flavor") },
			outcome{State: pending, Message: "Cannot make the ProvisioningRequest: no flavor"},
		},
		"a config that has gone deletes nothing": {
			func(t *testing.T, in *Input) { in.request(t, 1); in.Checks[0].Config = nil },
			outcome{State: pending, Message: inactiveMessage},
		},
		"no pods": {
			func(_ *testing.T, in *Input) { in.Workload.Spec.PodSets[0].Count = 0 },
			outcome{State: ready, Message: notNeededMessage},
		},
		"the back-off runs from the failure": {
			func(t *testing.T, in *Input) {
				in.request(t, 2, autoscaling.Failed)
				in.Now = start.Add(90 * time.Second)
			},
			outcome{State: pending, Message: retryingPrefix + "Failed", Wait: 30 * time.Second},
		},
		"the failed attempt stays until the next one exists": {
			func(t *testing.T, in *Input) { in.request(t, 1, autoscaling.Failed); in.Now = start.Add(time.Minute) },
			outcome{State: pending, Message: retryingPrefix + "Failed", Create: "wl-check-2"},
		},
		"and then goes": {
			func(t *testing.T, in *Input) { in.request(t, 1, autoscaling.Failed); in.request(t, 2) },
			outcome{State: pending, Delete: first},
		},
		"the last attempt fails": {
			func(t *testing.T, in *Input) { in.request(t, 4, autoscaling.Failed) },
			outcome{State: rejected, Message: "Failed"},
		},
		"a booking expires while another check is awaited": {
			func(t *testing.T, in *Input) { in.passed(t, autoscaling.BookingExpired) },
			outcome{State: pending, Message: retryingPrefix + "BookingExpired", Wait: time.Minute},
		},
		"a booking expires after admission": {
			func(t *testing.T, in *Input) { in.passed(t, autoscaling.BookingExpired); admit(in) },
			outcome{State: ready, Message: "Provisioned"},
		},
		"a failure after admission": {
			func(t *testing.T, in *Input) { in.passed(t, autoscaling.Failed); admit(in) },
			outcome{State: kueue.CheckRetry, Message: retryingPrefix + "Failed"},
		},
		"capacity is revoked after admission": {
			func(t *testing.T, in *Input) { in.passed(t, autoscaling.CapacityRevoked); admit(in) },
			outcome{State: rejected, Message: "CapacityRevoked"},
		},
		"a passed request outlasts an edit of the config": {
			func(t *testing.T, in *Input) { in.passed(t); in.Checks[0].Config.ProvisioningClassName = "other" },
			outcome{State: ready, Message: "Provisioned"},
		},
		"one member's result does not count for another": {
			func(t *testing.T, in *Input) {
				in.Workload.Status.ClusterName = new("m1")
				in.passed(t)
				in.Workload.Status.ClusterName = new("m2")
			},
			outcome{State: pending, Message: "waiting for the autoscaler of m2", Create: first, Delete: first},
		},
		"one reservation's result does not count for the next": {
			func(t *testing.T, in *Input) {
				in.request(t, 1, autoscaling.Provisioned)
				workload.Evict(in.Workload, kueue.ReasonPreempted, "", start)
				workload.Set(in.Workload, kueue.Evicted, false, kueue.QuotaReserved, "", start)
			},
			outcome{State: pending, Create: first, Delete: first},
		},
		"an evicted job keeps its nodes until it has stopped": {
			func(t *testing.T, in *Input) {
				in.passed(t)
				workload.Evict(in.Workload, kueue.ReasonPreempted, "", start)
			},
			outcome{},
		},
		"the reservation ends": {
			func(t *testing.T, in *Input) { in.passed(t); workload.Release(in.Workload, start) },
			outcome{State: pending, Delete: first},
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := reserved()
			c.given(t, in)
			var got outcome
			plan := Decide(*in)
			for _, step := range plan.Steps {
				got.State, got.Message, got.Wait = step.State.State, step.State.Message, step.Wait
				if step.Request != nil && step.Request.UID == "" {
					got.Create = step.Request.Name
				}
				if got.State != ready && len(step.State.PodSetUpdates) > 0 {
					t.Errorf("a check that is %s has updates", got.State)
				}
			}
			for _, request := range plan.Delete {
				got.Delete += request.Name
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestPodSetUpdates(t *testing.T) {
	in := reserved()
	in.Version = "autoscaling.x-k8s.io/v1"
	in.Checks[0].Config.PodSetUpdates = &kueue.ProvisioningPodSetUpdates{NodeSelector: []kueue.NodeSelectorFromDetail{
		{Key: "pool", ValueFromProvisioningClassDetail: "Pool"}, {Key: "zone", ValueFromProvisioningClassDetail: "Absent"},
	}}
	request := in.request(t, 1, autoscaling.Provisioned)
	request.Status.ProvisioningClassDetails = map[string]string{"Pool": "p7"}
	if diff := cmp.Diff([]kueue.PodSetUpdate{{Name: "main", NodeSelector: map[string]string{"pool": "p7"}, Annotations: map[string]string{
		"autoscaling.x-k8s.io/consume-provisioning-request": "wl-check-1", "autoscaling.x-k8s.io/provisioning-class-name": "class",
	}}}, Decide(*in).Steps[0].State.PodSetUpdates); diff != "" {
		t.Error(diff)
	}
	request.Status.ProvisioningClassDetails["Pool"] = "not a label"
	if state := Decide(*in).Steps[0].State; state.State != kueue.CheckRejected || !strings.Contains(state.Message, "Pool") {
		t.Errorf("a detail that is no label value gave %+v", state)
	}
}

func TestMerging(t *testing.T) {
	for policy, want := range map[kueue.PodSetMergePolicy]map[string]int32{
		"":                          {"a": 1, "b": 2, "c": 4, "d": 8},
		kueue.IdenticalPodTemplates: {"a": 3, "c": 4, "d": 8},
		kueue.IdenticalWorkloadSchedulingRequirements: {"a": 7, "d": 8},
	} {
		in := reserved()
		in.Workload.Spec.PodSets = []kueue.PodSet{podSet("a", "x", 1), podSet("b", "x", 2), podSet("c", "y", 4), podSet("d", "x", 8)}
		in.Flavors = map[string][]kueue.PodSetUpdate{"d": {{NodeSelector: map[string]string{"spot": "true"}}}}
		in.Checks[0].Config.PodSetMergePolicy = &policy
		got := map[string]int32{}
		for _, set := range in.request(t, 1, autoscaling.Provisioned).Spec.PodSets {
			got[strings.TrimPrefix(set.PodTemplateRef.Name, "ppt-wl-check-1-")] = set.Count
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: %s", policy, diff)
		}
		if updates := Decide(*in).Steps[0].State.PodSetUpdates; len(updates) != 4 {
			t.Errorf("%q: only %d pod sets are updated", policy, len(updates))
		}
	}
}
