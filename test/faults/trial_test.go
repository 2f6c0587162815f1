package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/faults/check"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// trial is one run of faults against a fleet that is written to and watched.
type trial struct {
	injector
	workload workload
	copies   *copyWatch
	readers  []*workReader
	// seen is what the hub and the members held at the last look, by server.
	seen map[string][]client.Object
	tally
}

// tally says how much a trial has tried.
type tally struct {
	Faults, Handovers, Exits            int
	Acknowledged, Unanswered, Deletions int
	WorkEvents, Forwarded               int
	SlowestRest, Took                   time.Duration
}

// runTrial stops at the first round that has violations, and returns them.
func runTrial(agent harness.Command, seed uint64, count int) (violations []string, _ tally) {
	GinkgoHelper()
	fmt.Printf("\nSeed %d, %d faults\n", seed, count)
	f := startFleet(agent)
	t := &trial{injector: injector{fleet: f}, workload: newWorkload(seed, f.hubs), copies: watchCopies(f), readers: readWorks(f)}
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			history, _, _ := t.journal.read(0)
			AddReportEntry(fmt.Sprintf("The logs of seed %d", seed), t.saveLogs(map[string]string{
				"faults": strings.Join(t.diary, "\n"), "objects": asYAML(t.seen), "revisions": asYAML(history), "steps": asYAML(t.workload.steps()),
			}))
		}
	})
	create(f.hubs[0].api, ns.Object())
	Eventually(func() error {
		t.tend()
		return t.workload.populate()
	}, harness.Patience).Should(Succeed())
	violations = t.judge()

	started := time.Now()
	for _, round := range rounds(seed, count) {
		if len(violations) > 0 {
			break
		}
		func() {
			defer t.workload.start()()
			t.inject(round)
		}()
		violations = t.judge()
		t.Faults, t.Exits, t.Took = t.Faults+len(round), t.exits, time.Since(started).Round(time.Second)
		fmt.Printf("%+v\n", t.tally)
	}
	return violations, t.tally
}

// judge waits for the fleet to come to rest, and runs every check on all that has happened.
func (t *trial) judge() (violations []string) {
	started, noted := time.Now(), ""
	for ; time.Since(started) < 2*harness.Patience; time.Sleep(500 * time.Millisecond) {
		t.tend()
		var err error
		if violations, err = t.look(); err == nil {
			t.SlowestRest = max(t.SlowestRest, time.Since(started).Round(time.Second))
			break
		}
		if violations = []string{"no rest: " + err.Error()}; violations[0] != noted {
			noted = violations[0]
			t.note("%s", noted)
		}
	}
	return append(violations, t.crashes...)
}

// look fails until the fleet is at rest and the watches have caught up with it.
func (t *trial) look() ([]string, error) {
	// The revision comes first: a binding that changes during the look is then not taken to have been at rest.
	revision := t.journal.now(ctx)
	state, copies, err := t.snapshot()
	if err != nil {
		return nil, err
	}
	if unrest := check.Rest(state); len(unrest) > 0 {
		return nil, errors.New(strings.Join(unrest, "; "))
	}
	if err := errors.Join(schedulable(t.hubs[0].api), t.workload.reread()); err != nil {
		return nil, err
	}
	var streams []check.Stream
	t.WorkEvents, t.Forwarded = 0, 0
	for _, reader := range t.readers {
		stream, forwarded, complete := reader.read()
		if !complete {
			return nil, fmt.Errorf("%s is behind the list of Works", stream.Reader)
		}
		streams = append(streams, stream)
		t.WorkEvents, t.Forwarded = t.WorkEvents+len(stream.Events), t.Forwarded+forwarded
	}
	if !t.copies.rest(copies, revision) {
		return nil, errors.New("the watches of the members are behind their lists")
	}
	deletions, steps := t.copies.read(), t.workload.steps()
	var history []check.Revision
	now := t.journal.now(ctx)
	t.await(func() (complete bool) {
		history, t.Handovers, complete = t.journal.read(now)
		return complete
	})

	outcomes := map[check.Outcome]int{}
	for _, step := range steps {
		outcomes[step.Outcome]++
	}
	t.Acknowledged, t.Unanswered, t.Deletions = outcomes[check.Acknowledged], outcomes[check.Unanswered], len(deletions)
	return slices.Concat(check.Writes(steps), check.Deletions(history, deletions), check.Watches(streams)), nil
}

// snapshot reads the hub and the members, and also returns the UIDs of the copies.
func (t *trial) snapshot() (state check.Fleet, copies []types.UID, failure error) {
	t.seen = map[string][]client.Object{}
	list := func(server *node, selector client.ListOption, lists ...client.ObjectList) (all []client.Object) {
		for _, list := range lists {
			items, err := itemsOf(ctx, server, list, selector)
			all, failure = append(all, items...), errors.Join(failure, err)
		}
		t.seen[server.name] = append(t.seen[server.name], all...)
		return all
	}
	state = check.Fleet{
		Templates: map[string]check.Object{}, Policies: map[string]check.Policy{}, Bindings: map[string]check.Binding{},
		Copies: map[string]map[string]check.Object{},
	}
	hub, everything := t.hubs[0], &client.ListOptions{}
	for _, obj := range list(hub, ours, templateLists()...) {
		state.Templates[obj.GetName()] = describeTemplate(obj)
	}
	for _, obj := range list(hub, everything, &policyv1alpha1.PropagationPolicyList{}, &policyv1alpha1.ClusterPropagationPolicyList{}) {
		state.Policies[obj.GetName()] = describePolicy(obj)
	}
	for _, obj := range list(hub, everything, &workv1alpha2.ResourceBindingList{}, &workv1alpha2.ClusterResourceBindingList{}) {
		name, b := describeBinding(obj)
		state.Bindings[name] = b
	}
	for _, obj := range list(hub, everything, &flotillav1alpha1.WithdrawalList{}) {
		spec := obj.(*flotillav1alpha1.Withdrawal).Spec
		for _, entry := range spec.Entries {
			state.Withdrawals = append(state.Withdrawals, check.Withdrawal{Object: spec.Resource.Name, Template: string(entry.TemplateUID), Cluster: entry.Cluster})
		}
	}
	for _, member := range t.members {
		state.Copies[member.name] = map[string]check.Object{}
		for _, obj := range list(member, ours, templateLists()...) {
			state.Copies[member.name][obj.GetName()], copies = describeCopy(obj), append(copies, obj.GetUID())
		}
	}
	return state, copies, failure
}

func asYAML(value any) string {
	GinkgoHelper()
	text, err := yaml.Marshal(value)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}
