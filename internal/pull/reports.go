package pull

import (
	"context"
	"encoding/json"
	"time"

	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/internal/agent"
	"github.com/flotilla-federation/flotilla/internal/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// After a batch that was not full, the agent lets the next one gather for some multiple of the time that it took.
const (
	shortestGap = 100 * time.Millisecond
	longestGap  = 5 * time.Second
	gapFactor   = 4
)

// Report implements agent.Source. Generations begin again when a hub restarts, so a report is tied to a resource
// version: otherwise it could pass for one about content that the agent has not seen.
func (s *source) Report(_ context.Context, key object.Key, about *workv1alpha1.Work, status workv1alpha1.WorkStatus) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	if e == nil || agent.ManifestOf(e.work) != agent.ManifestOf(about) {
		return nil
	}
	e.reported = &status
	s.enlist(key, e)
	return nil
}

func (s *source) enlist(key object.Key, e *entry) {
	if !e.unsent {
		e.unsent, s.unsent = true, append(s.unsent, key)
		nudge(s.due)
	}
}

// take returns the oldest reports that fit in a batch, with their keys, and whether any are left.
func (s *source) take() (keys []object.Key, reports []json.RawMessage, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for size := 0; len(s.unsent) > 0 && len(reports) < maxReports; s.unsent = s.unsent[1:] {
		key := s.unsent[0]
		e := s.entries[key]
		if e == nil || !e.unsent {
			continue
		}
		encoded, err := json.Marshal(report{Name: e.work.Name, ResourceVersion: e.work.ResourceVersion, Status: *e.reported})
		if size += len(encoded); size > maxBatchBytes/2 && len(reports) > 0 {
			break
		}
		if e.unsent = false; err != nil {
			klog.ErrorS(nil, "Cannot encode a report", "work", e.work.Name)
			continue
		}
		keys, reports = append(keys, key), append(reports, encoded)
	}
	return keys, reports, len(s.unsent) > 0
}

// putBack is for a batch that did not arrive. A Work that has been replaced since gets a new report anyway.
func (s *source) putBack(keys []object.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range keys {
		if e := s.entries[key]; e != nil && e.reported != nil {
			s.enlist(key, e)
		}
	}
}

// sendReports sends one batch at a time, until ctx ends.
func (s *source) sendReports(ctx context.Context) {
	attempts := retries{what: "report on its Works"}
	for ctx.Err() == nil {
		keys, reports, more := s.take()
		if len(reports) == 0 {
			select {
			case <-ctx.Done():
			case <-s.due:
			}
			continue
		}
		start := time.Now()
		answer, err := s.hub.putReports(ctx, reports)
		if err != nil {
			s.putBack(keys)
			sleep(ctx, attempts.failed(ctx, err, lastRetry), nil)
			continue
		}
		attempts.succeeded(ctx)
		for name, why := range answer.Refused {
			klog.FromContext(ctx).Info("The hub has refused a report", "work", name, "cause", why)
		}
		if !more {
			sleep(ctx, min(max(gapFactor*time.Since(start), shortestGap), longestGap), nil)
		}
	}
}
