package scheduler

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// These phrases identify the messages whose details change all the time.
const (
	phraseShort      = " more than is free"
	phraseBehind     = "waits for its turn in the StrictFIFO ClusterQueue "
	phrasePreempting = "waits for evicted Workloads to release their quota"
)

// shortfall is one resource that a pod set cannot get in one flavor.
type shortfall struct {
	set   *podSetRequest
	count int32
	flavorResource
	// earlier is what the pod sets before it take of the same flavor and resource.
	need, earlier, lack amount
	// neverFit is set if it lacks that much in an idle cohort, and earmarked if some is kept for a preemptor.
	neverFit, earmarked bool
}

// Explain says why a Workload waits, as of the last Decide. It reports false for one that is not in the queue or has
// not been tried. If Decide is never called, only a missing or inactive queue is explained.
func (s *State) Explain(key types.NamespacedName) (Explanation, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	if e == nil {
		return Explanation{}, false
	}
	why, known := e.explain()
	if !known && e.class != nil {
		// It may have been reported, and the caller now has nothing to write.
		e.wasReported = false
		e.queue.unexplained.Insert(e)
	}
	return why, known
}

func (e *entry) explain() (Explanation, bool) {
	if e.local == nil || e.heldQuota != nil {
		return Explanation{}, false
	}
	q, cl := e.queue, e.class
	switch {
	case e.workload.Spec.QueueName == "":
		return e.explanation(kueue.ReasonInadmissible, "the Workload names no LocalQueue"), true
	case e.local.object == nil:
		return e.explanation(kueue.ReasonInadmissible, fmt.Sprintf("LocalQueue %s does not exist", e.local.key.Name)), true
	case cl == nil:
		return e.explanation(kueue.ReasonInadmissible, strings.TrimPrefix(e.local.active().Message, cannotAdmit)), true
	case len(e.awaits) > 0 && q.preemptors.Has(e):
		var lacks []string
		for _, f := range e.awaits {
			if !f.lack.isZero() {
				lacks = append(lacks, fmt.Sprintf("%s more %s in flavor %s", f.lack.text(f.resource), f.resource, f.flavor))
			}
		}
		message := phrasePreempting
		if len(lacks) > 0 {
			message += ": it needs " + clauses(lacks)
		}
		return e.explanation(kueue.ReasonPending, message, phrasePreempting), true
	case !e.didNotFit() && !e.behindBlocker():
		return Explanation{}, false
	case cl.neverFit != "":
		return e.explanation(kueue.ReasonPending, cl.neverFit), true
	case e.behindBlocker():
		return e.explanation(kueue.ReasonPending, fmt.Sprintf("%s%s, where Workload %s is first and does not fit yet", phraseBehind, q.name, q.blocker.key), phraseBehind, phraseShort), true
	}
	return e.explanation(kueue.ReasonPending, describe(cl.short, q), phraseShort), true
}

// explanation compares a message with the stored one, which also counts as current if it has one of the phrases.
func (e *entry) explanation(reason, message string, phrases ...string) Explanation {
	c := meta.FindStatusCondition(e.workload.Status.Conditions, kueue.QuotaReserved)
	written := c != nil && c.Status == metav1.ConditionFalse && c.Reason == reason &&
		(c.Message == message || slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(c.Message, p) }))
	return Explanation{Reason: reason, Message: message, Unwritten: !written}
}

func describe(short []shortfall, q *clusterQueue) string {
	var items []string
	for _, f := range short {
		text := fmt.Sprintf("pod set %q needs %s %s in flavor %s", f.set.name, f.need.text(f.resource), f.resource, f.flavor)
		if f.count < f.set.count {
			text += fmt.Sprintf(" for its minCount of %d", f.count)
		}
		if !f.earlier.isZero() {
			text += fmt.Sprintf(" on top of %s for the pod sets before it", f.earlier.text(f.resource))
		}
		text += ", " + f.lack.text(f.resource)
		switch {
		case f.neverFit:
			text += fmt.Sprintf(" more than ClusterQueue %s can ever give", q.name)
		case f.earmarked:
			text += phraseShort + " and not held for a preempting Workload"
		default:
			text += phraseShort
		}
		items = append(items, text)
	}
	return clauses(items)
}

// clauses joins the first few items, since a queue can have thousands of flavors and resources, and a message is
// limited.
func clauses(items []string) string {
	const most, longest = 8, 1000
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, fmt.Sprintf("%.*s", longest, item))
	}
	if len(items) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(shown, "; ")
}
