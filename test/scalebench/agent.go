package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// heartbeat is the hub's default.
const heartbeat = 10 * time.Second

// tally counts for all agents.
type tally struct {
	// writes counts the manifests that differed from what a member had, and the removals.
	writes atomic.Int64
	// unreported counts the Works that an agent has seen and the hub has no report on yet.
	unreported atomic.Int64
	// watching counts the agents that have every Work, and beating those that have renewed their Lease.
	watching, beating atomic.Int64
	// missed counts the times that an agent has found its Cluster not Ready.
	missed atomic.Int64
}

// agent uses flotilla-agent's client, over its own connection and with its own certificate. It keeps only a hash of each
// Work, so that a thousand agents fit in one process, and reports every copy as healthy at once.
type agent struct {
	cluster        string
	hub            *protocol.Client
	tally          *tally
	copies         map[string]memberCopy
	clusterVersion string
	// leaseDue is when the Lease must next be renewed.
	leaseDue time.Time
}

// memberCopy is what an agent keeps of a Work.
type memberCopy struct {
	hash        [sha256.Size]byte
	fingerprint string
	status      workv1alpha1.ManifestStatus
}

// work is what the simulation reads of a Work.
type work struct {
	Metadata struct {
		Name, ResourceVersion string
		Generation            int64
		DeletionTimestamp     *metav1.Time
		Annotations           map[string]string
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
		wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
			retries := wait.Backoff{Duration: time.Second / 2, Factor: 2, Jitter: 0.1, Steps: math.MaxInt32, Cap: heartbeat / 2}
			_ = retries.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) { return a.beat(ctx) == nil, nil })
			first()
		}, heartbeat-heartbeat/20, 0.1, true)
	})
	// The back-off is that of the agent's reflector.
	backoff := wait.Backoff{Duration: time.Second / 2, Factor: 2, Jitter: 1, Steps: math.MaxInt32, Cap: heartbeat}
	_ = backoff.DelayWithReset(clock.RealClock{}, 2*time.Minute).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		a.follow(ctx)
		return false, nil
	})
}

func (a *agent) beat(ctx context.Context) error {
	ask, renew := a.hub.Heartbeat, time.Now().After(a.leaseDue)
	if renew {
		ask = a.hub.GetConfig
	}
	config, err := ask(ctx)
	if err != nil {
		return err
	}
	if config.ClusterVersion != a.clusterVersion {
		if err := a.stayReady(ctx); err != nil {
			return err
		}
		a.clusterVersion = config.ClusterVersion
	}
	if !renew {
		return nil
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: object.ClusterNamespace, Name: a.cluster}}
	patch := client.MergeFrom(lease.DeepCopy())
	lease.Spec.HolderIdentity, lease.Spec.RenewTime = &a.cluster, new(metav1.NowMicro())
	if err = a.hub.Objects.Patch(ctx, lease, patch); err == nil {
		a.leaseDue = time.Now().Add(config.LeasePeriod.Duration - heartbeat)
	}
	return err
}

// stayReady reads the Cluster, and makes it Ready again if the hub has missed the agent's heartbeats.
func (a *agent) stayReady(ctx context.Context) error {
	cluster := &clusterv1alpha1.Cluster{}
	if err := a.hub.Objects.Get(ctx, client.ObjectKey{Name: a.cluster}, cluster); err != nil || cluster.IsReady() {
		return err
	}
	a.tally.missed.Add(1)
	patch := client.MergeFrom(cluster.DeepCopy())
	cluster.Status.Conditions = readyConditions()
	return a.hub.Objects.Status().Patch(ctx, cluster, patch)
}

func readyConditions() []metav1.Condition {
	return []metav1.Condition{{Type: clusterv1alpha1.ConditionReady, Status: metav1.ConditionTrue, Reason: probe.ReasonReady, LastTransitionTime: metav1.Now()}}
}

// follow lists and watches the Works until the connection ends.
func (a *agent) follow(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reporter := workstore.Reporter(rand.Uint64())
	var fingerprints []string
	for _, held := range a.copies {
		fingerprints = append(fingerprints, held.fingerprint)
	}
	options := metav1.ListOptions{SendInitialEvents: new(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, AllowWatchBookmarks: true}
	events, err := a.hub.WatchWorks(options, reporter, workstore.Holding(fingerprints)).Stream(ctx)
	if err != nil {
		return
	}
	defer func() { _ = events.Close() }()
	reports := newReports(a, reporter)
	var sending sync.WaitGroup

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
			if listed = true; w.Metadata.Annotations[workstore.UnchangedAnnotation] == "true" {
				for name, held := range a.copies {
					reports.add(reportOn(name, w.Metadata.ResourceVersion, 1, held.status), true)
				}
			}
			a.tally.watching.Add(1)
			sending.Go(func() {
				// After a batch that is lost, the agent lists again.
				defer cancel()
				reports.send(ctx)
			})
		case event.Type == watch.Bookmark:
		case event.Type == watch.Deleted, w.Metadata.DeletionTimestamp != nil:
			delete(a.copies, w.Metadata.Name)
			a.tally.writes.Add(1)
		default:
			held := a.copies[w.Metadata.Name]
			if hash := sha256.Sum256(w.Spec.Workload.Manifests[0]); hash != held.hash {
				held.hash, held.status = hash, healthy(w.Spec.Workload.Manifests[0])
				a.tally.writes.Add(1)
			}
			held.fingerprint = w.Metadata.Annotations[workstore.FingerprintAnnotation]
			a.copies[w.Metadata.Name] = held
			if conditions := w.Status.Conditions; len(conditions) == 0 || conditions[0].ObservedGeneration != w.Metadata.Generation {
				reports.add(reportOn(w.Metadata.Name, w.Metadata.ResourceVersion, w.Metadata.Generation, held.status), false)
			}
		}
	}
	if cancel(); listed {
		a.tally.watching.Add(-1)
	}
	sending.Wait()
	reports.done(len(reports.unsent))
}
