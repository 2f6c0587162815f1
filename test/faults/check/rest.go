package check

import (
	"fmt"
	"maps"
	"slices"
)

// Holding is what a copy may hold that cannot be made again.
type Holding int

// A claim or a StatefulSet holds data, and a Namespace or a CRD a member's own objects.
const (
	HoldsNothing Holding = iota
	HoldsData
	HoldsObjects
)

// Object is a template or a copy.
type Object struct {
	// Template is the template's UID.
	Template string
	Serial   Serial
	// Content stands for the fields that its writer edits.
	Content string
	// Counted is set for a kind with replicas, and Custom for one of which the hub cannot tell whether it has pods.
	Counted, Custom bool
	Replicas, Ready int32
	// Policy names the one policy that may select it, and Needs the object that it depends on.
	Policy, Needs string
	// Overridden is set if the override selects it. Override is the value that a copy has got from that.
	Overridden bool
	Override   string
	Holds      Holding
	// Released is set for a copy that the hub has let go.
	Released bool
	// Loose is set if a quota, a conflict or its own end decides where it is. It must only leave nothing behind.
	Loose bool
	// Busy says what it is in the middle of, such as running to its end or being deleted.
	Busy string
}

// Policy is what a propagation policy asks for.
type Policy struct {
	Clusters               []string
	Divided, PropagateDeps bool
}

// Binding is where the hub has decided that a template goes.
type Binding struct {
	// Template is the template's UID.
	Template string
	// Shares has the replicas by cluster.
	Shares map[string]int32
	// RequiredBy has the clusters of each object that depends on the template.
	RequiredBy map[string][]string
	// Leaving are the clusters whose copies wait for a replacement.
	Leaving []string
}

// Wanted returns the clusters that are to have a copy, sorted.
func (b Binding) Wanted() []string {
	wanted := slices.AppendSeq(slices.Clone(b.Leaving), maps.Keys(b.Shares))
	for _, clusters := range b.RequiredBy {
		wanted = append(wanted, clusters...)
	}
	slices.Sort(wanted)
	return slices.Compact(wanted)
}

func (b Binding) wants(template, cluster string) bool {
	return b.Template == template && slices.Contains(b.Wanted(), cluster)
}

// Withdrawal is one entry of a stored Withdrawal.
type Withdrawal struct {
	Object, Template, Cluster string
	Retained                  bool
	// Found is set if the hub heard of the copy only after its template had gone, so nobody has chosen to delete it.
	Found bool
}

// Fleet is what the hub and the members hold. Templates, bindings and copies are keyed by the object's kind and name.
type Fleet struct {
	Templates   map[string]Object
	Policies    map[string]Policy
	Bindings    map[string]Binding
	Withdrawals []Withdrawal
	// Overrides has the value that the override sets on each cluster.
	Overrides map[string]string
	// Copies are by cluster.
	Copies map[string]map[string]Object
}

// Rest checks that bindings follow the templates and policies, and members the bindings, with nothing left over.
func Rest(f Fleet) []string {
	var v findings
	for _, w := range f.Withdrawals {
		// An entry is written before its binding. If a fault comes between, and the drop is then called off, it stays.
		if !w.Retained && !f.Bindings[w.Object].wants(w.Template, w.Cluster) {
			v.add("the Withdrawal of %s from %s remains", w.Object, w.Cluster)
		}
	}
	for name, template := range f.Templates {
		if template.Busy != "" {
			v.add("%s is %s", name, template.Busy)
		}
		if policy, selected := f.Policies[template.Policy]; selected && !template.Loose {
			v.placement(f, name, policy)
		}
	}
	for name, b := range f.Bindings {
		if f.Templates[name].Template != b.Template {
			v.add("the binding of %s has outlived its template", name)
			continue
		}
		if !f.Templates[name].Loose {
			v.delivery(f, name)
		}
	}
	for cluster, copies := range f.Copies {
		for name, held := range copies {
			if held.Busy != "" {
				v.add("%s is %s on %s", name, held.Busy, cluster)
			} else if !f.Bindings[name].wants(held.Template, cluster) {
				v.unwanted(f, name, cluster)
			}
		}
	}
	slices.Sort(v)
	return v
}

type findings []string

func (v *findings) add(format string, args ...any) { *v = append(*v, fmt.Sprintf(format, args...)) }

// unwanted judges a copy that no binding wants. It may stay only for what it holds, on record and with no pods.
func (v *findings) unwanted(f Fleet, name, cluster string) {
	held := f.Copies[cluster][name]
	entry := Withdrawal{Object: name, Template: held.Template, Cluster: cluster, Retained: true}
	retained := slices.Contains(f.Withdrawals, entry)
	entry.Found = true
	found := slices.Contains(f.Withdrawals, entry)
	_, selected := f.Policies[f.Templates[name].Policy]
	_, placed := f.Bindings[name].Shares[cluster]
	switch {
	case held.Holds == HoldsObjects && placed && !selected:
		// A new template has inherited it, and lost its policy before the copy was written.
	case held.Holds == HoldsNothing || !retained && !found && !held.Released:
		v.add("orphan: %s on %s, of UID %s and at serial %d", name, cluster, held.Template, held.Serial)
	case held.Ready > 0:
		v.add("%s is kept on %s for its data, and still runs %d pods", name, cluster, held.Ready)
	case retained && held.Holds == HoldsData && f.Templates[name].Template != held.Template:
		v.add("%s is retained on %s, although its template was deleted", name, cluster)
	}
}

// placement compares the binding of a selected template with its policy.
func (v *findings) placement(f Fleet, name string, policy Policy) {
	template := f.Templates[name]
	b, bound := f.Bindings[name]
	if !bound {
		v.add("%s has a policy and no binding", name)
		return
	}
	if slices.ContainsFunc(b.Leaving, func(cluster string) bool { return template.Counted || !f.holdsWorkload(cluster) }) {
		v.add("%s is still leaving %v", name, b.Leaving)
		return
	}
	divided := policy.Divided && template.Counted
	right := divided || len(b.Shares) == len(policy.Clusters)
	var total int32
	for cluster, share := range b.Shares {
		total += share
		right = right && slices.Contains(policy.Clusters, cluster) && (divided || share == template.Replicas)
	}
	if !right || divided && total != template.Replicas {
		v.add("%s has %d replicas and the policy %+v, but is bound to %v", name, template.Replicas, policy, b.Shares)
	}
	if _, exists := f.Templates[template.Needs]; exists && policy.PropagateDeps {
		if got := slices.Sorted(slices.Values(f.Bindings[template.Needs].RequiredBy[name])); !slices.Equal(got, b.Wanted()) {
			v.add("%s is bound to %v, but requires %s on %v", name, b.Wanted(), template.Needs, got)
		}
	}
}

// holdsWorkload reports whether a workload with no policy is held on a cluster. What it may use need not leave before it.
func (f Fleet) holdsWorkload(cluster string) bool {
	for name, template := range f.Templates {
		if _, selected := f.Policies[template.Policy]; !selected && (template.Counted || template.Custom) && f.Bindings[name].wants(template.Template, cluster) {
			return true
		}
	}
	return false
}

// delivery compares copies and status with a binding.
func (v *findings) delivery(f Fleet, name string) {
	template, b := f.Templates[name], f.Bindings[name]
	for parent := range b.RequiredBy {
		// A parent with no policy is held, and keeps what it needed before.
		policy, selected := f.Policies[f.Templates[parent].Policy]
		if _, bound := f.Bindings[parent]; !bound || selected && (!policy.PropagateDeps || f.Templates[parent].Needs != name) {
			v.add("%s is still required by %s", name, parent)
		}
	}
	_, selected := f.Policies[template.Policy]
	if !selected {
		// Its own copies are held as they were, which may be not yet made.
		b.Shares = nil
	}
	b.Leaving = nil
	var ready int32
	for _, cluster := range b.Wanted() {
		held, found := f.Copies[cluster][name]
		ready += held.Ready
		switch {
		case !found:
			v.add("%s is missing from %s", name, cluster)
		case held.Released:
			v.add("%s is wanted on %s, and was not taken back", name, cluster)
		case template.Overridden && held.Override != f.Overrides[cluster]:
			v.add("%s has the override %q on %s, and not %q", name, held.Override, cluster, f.Overrides[cluster])
		case held.Serial != template.Serial || held.Content != template.Content:
			v.add("%s is at serial %d with %q, but on %s at %d with %q", name, template.Serial, template.Content, cluster, held.Serial, held.Content)
		case held.Replicas != b.Shares[cluster]:
			v.add("%s has %d replicas on %s, and a share of %d", name, held.Replicas, cluster, b.Shares[cluster])
		}
	}
	if selected && ready != template.Ready {
		v.add("%s has %d ready replicas, and the hub shows %d", name, ready, template.Ready)
	}
}
