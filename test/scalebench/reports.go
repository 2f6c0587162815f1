package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/task"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// reports sends an agent's reports, one batch at a time, for the length of one watch.
type reports struct {
	agent    *agent
	reporter workstore.Reporter
	// due is notified for each report, and urgent for those that are not repeats.
	due, urgent chan struct{}

	mu     sync.Mutex
	unsent []protocol.Report
}

func newReports(a *agent, reporter workstore.Reporter) *reports {
	return &reports{agent: a, reporter: reporter, due: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
}

func (r *reports) add(one protocol.Report, repeat bool) {
	r.agent.tally.unreported.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsent = append(r.unsent, one)
	if task.Notify(r.due); !repeat {
		task.Notify(r.urgent)
	}
}

func (r *reports) done(n int) { r.agent.tally.unreported.Add(int64(-n)) }

func (r *reports) take() (batch []protocol.Report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	n := min(len(r.unsent), protocol.MaxReports)
	batch, r.unsent = r.unsent[:n], r.unsent[n:]
	return batch
}

// send returns when ctx ends, or a batch is lost.
func (r *reports) send(ctx context.Context) {
	for {
		// A change ends the wait after a batch of repeats.
		interrupt := r.urgent
		select {
		case <-r.urgent:
			interrupt = nil
		default:
		}
		batch, start := r.take(), time.Now()
		if len(batch) == 0 {
			select {
			case <-ctx.Done():
				return
			case <-r.due:
				continue
			}
		}
		result, err := r.put(ctx, batch)
		if r.done(len(batch)); err != nil {
			return
		}
		if len(batch) < protocol.MaxReports {
			select {
			case <-interrupt:
				task.Notify(r.urgent)
			case <-time.After(result.Delay(time.Since(start))):
			}
		}
	}
}

// put retries for as long as the hub is busy, as an agent does.
func (r *reports) put(ctx context.Context, batch []protocol.Report) (result protocol.BatchResult, err error) {
	encoded := make([]json.RawMessage, len(batch))
	for i, report := range batch {
		if encoded[i], err = json.Marshal(report); err != nil {
			return result, err
		}
	}
	for {
		if result, err = r.agent.hub.PutReports(ctx, encoded, r.reporter); !apierrors.IsTooManyRequests(err) {
			return result, err
		}
	}
}

// healthy returns the status of a copy with every replica ready. A manifest that cannot be read has none, so that the
// run does not converge.
func healthy(encoded json.RawMessage) workv1alpha1.ManifestStatus {
	var manifest struct {
		Kind     string
		Metadata struct {
			Namespace, Name string
			Annotations     map[string]string
		}
		Spec struct{ Replicas int32 }
	}
	if json.Unmarshal(encoded, &manifest) != nil {
		return workv1alpha1.ManifestStatus{}
	}
	seen := workv1alpha1.ManifestStatus{Health: workv1alpha1.Healthy, Identifier: workv1alpha1.ResourceIdentifier{
		Version: "v1", Kind: manifest.Kind, Resource: strings.ToLower(manifest.Kind) + "s", Namespace: manifest.Metadata.Namespace, Name: manifest.Metadata.Name,
	}}
	if manifest.Kind == "Deployment" {
		generation := manifest.Metadata.Annotations[workv1alpha1.TemplateGenerationAnnotation]
		seen.Identifier.Group, seen.Status = "apps", &runtime.RawExtension{Raw: fmt.Appendf(nil,
			`{"availableReplicas":%[1]d,"desiredReplicas":%[1]d,"generation":%[2]s,"observedGeneration":%[2]s,"readyReplicas":%[1]d,`+
				`"replicas":%[1]d,"resourceTemplateGeneration":%[2]s,"updatedReplicas":%[1]d}`, manifest.Spec.Replicas, generation)}
	}
	return seen
}

// reportOn says that the member has the manifest of one version of a Work.
func reportOn(name, version string, generation int64, seen workv1alpha1.ManifestStatus) protocol.Report {
	holds := func(kind, reason, message string) metav1.Condition {
		return metav1.Condition{
			Type: kind, Status: metav1.ConditionTrue, Reason: reason, Message: message,
			ObservedGeneration: generation, LastTransitionTime: metav1.Now(),
		}
	}
	return protocol.Report{Name: name, ResourceVersion: version, Status: workv1alpha1.WorkStatus{
		ManifestStatuses: []workv1alpha1.ManifestStatus{seen},
		Conditions: []metav1.Condition{
			holds(workv1alpha1.ConditionApplied, workv1alpha1.ReasonAppliedSuccessful, workv1alpha1.AppliedMessage),
			holds(workv1alpha1.ConditionDispatching, workv1alpha1.ReasonDispatching, "Work is being dispatched to member clusters."),
		},
	}}
}
