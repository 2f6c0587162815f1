package check

import (
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/watch"
)

// Listed is the type of an Event that is a whole list.
const Listed watch.EventType = "LISTED"

// Work names a Work.
type Work struct{ Namespace, Name string }

// Event is one thing that a reader of Works received.
type Event struct {
	Type    watch.EventType
	Version uint64
	// Work is set for a change, and Items, with each Work's version, for a list.
	Work  Work
	Items map[Work]uint64
}

// Stream is all that one reader received. It lists, watches from the last version that it has, and lists again at will.
type Stream struct {
	Reader string
	// Namespace is empty for a reader of all Works.
	Namespace string
	Events    []Event
}

// Watches checks that no reader's watch skips, repeats or goes back, and that all readers saw one history.
//
// One leader's versions count its changes. A reader of all Works must thus see every number, and one of a namespace
// every change there that another reader saw.
func Watches(streams []Stream) (violations []string) {
	changes := map[uint64]Event{}
	for _, stream := range streams {
		for _, event := range stream.Events {
			if event.Type == Listed || event.Type == watch.Bookmark {
				continue
			}
			if other, seen := changes[event.Version]; seen && (other.Type != event.Type || other.Work != event.Work) {
				violations = append(violations, fmt.Sprintf("watch: version %d is both %s %v and %s %v", event.Version, other.Type, other.Work, event.Type, event.Work))
			}
			changes[event.Version] = event
		}
	}
	for _, stream := range streams {
		r := reader{namespace: stream.Namespace, changes: changes, works: map[Work]uint64{}}
		for _, event := range stream.Events {
			if fault := r.judge(event); fault != "" {
				violations = append(violations, fmt.Sprintf("watch: %s %s: %s %v at %d, after %d", stream.Reader, fault, event.Type, event.Work, event.Version, r.version))
			}
			r.take(event)
		}
	}
	return violations
}

// counterBits is the part of a version that counts changes. The rest is the leader's epoch.
const counterBits = 32

type reader struct {
	namespace string
	changes   map[uint64]Event
	version   uint64
	works     map[Work]uint64
}

func (r *reader) judge(event Event) string {
	_, known := r.works[event.Work]
	change := event.Type != Listed && event.Type != watch.Bookmark
	switch {
	case event.Version < r.version:
		return "went back"
	case event.Type == Listed:
		if event.Version == r.version && !maps.Equal(event.Items, r.works) {
			return "was told other Works than the list of that version has"
		}
	case change && event.Version == r.version:
		return "repeated"
	case event.Version>>counterBits != r.version>>counterBits:
		return "skipped to another leader's Works with no list"
	case r.missed(event, change):
		return "skipped"
	case change && known == (event.Type == watch.Added):
		return "skipped or repeated an addition or a deletion"
	}
	return ""
}

func (r *reader) missed(event Event, change bool) bool {
	last := event.Version
	if change {
		last--
	}
	for version := r.version + 1; version <= last; version++ {
		if r.namespace == "" || r.changes[version].Work.Namespace == r.namespace {
			return true
		}
	}
	return false
}

func (r *reader) take(event Event) {
	r.version = event.Version
	switch event.Type {
	case Listed:
		clear(r.works)
		maps.Copy(r.works, event.Items)
	case watch.Deleted:
		delete(r.works, event.Work)
	case watch.Added, watch.Modified:
		r.works[event.Work] = event.Version
	}
}
