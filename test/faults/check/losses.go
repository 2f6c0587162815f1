package check

import "slices"

// Data checks that a bound claim went only after its template was deleted. For a claim that a StatefulSet made, that is
// a template of the StatefulSet's name, deleted since the claim was last at rest.
func Data(history []Revision, deletions []Deletion) []string {
	var v findings
	for _, d := range deletions {
		deletesIt := func(r Revision) bool {
			if r.Binding || r.Template == "" || r.Serial != Absent || r.Number > d.Noticed {
				return false
			}
			return r.Template == d.Template || r.Object == d.Owner && r.Number > d.Settled
		}
		if d.Data && !slices.ContainsFunc(history, deletesIt) {
			v.add("data lost: the bound claim %s went from %s by revision %d, and nobody had deleted its template", d.Object, d.Cluster, d.Noticed)
		}
	}
	return v
}

// Own is an object that a member's own user made.
type Own struct {
	Object, Cluster string
	// Made is its resource version at first, and Found the one that it has now, if it exists.
	Made, Found string
}

// Foreign checks that what the hub did not place is still there, and as it was.
func Foreign(objects []Own) []string {
	var v findings
	for _, own := range objects {
		switch own.Found {
		case own.Made:
		case "":
			v.add("foreign object deleted: %s went from %s", own.Object, own.Cluster)
		default:
			v.add("foreign object changed: %s on %s was made at version %s, and is at %s", own.Object, own.Cluster, own.Made, own.Found)
		}
	}
	return v
}
