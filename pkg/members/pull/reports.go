package pull

import (
	"context"
	"encoding/json"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
)

// After a batch that was not full, the agent lets the next one gather for some multiple of the time that it took, or as the
// hub asks.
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
	if e.unsent {
		return
	}
	line := &s.news
	if e.repeated {
		line = &s.repeats
	} else {
		nudge(s.urgent)
	}
	e.unsent, *line = true, append(*line, key)
	nudge(s.due)
}

// line returns the reports whose turn it is.
func (s *source) line() *[]object.Key {
	if len(s.news) > 0 {
		return &s.news
	}
	return &s.repeats
}

// sent is a report on its way.
type sent struct {
	key      object.Key
	about    *workv1alpha1.Work
	status   *workv1alpha1.WorkStatus
	repeated bool
}

// take returns the oldest reports that fit in a batch, news first, also encoded, and whether any are left.
func (s *source) take() (taken []sent, reports []json.RawMessage, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for size := 0; len(*s.line()) > 0 && len(reports) < maxReports; *s.line() = (*s.line())[1:] {
		key := (*s.line())[0]
		e := s.entries[key]
		if e == nil || !e.unsent {
			continue
		}
		encoded, err := json.Marshal(report{Name: e.work.Name, ResourceVersion: e.work.ResourceVersion, Status: *e.reported})
		if size += len(encoded); size > maxBatchBytes/2 && len(reports) > 0 {
			break
		}
		one := sent{key, e.work, e.reported, e.repeated}
		if e.unsent, e.repeated = false, false; err != nil {
			klog.ErrorS(nil, "Cannot encode a report", "work", e.work.Name)
			continue
		}
		taken, reports = append(taken, one), append(reports, encoded)
	}
	return taken, reports, len(*s.line()) > 0
}

// putBack is for a batch that did not arrive. A Work that has been replaced since gets a new report anyway.
func (s *source) putBack(taken []sent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range taken {
		if e := s.entries[one.key]; e != nil && e.reported != nil {
			if !e.unsent && e.reported == one.status {
				e.repeated = one.repeated
			}
			s.enlist(one.key, e)
		}
	}
}

// arrived gives each Work the status that the hub has taken, as the watch does not.
func (s *source) arrived(taken []sent, refused map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range taken {
		if e := s.entries[one.key]; e != nil && e.work == one.about && refused[e.work.Name] == "" {
			e.work = new(*e.work)
			e.work.Status = *one.status
		}
	}
}

// interruption returns what ends the gap after the next batch early: news do, if that batch has only repeats.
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
	attempts := retries{what: "report on its Works"}
	for ctx.Err() == nil {
		// The mark is read first, so that it is never that of a list which is newer than the reports.
		reporter, interrupt := s.watches.reporter(), s.interruption()
		taken, reports, more := s.take()
		if len(reports) == 0 {
			select {
			case <-ctx.Done():
			case <-s.due:
			}
			continue
		}
		start := time.Now()
		answer, err := s.hub.putReports(ctx, batch{Reports: reports, Reporter: reporter})
		if err != nil {
			if !apierrors.IsTooManyRequests(err) {
				s.watches.doubt(reporter)
			}
			s.putBack(taken)
			sleep(ctx, attempts.failed(ctx, err, lastRetry), nil)
			continue
		}
		attempts.succeeded(ctx)
		s.arrived(taken, answer.Refused)
		for name, why := range answer.Refused {
			klog.FromContext(ctx).Info("The hub has refused a report", "work", name, "cause", why)
		}
		if !more {
			select {
			case <-ctx.Done():
			case <-interrupt:
				nudge(s.urgent)
			case <-time.After(min(max(gapFactor*time.Since(start), shortestGap, answer.Gap.Duration), longestGap)):
			}
		}
	}
}
