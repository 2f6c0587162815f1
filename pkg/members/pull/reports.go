package pull

import (
	"context"
	"encoding/json"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/task"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
)

// Report implements agent.Source. Generations begin again when a hub restarts, so a report is tied to a resource
// version: otherwise it could be taken for a report on content that the agent has not seen.
func (s *source) Report(_ context.Context, key object.Key, about *workv1alpha1.Work, status workv1alpha1.WorkStatus) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	if e == nil || agent.ManifestOf(e.work) != agent.ManifestOf(about) {
		return nil
	}
	e.reported = &status
	s.enqueue(key, e)
	return nil
}

func (s *source) enqueue(key object.Key, e *entry) {
	if e.unsent {
		return
	}
	queue := &s.changes
	if e.repeated {
		queue = &s.repeats
	} else {
		task.Notify(s.urgent)
	}
	e.unsent, *queue = true, append(*queue, key)
	task.Notify(s.due)
}

// queue returns the queue to take from next. Changes have priority over repeats.
func (s *source) queue() *[]object.Key {
	if len(s.changes) > 0 {
		return &s.changes
	}
	return &s.repeats
}

// sentReport is a report in a batch that is in flight.
type sentReport struct {
	key      object.Key
	about    *workv1alpha1.Work
	status   *workv1alpha1.WorkStatus
	repeated bool
}

// take returns the oldest reports that fit in a batch, both as they are and encoded, and whether any are left.
func (s *source) take() (taken []sentReport, reports []json.RawMessage, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for size := 0; len(*s.queue()) > 0 && len(reports) < protocol.MaxReports; *s.queue() = (*s.queue())[1:] {
		key := (*s.queue())[0]
		e := s.entries[key]
		if e == nil || !e.unsent {
			continue
		}
		encoded, err := json.Marshal(protocol.Report{Name: e.work.Name, ResourceVersion: e.work.ResourceVersion, Status: *e.reported})
		if size += len(encoded); size > protocol.MaxBatchBytes/2 && len(reports) > 0 {
			break
		}
		one := sentReport{key, e.work, e.reported, e.repeated}
		if e.unsent, e.repeated = false, false; err != nil {
			klog.ErrorS(nil, "Cannot encode a report", "work", e.work.Name)
			continue
		}
		taken, reports = append(taken, one), append(reports, encoded)
	}
	return taken, reports, len(*s.queue()) > 0
}

// requeue queues the reports of a failed batch again. A Work that has been replaced since gets a new report anyway.
func (s *source) requeue(taken []sentReport) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range taken {
		if e := s.entries[one.key]; e != nil && e.reported != nil {
			if !e.unsent && e.reported == one.status {
				e.repeated = one.repeated
			}
			s.enqueue(one.key, e)
		}
	}
}

// markSent stores in each Work the status that the hub has accepted, because the watch leaves that update out.
func (s *source) markSent(taken []sentReport, rejected map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range taken {
		if e := s.entries[one.key]; e != nil && e.work == one.about && rejected[e.work.Name] == "" {
			e.work = new(*e.work)
			e.work.Status = *one.status
		}
	}
}

// interruption returns a channel that ends the wait after the next batch early. A change does so if that batch has only repeats.
func (s *source) interruption() <-chan struct{} {
	select {
	case <-s.urgent:
		return nil
	default:
		return s.urgent
	}
}

// sendReports sends one batch at a time, until ctx ends.
func (s *source) sendReports(ctx context.Context) {
	attempts := retrier{what: "report on its Works"}
	for ctx.Err() == nil {
		// The id is read first, so that it never belongs to a list that is newer than the reports.
		reporter, interrupt := s.echoes.reporter(), s.interruption()
		taken, reports, more := s.take()
		if len(reports) == 0 {
			select {
			case <-ctx.Done():
			case <-s.due:
			}
			continue
		}
		start := time.Now()
		result, err := s.hub.PutReports(ctx, reports, reporter)
		if err != nil {
			if !apierrors.IsTooManyRequests(err) {
				s.echoes.restartWatch(reporter)
			}
			s.requeue(taken)
			sleep(ctx, attempts.failed(ctx, err, longestRetry), nil)
			continue
		}
		attempts.succeeded(ctx)
		s.markSent(taken, result.Rejected)
		for name, why := range result.Rejected {
			klog.FromContext(ctx).Info("The hub has refused a report", "work", name, "cause", why)
		}
		if !more {
			select {
			case <-ctx.Done():
			case <-interrupt:
				task.Notify(s.urgent)
			case <-time.After(result.Delay(time.Since(start))):
			}
		}
	}
}
