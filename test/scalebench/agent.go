package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/clock"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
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

// agent makes the requests of flotilla-agent, over its own connection and with its own certificate. Its member is a
// map of hashes, on which every copy is healthy at once.
type agent struct {
	cluster, server string
	client          *http.Client
	tally           *tally
	copies          map[string]memberCopy
	clusterVersion  string
	// leaseDue is when a heartbeat no longer does in place of a renewal.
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
		for pause := time.Duration(0); ctx.Err() == nil; {
			if a.beat(ctx) == nil {
				first()
				pause = heartbeat
			} else {
				pause = min(max(2*(pause%heartbeat), time.Second/2), heartbeat/2)
			}
			select {
			case <-ctx.Done():
			case <-time.After(wait.Jitter(pause-pause/20, 0.1)):
			}
		}
	})
	// The back-off is that of the agent's reflector.
	backoff := wait.Backoff{Duration: time.Second / 2, Factor: 2, Jitter: 1, Steps: math.MaxInt32, Cap: heartbeat}
	_ = backoff.DelayWithReset(clock.RealClock{}, 2*time.Minute).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		a.follow(ctx)
		return false, nil
	})
}

func (a *agent) beat(ctx context.Context) error {
	method, path, renew := http.MethodGet, "/agent", time.Now().After(a.leaseDue)
	if !renew {
		method, path = http.MethodPut, "/heartbeat"
	}
	var briefing struct {
		ClusterVersion string
		LeasePeriod    metav1.Duration
	}
	if err := a.ask(ctx, method, a.own()+path, "", "", &briefing); err != nil {
		return err
	}
	if briefing.ClusterVersion != a.clusterVersion {
		if err := a.stayReady(ctx); err != nil {
			return err
		}
		a.clusterVersion = briefing.ClusterVersion
	}
	if !renew {
		return nil
	}
	renewal := fmt.Sprintf(`{"spec":{"holderIdentity":%q,"renewTime":%q}}`, a.cluster, time.Now().Format(metav1.RFC3339Micro))
	err := a.ask(ctx, http.MethodPatch, "/apis/coordination.k8s.io/v1/namespaces/karmada-cluster/leases/"+a.cluster, string(types.MergePatchType), renewal, &struct{}{})
	if err == nil {
		a.leaseDue = time.Now().Add(briefing.LeasePeriod.Duration - heartbeat)
	}
	return err
}

// stayReady reads the Cluster, and makes it Ready again if the hub has taken the agent for silent.
func (a *agent) stayReady(ctx context.Context) error {
	var cluster clusterv1alpha1.Cluster
	if err := a.ask(ctx, http.MethodGet, a.own(), "", "", &cluster); err != nil || cluster.IsReady() {
		return err
	}
	a.tally.missed.Add(1)
	ready := fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":"True","reason":"ClusterReady","message":"","lastTransitionTime":%q}]}}`,
		time.Now().Format(time.RFC3339))
	return a.ask(ctx, http.MethodPatch, a.own()+"/status", string(types.MergePatchType), ready, &struct{}{})
}

func (a *agent) own() string { return "/apis/cluster.karmada.io/v1alpha1/clusters/" + a.cluster }

func (a *agent) works() string {
	return "/apis/work.karmada.io/v1alpha1/namespaces/karmada-es-" + a.cluster + "/works"
}

// follow lists and watches the Works until the connection ends.
func (a *agent) follow(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reporter := rand.Uint64()
	var fingerprints []string
	for _, held := range a.copies {
		fingerprints = append(fingerprints, held.fingerprint)
	}
	query := url.Values{workstore.OmitReportsParameter: {strconv.FormatUint(reporter, 10)}, workstore.HoldingParameter: {workstore.Holding(fingerprints)}}
	events, err := a.open(ctx, http.MethodGet, a.works()+"?watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true&"+query.Encode(), "", "")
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

// ask makes a request, and decodes the answer.
func (a *agent) ask(ctx context.Context, method, path, contentType, body string, into any) error {
	answer, err := a.open(ctx, method, path, contentType, body)
	if err != nil {
		return err
	}
	encoded, err := io.ReadAll(answer)
	return errors.Join(err, answer.Close(), json.Unmarshal(encoded, into))
}

// open waits and tries again when the hub asks for that.
func (a *agent) open(ctx context.Context, method, path, contentType, body string) (io.ReadCloser, error) {
	for {
		request, err := http.NewRequestWithContext(ctx, method, a.server+path, strings.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", contentType)
		response, err := a.client.Do(request)
		if err != nil {
			return nil, err
		}
		if response.StatusCode == http.StatusOK {
			return response.Body, nil
		}
		_ = response.Body.Close()
		seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
		if err != nil {
			return nil, fmt.Errorf("%s %s: %s", method, path, response.Status)
		}
		time.Sleep(time.Duration(seconds) * time.Second)
	}
}
