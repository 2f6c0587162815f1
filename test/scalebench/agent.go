package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

const (
	heartbeat = 10 * time.Second
	// The rest are as in flotilla-agent.
	agentWorkers = 4
	metadataOnly = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
)

// tally counts for all agents.
type tally struct {
	// writes counts the manifests that differed from what a member had, and the removals.
	writes atomic.Int64
	// unreported counts the Works that an agent has seen and the hub has no report on yet.
	unreported atomic.Int64
	// watching counts the agents that have every Work, and beating those that have renewed their Lease.
	watching, beating atomic.Int64
}

// agent makes the requests of flotilla-agent, over its own connection and with its own certificate. Its member is a
// map of hashes, on which every copy is healthy at once.
type agent struct {
	cluster, server string
	client          *http.Client
	tally           *tally
	copies          map[string][sha256.Size]byte
}

// work is what the simulation reads of a Work.
type work struct {
	Metadata struct {
		Name, ResourceVersion string
		UID                   types.UID
		Generation            int64
		DeletionTimestamp     *metav1.Time
	}
	Spec struct {
		Workload struct{ Manifests []json.RawMessage }
	}
	Status struct {
		Conditions []struct{ ObservedGeneration int64 }
	}
}

func (a *agent) run(ctx context.Context) {
	var beat sync.WaitGroup
	defer beat.Wait()
	beat.Go(func() {
		first := sync.OnceFunc(func() { a.tally.beating.Add(1) })
		for ctx.Err() == nil {
			pause := heartbeat
			if a.beat(ctx) == nil {
				first()
			} else {
				pause = time.Second
			}
			select {
			case <-ctx.Done():
			case <-time.After(wait.Jitter(pause-pause/20, 0.1)):
			}
		}
	})
	wait.JitterUntilWithContext(ctx, a.follow, time.Second, 1, true)
}

func (a *agent) beat(ctx context.Context) error {
	cluster := "/apis/cluster.karmada.io/v1alpha1/clusters/" + a.cluster
	for _, path := range []string{cluster + "/agent", cluster} {
		if err := a.send(ctx, http.MethodGet, path, "", ""); err != nil {
			return err
		}
	}
	renewal := fmt.Sprintf(`{"spec":{"holderIdentity":%q,"renewTime":%q}}`, a.cluster, time.Now().Format(metav1.RFC3339Micro))
	return a.send(ctx, http.MethodPatch, "/apis/coordination.k8s.io/v1/namespaces/karmada-cluster/leases/"+a.cluster, string(types.MergePatchType), renewal)
}

func (a *agent) works() string {
	return "/apis/work.karmada.io/v1alpha1/namespaces/karmada-es-" + a.cluster + "/works"
}

// follow lists and watches the Works until the connection ends.
func (a *agent) follow(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, err := a.open(ctx, http.MethodGet, a.works()+"?watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true", "", "")
	if err != nil {
		return
	}
	defer func() { _ = events.Close() }()
	reports := newReports(ctx, a, cancel)
	defer reports.stop()

	listed := false
	for stream := json.NewDecoder(events); ; {
		var event struct {
			Type   watch.EventType
			Object work
		}
		if stream.Decode(&event) != nil {
			break
		}
		switch w := &event.Object; {
		case event.Type == watch.Bookmark && !listed:
			listed = true
			a.tally.watching.Add(1)
			reports.start()
		case event.Type == watch.Bookmark:
		case event.Type == watch.Deleted, w.Metadata.DeletionTimestamp != nil:
			a.tally.writes.Add(1)
		default:
			hash := sha256.Sum256(w.Spec.Workload.Manifests[0])
			changed := a.copies[w.Metadata.Name] != hash
			if changed {
				a.copies[w.Metadata.Name] = hash
				a.tally.writes.Add(1)
			}
			if conditions := w.Status.Conditions; len(conditions) == 0 || conditions[0].ObservedGeneration != w.Metadata.Generation {
				reports.add(w, listed)
			}
		}
	}
	if cancel(); listed {
		a.tally.watching.Add(-1)
	}
}

// report tells the hub that the member has a Work's manifest, with every replica ready.
func (a *agent) report(ctx context.Context, w *work) error {
	var manifest struct {
		Kind     string
		Metadata struct {
			Namespace, Name string
			Annotations     map[string]string
		}
		Spec struct{ Replicas int32 }
	}
	if err := json.Unmarshal(w.Spec.Workload.Manifests[0], &manifest); err != nil {
		return err
	}
	seen := workv1alpha1.ManifestStatus{Health: workv1alpha1.Healthy, Identifier: workv1alpha1.ResourceIdentifier{
		Version: "v1", Kind: manifest.Kind, Resource: strings.ToLower(manifest.Kind) + "s", Namespace: manifest.Metadata.Namespace, Name: manifest.Metadata.Name,
	}}
	if manifest.Kind == "Deployment" {
		generation, err := strconv.Atoi(manifest.Metadata.Annotations[workv1alpha1.TemplateGenerationAnnotation])
		if err != nil {
			return err
		}
		seen.Identifier.Group, seen.Status = "apps", &runtime.RawExtension{Raw: fmt.Appendf(nil,
			`{"availableReplicas":%[1]d,"desiredReplicas":%[1]d,"generation":%[2]d,"observedGeneration":%[2]d,"readyReplicas":%[1]d,`+
				`"replicas":%[1]d,"resourceTemplateGeneration":%[2]d,"updatedReplicas":%[1]d}`, manifest.Spec.Replicas, generation)}
	}
	holds := func(kind, reason, message string) metav1.Condition {
		return metav1.Condition{
			Type: kind, Status: metav1.ConditionTrue, Reason: reason, Message: message,
			ObservedGeneration: w.Metadata.Generation, LastTransitionTime: metav1.Now(),
		}
	}
	body, err := json.Marshal(workv1alpha1.Work{
		TypeMeta:   metav1.TypeMeta{APIVersion: workv1alpha1.GroupVersion.String(), Kind: "Work"},
		ObjectMeta: metav1.ObjectMeta{Name: w.Metadata.Name, UID: w.Metadata.UID, ResourceVersion: w.Metadata.ResourceVersion},
		Status: workv1alpha1.WorkStatus{ManifestStatuses: []workv1alpha1.ManifestStatus{seen}, Conditions: []metav1.Condition{
			holds(workv1alpha1.ConditionApplied, workv1alpha1.ReasonAppliedSuccessful, workv1alpha1.AppliedMessage),
			holds(workv1alpha1.ConditionDispatching, workv1alpha1.ReasonDispatching, "Work is being dispatched to member clusters."),
		}},
	})
	if err != nil {
		return err
	}
	return a.send(ctx, http.MethodPut, a.works()+"/"+w.Metadata.Name+"/status", runtime.ContentTypeJSON, string(body))
}

// send makes a request, and drops the answer.
func (a *agent) send(ctx context.Context, method, path, contentType, body string) error {
	answer, err := a.open(ctx, method, path, contentType, body)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Close() }()
	_, err = io.Copy(io.Discard, answer)
	return err
}

// open waits and tries again while the hub is too busy. A conflict is no error: the watch brings the next version.
func (a *agent) open(ctx context.Context, method, path, contentType, body string) (io.ReadCloser, error) {
	for {
		request, err := http.NewRequestWithContext(ctx, method, a.server+path, strings.NewReader(body))
		if err != nil {
			return nil, err
		}
		if request.Header.Set("Content-Type", contentType); method == http.MethodPut {
			request.Header.Set("Accept", metadataOnly)
		}
		response, err := a.client.Do(request)
		if err != nil {
			return nil, err
		}
		if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusConflict {
			return response.Body, nil
		}
		if _ = response.Body.Close(); response.StatusCode != http.StatusTooManyRequests {
			return nil, fmt.Errorf("%s %s: %s", method, path, response.Status)
		}
		time.Sleep(time.Second)
	}
}
