package faults

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/faults/check"
)

const pullNamespace = clusterv1alpha1.ExecutionNamespacePrefix + pullMember

// workReader follows Works as an informer does: it resumes from its last version, and lists only after a 410.
type workReader struct {
	fleet *fleet
	// hubs take turns, each for at most a stint.
	hubs  []*node
	stint time.Duration

	mu     sync.Mutex
	stream check.Stream
	// forwarded counts the changes that came through a follower.
	forwarded int
}

// readWorks starts a reader of all Works on each hub, and one of the pull member's that keeps changing hubs. The
// stints of the first two outlast the time between bookmarks.
func readWorks(f *fleet) []*workReader {
	readers := []*workReader{{fleet: f, hubs: f.hubs, stint: requestTimeout, stream: check.Stream{Reader: "the roaming reader", Namespace: pullNamespace}}}
	for _, hub := range f.hubs {
		readers = append(readers, &workReader{fleet: f, hubs: []*node{hub}, stint: 20 * time.Second, stream: check.Stream{Reader: "the reader on " + hub.name}})
	}
	for _, r := range readers {
		background(r.run)
	}
	return readers
}

func (r *workReader) run(ctx context.Context) {
	for turn, expired := 0, true; ctx.Err() == nil; turn++ {
		limited, cancel := context.WithTimeout(ctx, r.stint)
		if hub := r.hubs[turn%len(r.hubs)]; expired {
			var list check.Event
			var err error
			if list, err = listWorks(limited, hub, r.stream.Namespace); err == nil {
				r.record(hub, list)
			}
			expired = err != nil
		} else {
			expired = apierrors.IsResourceExpired(r.follow(limited, hub))
		}
		cancel()
		time.Sleep(retryPause)
	}
}

func (r *workReader) follow(ctx context.Context, hub *node) error {
	from := strconv.FormatUint(r.stream.Events[len(r.stream.Events)-1].Version, 10)
	changes, err := hub.api.Watch(ctx, &workv1alpha1.WorkList{}, &client.ListOptions{
		Namespace: r.stream.Namespace, Raw: &metav1.ListOptions{ResourceVersion: from, AllowWatchBookmarks: true},
	})
	if err != nil {
		return err
	}
	defer changes.Stop()
	for event := range changes.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		work := event.Object.(*workv1alpha1.Work)
		r.record(hub, check.Event{Type: event.Type, Version: versionOf(work), Work: check.Work{Namespace: work.Namespace, Name: work.Name}})
	}
	return nil
}

func (r *workReader) record(hub *node, event check.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stream.Events = append(r.stream.Events, event)
	if _, follower := r.fleet.roles(); hub == follower && event.Work.Name != "" {
		r.forwarded++
	}
}

// read returns the stream so far, ended with a fresh list. It is complete if the watch has brought all that the list has.
func (r *workReader) read() (stream check.Stream, forwarded int, complete bool) {
	r.mu.Lock()
	stream, forwarded = r.stream, r.forwarded
	r.mu.Unlock()
	list, err := listWorks(ctx, r.hubs[0], stream.Namespace)
	if err != nil || len(stream.Events) == 0 {
		return stream, forwarded, false
	}
	reached := stream.Events[len(stream.Events)-1].Version
	complete = stream.Namespace != "" || reached >= list.Version
	for _, version := range list.Items {
		complete = complete && reached >= version
	}
	stream.Events = append(slices.Clip(stream.Events), list)
	return stream, forwarded, complete
}

func listWorks(ctx context.Context, hub *node, namespace string) (check.Event, error) {
	var list workv1alpha1.WorkList
	if err := hub.api.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return check.Event{}, err
	}
	event := check.Event{Type: check.Listed, Version: versionOf(&list), Items: map[check.Work]uint64{}}
	for _, work := range list.Items {
		event.Items[check.Work{Namespace: work.Namespace, Name: work.Name}] = versionOf(&work)
	}
	return event, nil
}

func versionOf(obj interface{ GetResourceVersion() string }) uint64 {
	version, err := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	Expect(err).NotTo(HaveOccurred())
	return version
}
