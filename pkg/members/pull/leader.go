package pull

import (
	"context"
	"sync"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
)

// leadership is this replica's hold on the Lease, on the member, that lets it change the member.
type leadership struct {
	lock resourcelock.Interface
	// working is held while something is done in a term, so that the Lease is not released under it.
	working sync.Mutex

	mu sync.Mutex
	// term is nil until the Lease is first won, and ends when it is lost. next is closed when another begins.
	term  context.Context
	fence leader.Fence
	next  chan struct{}
}

// run competes for the Lease until ctx ends, and calls won at the start of each term.
func (l *leadership) run(ctx context.Context, won func()) error {
	logger := klog.FromContext(ctx).WithValues("lease", l.lock.Describe())
	return leader.RunOnMember(ctx, "The agent", l.lock, func(term context.Context, fence leader.Fence) error {
		logger.Info("This replica of the agent acts for the cluster")
		l.mu.Lock()
		close(l.next)
		l.term, l.fence, l.next = term, fence, make(chan struct{})
		l.mu.Unlock()
		won()
		<-term.Done()
		l.working.Lock()
		defer l.working.Unlock()
		if ctx.Err() == nil {
			logger.Info("The agent has lost its Lease, and changes nothing until it has it back")
		}
		return nil
	})
}

// current returns the running term, or else nil and a channel that is closed when one begins.
func (l *leadership) current() (context.Context, leader.Fence, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.term == nil || l.term.Err() != nil || !l.fence.Open() {
		return nil, leader.Fence{}, l.next
	}
	return l.term, l.fence, nil
}

// whileLeading calls work in each term, and cancels it at the term's end, until ctx ends or work returns on its own.
func (l *leadership) whileLeading(ctx context.Context, work func(context.Context, leader.Fence)) {
	for ctx.Err() == nil {
		term, fence, next := l.current()
		if term == nil {
			select {
			case <-next:
			case <-ctx.Done():
			}
			continue
		}
		both, cancel := context.WithCancel(ctx)
		unlink := context.AfterFunc(term, cancel)
		l.working.Lock()
		work(both, fence)
		l.working.Unlock()
		cancel()
		if unlink() {
			return
		}
	}
}
