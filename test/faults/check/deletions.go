package check

import (
	"cmp"
	"fmt"
	"slices"
)

// Revision is one change in the hub's etcd, to a template, a binding or a Cluster.
type Revision struct {
	Number int64
	// Unjoined names a Cluster that is being deleted, or has gone.
	Unjoined string
	// Object is the template's name, and Template its UID.
	Object, Template string
	// Binding is set for a change to the binding, which then wants Clusters. Otherwise the template is at Serial.
	Binding  bool
	Clusters []string
	Serial   Serial
}

// Deletion is a copy that went from a member.
type Deletion struct {
	Object, Cluster, Template string
	// Serial is the content that the copy was last seen with.
	Serial Serial
	// Settled is a revision at which the fleet was at rest with this copy in it, or 0.
	Settled int64
	// Noticed is a revision that was read after the copy had gone.
	Noticed int64
	// Pinned is set if no user has done anything that could move the object.
	Pinned bool
	// Data is set for a claim that was bound. Owner names the StatefulSet that made it, if it is no copy.
	Data  bool
	Owner string
}

// Deletions checks that each copy went for a reason: its template was deleted, its binding dropped the cluster, or
// the cluster was unjoined. The drop must come after the content that the copy had, and after any rest that it
// outlasted, and before it went. The binding may want the cluster again by then, since no agent can take back a request.
func Deletions(history []Revision, deletions []Deletion) (violations []string) {
	byTemplate := map[string][]Revision{}
	for _, revision := range history {
		byTemplate[revision.Template] = append(byTemplate[revision.Template], revision)
	}
	for _, d := range deletions {
		// The revisions of Clusters have no template.
		relevant := slices.SortedFunc(slices.Values(slices.Concat(byTemplate[d.Template], byTemplate[""])), byNumber)
		if d.Owner == "" && (d.Pinned || !justified(d, relevant)) {
			violations = append(violations, fmt.Sprintf("wanted copy deleted: %s of UID %s went from %s at serial %d, by revision %d",
				d.Object, d.Template, d.Cluster, d.Serial, d.Noticed))
		}
	}
	return violations
}

func byNumber(a, b Revision) int { return cmp.Compare(a.Number, b.Number) }

func justified(d Deletion, history []Revision) bool {
	var wanted, dropped, written bool
	for _, revision := range history {
		switch {
		case revision.Number > d.Noticed:
		case revision.Unjoined != "":
			dropped = dropped || revision.Unjoined == d.Cluster && revision.Number > d.Settled
		case revision.Binding:
			wants := slices.Contains(revision.Clusters, d.Cluster)
			dropped = dropped || wanted && !wants && revision.Number > d.Settled
			wanted = wants
		case revision.Serial == Absent:
			return true
		case revision.Serial == d.Serial && !written:
			// The copy got this content, so it was wanted after every drop so far.
			dropped, written = false, true
		}
	}
	return dropped
}
