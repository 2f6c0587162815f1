package main

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

// reports sends an agent's reports for the length of one watch. As in flotilla-agent, an edit overtakes the first list.
type reports struct {
	queue   priorityqueue.PriorityQueue[*work]
	agent   *agent
	work    func()
	running sync.WaitGroup

	mu sync.Mutex
	// owed is this agent's part of the tally's unreported Works.
	owed int64
}

// newReports calls failed if a report does not arrive, so that the agent lists again.
func newReports(ctx context.Context, a *agent, failed func()) *reports {
	r := &reports{queue: priorityqueue.New[*work](""), agent: a}
	r.work = func() {
		for {
			w, stopped := r.queue.Get()
			if stopped {
				return
			}
			if a.report(ctx, w) != nil {
				failed()
				return
			}
			r.queue.Done(w)
			r.owe(-1)
		}
	}
	return r
}

func (r *reports) add(w *work, edit bool) {
	r.owe(1)
	if edit {
		r.queue.Add(w)
	} else {
		r.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(-1)}, w)
	}
}

func (r *reports) owe(n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.owed += n
	r.agent.tally.unreported.Add(n)
}

func (r *reports) start() {
	for range agentWorkers {
		r.running.Go(r.work)
	}
}

func (r *reports) stop() {
	r.queue.ShutDown()
	r.running.Wait()
	r.owe(-r.owed)
}
