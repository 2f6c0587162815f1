// Scalebench measures a real hub with its default flags under a large fleet of simulated pull agents. It reads the
// hub's CPU and memory from /proc, so it runs on Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// shape is the size of a run.
type shape struct {
	clusters, workloads int
	// spread is how many clusters get each workload. The clusters form groups of that size.
	spread int
	// ownPolicies gives each workload a policy. Otherwise each group has one.
	ownPolicies bool
}

func (s shape) groups() int { return s.clusters / s.spread }

func main() {
	var s shape
	flags := flag.NewFlagSet("scalebench", flag.ExitOnError)
	program := flags.String("flotilla", "bin/flotilla", "The hub's program.")
	flags.IntVar(&s.clusters, "clusters", 100, "The number of clusters.")
	flags.IntVar(&s.workloads, "workloads", 100, "The number of Deployments.")
	flags.IntVar(&s.spread, "spread", 100, "How many clusters get each Deployment. It must divide --clusters.")
	flags.BoolVar(&s.ownPolicies, "own-policies", false, "Give each Deployment a policy of its own.")
	profiles := flags.String("profiles", "", "A folder for profiles of the hub's heap after each step.")
	timeout := flags.Duration("timeout", time.Hour, "When to give up.")
	_ = flags.Parse(os.Args[1:])
	if s.spread < 1 || s.workloads < 1 || s.clusters < s.spread || s.clusters%s.spread != 0 {
		fmt.Fprintln(os.Stderr, "scalebench: the sizes must be positive, and --spread must divide --clusters")
		os.Exit(2)
	}
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	// The simulation shares the machine with the hub, and should take little of its CPU.
	debug.SetGCPercent(400)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithTimeout(ctx, *timeout)
	err := run(ctx, s, *program, *profiles)
	cancel()
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "scalebench:", err)
		os.Exit(1)
	}
}
