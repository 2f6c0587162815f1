package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const idleTime = 20 * time.Second

type bench struct {
	shape
	dir   string
	hub   *hub
	tally tally
	// notes are the times of the restart.
	notes []string
}

// step is one line of the result.
type step struct {
	name string
	do   func(context.Context) error
	// memberWrites is exactly how many it must cause.
	memberWrites int
}

func run(ctx context.Context, s shape, program, profiles string) error {
	dir, err := os.MkdirTemp("", "scalebench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	b := &bench{shape: s, dir: dir}
	if b.hub, err = newHub(program, filepath.Join(dir, "hub")); err != nil {
		return err
	}
	defer b.hub.kill()
	if err := b.hub.start(ctx); err != nil {
		return err
	}

	perPolicy := 1
	if !s.ownPolicies {
		perPolicy = (s.workloads + s.groups() - 1) / s.groups()
	}
	fmt.Printf("%d clusters, %d workloads, %d Works, %d workloads to a policy\n", s.clusters, s.workloads, s.workloads*s.spread, perPolicy)
	const row = "%-16s %9v %9v %9v %9v %9v %9v %9v\n"
	fmt.Printf(row, "", "seconds", "hub CPU s", "peak MiB", "passes", "writes", "Leases", "to members")
	for _, next := range []step{
		{"join", b.join, 0},
		{"converge", b.converge, s.workloads * s.spread},
		{"idle", b.idle, 0},
		{"label a cluster", b.labelCluster, 0},
		{"label a policy", b.labelPolicy, 0},
		{"restart", b.restart, s.spread},
	} {
		before, err := b.hub.usage(ctx)
		if err != nil {
			return err
		}
		start, sent, process := time.Now(), b.tally.writes.Load(), b.hub.process
		if err := next.do(ctx); err != nil {
			return fmt.Errorf("%s: %w", next.name, err)
		}
		took := time.Since(start)
		after, err := b.settle(ctx)
		if err != nil {
			return err
		}
		if b.hub.process != process {
			before = usage{writes: before.writes}
		}
		sent, leases := b.tally.writes.Load()-sent, after.leases-before.leases
		fmt.Printf(row, next.name, seconds(took), seconds(after.cpu-before.cpu), after.peakMiB, after.reconciles-before.reconciles, after.writes-before.writes-leases, leases, sent)
		if sent != int64(next.memberWrites) {
			return fmt.Errorf("%s caused %d writes to members, and should cause %d", next.name, sent, next.memberWrites)
		}
		if after.pending > 0 {
			return fmt.Errorf("after %s, the hub has no report on %d Works", next.name, after.pending)
		}
		if profiles != "" {
			if err := b.hub.saveHeap(ctx, filepath.Join(profiles, strings.ReplaceAll(next.name, " ", "-")+".heap")); err != nil {
				return err
			}
		}
	}
	fmt.Println("Agents taken for silent:", b.tally.missed.Load())
	fmt.Println("After the kill:", strings.Join(b.notes, "; "))
	return nil
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()) }

// settle waits until the hub has nothing left to do.
func (b *bench) settle(ctx context.Context) (usage, error) {
	for last := -1; ; {
		time.Sleep(time.Second)
		now, err := b.hub.usage(ctx)
		if err != nil || now.queued == 0 && now.reconciles == last {
			return now, err
		}
		last = now.reconciles
	}
}

// converge creates every object, and waits until the hub shows every replica of every Deployment ready.
func (b *bench) converge(ctx context.Context) error {
	deployments := b.hub.kube.AppsV1().Deployments(metav1.NamespaceDefault)
	ready := make(chan error, 1)
	go func() { ready <- b.awaitReady(ctx) }()
	if err := inParallel(ctx, b.workloads, func(ctx context.Context, i int) error {
		if b.ownPolicies || i < b.groups() {
			if err := b.hub.objects.Create(ctx, b.policy(i)); err != nil {
				return err
			}
		}
		_, err := deployments.Create(ctx, b.deployment(i), metav1.CreateOptions{})
		return err
	}); err != nil {
		return err
	}
	return <-ready
}

func (b *bench) awaitReady(ctx context.Context) error {
	for ready := sets.New[string](); ; {
		events, err := b.hub.kube.AppsV1().Deployments(metav1.NamespaceDefault).Watch(ctx, metav1.ListOptions{})
		if err != nil {
			return fmt.Errorf("with %d Deployments ready: %w", ready.Len(), err)
		}
		for event := range events.ResultChan() {
			if d, ok := event.Object.(*appsv1.Deployment); ok && d.Status.ReadyReplicas == *d.Spec.Replicas && ready.Insert(d.Name).Len() == b.workloads {
				events.Stop()
				return nil
			}
		}
	}
}

func (*bench) idle(context.Context) error {
	time.Sleep(idleTime)
	return nil
}

var labelPatch = client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"edited":"true"}}}`))

func (b *bench) labelCluster(ctx context.Context) error {
	return b.hub.objects.Patch(ctx, b.cluster(0), labelPatch)
}

func (b *bench) labelPolicy(ctx context.Context) error {
	return b.hub.objects.Patch(ctx, b.policy(0), labelPatch)
}

// restart kills the hub, edits one Deployment as soon as it is ready, and waits until every Work is reported again.
func (b *bench) restart(ctx context.Context) error {
	sent, killed := b.tally.writes.Load(), time.Now()
	note := func(what string) { b.notes = append(b.notes, what+" at "+seconds(time.Since(killed))+" s") }
	b.hub.kill()
	if err := b.hub.start(ctx); err != nil {
		return err
	}
	note("ready")
	if err := b.hub.objects.Patch(ctx, b.deployment(0), labelPatch); err != nil {
		return err
	}
	if err := b.hub.until(ctx, func(context.Context) bool { return b.tally.writes.Load()-sent >= int64(b.spread) }); err != nil {
		return err
	}
	note("a new edit on all its members")
	if err := b.hub.until(ctx, func(context.Context) bool { return b.connected() && b.tally.unreported.Load() == 0 }); err != nil {
		return err
	}
	note("every Work reported again")
	return nil
}
