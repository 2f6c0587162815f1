// Queuebench measures how fast a queue admits Workloads. It speaks only kueue.x-k8s.io/v1beta2, so it runs against any
// implementation of that API. It leaves its objects behind: give it a server that is thrown away afterwards.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

type options struct {
	kubeconfig         string
	workloads, workers int
	backlog, preempt   bool
	timeout            time.Duration
}

func main() {
	var o options
	flags := flag.NewFlagSet("queuebench", flag.ExitOnError)
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "The kubeconfig of a server that has no queues yet.")
	flags.IntVar(&o.workloads, "workloads", 1500, "The number of Workloads.")
	flags.IntVar(&o.workers, "workers", 32, "How many clients create Workloads at once, and how many finish them.")
	flags.BoolVar(&o.backlog, "backlog", false, "Finish none before all are created, so that all but the first few wait.")
	flags.BoolVar(&o.preempt, "preempt", false, "Let Workloads preempt those of lower priority.")
	flags.DurationVar(&o.timeout, "timeout", time.Hour, "When to give up.")
	_ = flags.Parse(os.Args[1:])
	log.SetLogger(klog.Background())
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "queuebench:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	if o.kubeconfig == "" || o.workloads < 1 || o.workers < 1 {
		return errors.New("--kubeconfig is required, and --workloads and --workers must be positive")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	c, err := connect(o.kubeconfig)
	if err != nil {
		return err
	}
	if err := createQueues(ctx, c, o.preempt); err != nil {
		return err
	}
	events, err := watchWorkloads(ctx, c)
	if err != nil {
		return err
	}
	defer events.Stop()

	workloads := newWorkloads(o.workloads)
	books, jobs := newBooks(), newJobs(c)
	start, created := time.Now(), make(chan struct{})
	var creation time.Duration
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(created)
		err := createAll(ctx, c, workloads, o.workers)
		creation = time.Since(start)
		return err
	})
	for range o.workers {
		group.Go(func() error {
			if o.backlog {
				<-created
			}
			return jobs.work(ctx)
		})
	}
	group.Go(func() error {
		defer jobs.queue.ShutDown()
		return follow(ctx, events, books, jobs, o.workloads)
	})
	if err := group.Wait(); err != nil {
		return fmt.Errorf("with %d of %d Workloads finished: %w", books.finished, o.workloads, err)
	}
	total := time.Since(start)
	fmt.Printf("%d Workloads in %d ClusterQueues and %d cohorts\n", o.workloads, cohorts*queuesPerCohort, cohorts)
	fmt.Printf("created in       %.2f s\n", creation.Seconds())
	fmt.Printf("total time       %.2f s\n", total.Seconds())
	fmt.Printf("admissions       %d, %.1f per second\n", books.admissions, float64(books.admissions)/total.Seconds())
	fmt.Printf("evictions        %d\n", books.evictions)
	fmt.Printf("most waiting     %d\n", books.mostWaiting)
	fmt.Printf("Workload writes  %.2f each, with the benchmark's own\n", float64(books.writes)/float64(o.workloads))
	fmt.Println("quota was never exceeded")
	return nil
}

func connect(kubeconfig string) (client.WithWatch, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), kueue.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

func createAll(ctx context.Context, c client.Client, workloads []*kueue.Workload, workers int) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range workers {
		group.Go(func() error {
			for i := taken.Add(1); i <= int64(len(workloads)); i = taken.Add(1) {
				if err := c.Create(ctx, workloads[i-1]); err != nil {
					return fmt.Errorf("creating a Workload: %w", err)
				}
			}
			return nil
		})
	}
	return group.Wait()
}
