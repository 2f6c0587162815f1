package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/test/faults/check"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// trial is one run of faults against a fleet that is written to and watched.
type trial struct {
	injector
	workload    workload
	memberUsers memberUsers
	copies      *copyWatch
	jobs        *jobWatch
	readers     []*workReader
	// seen is what the hub and the members held at the last check.
	seen *snapshot
	tally
}

// tally says how much a trial has tried.
type tally struct {
	Faults, Handovers, Exits            int
	Acknowledged, Unanswered, Deletions int
	WorkEvents, Forwarded               int
	// Retained and Foreign are summed over the rests.
	Retained, Foreign, Evictions int
	JobCopies, QueuedPods        int
	SlowestRest, Took            time.Duration
}

// runTrial stops at the first round that has violations, unless it is to go on, and returns them.
func runTrial(agent harness.Command, seed uint64, count int) (violations []string, _ tally) {
	GinkgoHelper()
	fmt.Printf("\nSeed %d, %d faults\n", seed, count)
	f := startFleet(agent)
	t := &trial{injector: injector{fleet: f, admin: newAdmin(f.hubs), lastAgent: 1}, workload: newWorkload(seed, f.hubs), memberUsers: memberUsers{random: rand.New(rand.NewPCG(seed, seed))}}
	// Widgets are defined by each server's own administrator.
	for _, server := range append(f.hubs[:1:1], f.members...) {
		create(server.api, ns.WidgetCRD())
	}
	t.jobs = watchJobs(f)
	t.copies, t.readers = watchCopies(f, t.jobs), readWorks(f)
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			history, _ := t.journal.read(0)
			AddReportEntry(fmt.Sprintf("The logs of seed %d", seed), t.saveLogs(map[string]string{
				"faults": strings.Join(t.timeline, "\n"), "objects": asYAML(t.seen), "revisions": asYAML(history), "steps": asYAML(t.workload.steps()),
				"changes": t.journal.changes(),
			}))
		}
	})
	create(f.hubs[0].api, ns.Object(), elsewhere.Object(), capped.Object())
	for _, member := range f.staying() {
		t.memberUsers.takeName(member)
	}
	Eventually(func() error {
		t.supervise()
		return t.workload.populate()
	}, harness.Patience).Should(Succeed())
	violations = t.checkAll()

	started := time.Now()
	for _, round := range rounds(seed, count) {
		if len(violations) > 0 && !*goOn {
			break
		}
		for _, member := range f.staying() {
			t.memberUsers.churn(member, t.seen.fleet.Copies[member.name])
		}
		func() {
			defer t.workload.start()()
			t.inject(round)
		}()
		for _, violation := range t.checkAll() {
			if !slices.Contains(violations, violation) {
				violations = append(violations, violation)
				fmt.Println(time.Now().Format(time.TimeOnly), violation)
			}
		}
		t.Faults, t.Exits, t.Took = t.Faults+len(round), t.exits, time.Since(started).Round(time.Second)
		fmt.Printf("%+v\n", t.tally)
	}
	return violations, t.tally
}

// checkAll waits for the fleet to come to rest, and runs every check on all that has happened.
func (t *trial) checkAll() (violations []string) {
	started, noted := time.Now(), ""
	for ; time.Since(started) < *patience; time.Sleep(time.Second) {
		t.supervise()
		var err error
		if violations, err = t.checkSettled(); err == nil {
			t.note("at rest")
			t.SlowestRest = max(t.SlowestRest, time.Since(started).Round(time.Second))
			break
		}
		if violations = []string{"no rest: " + err.Error()}; violations[0] != noted {
			noted = violations[0]
			t.note("%s", noted)
		}
	}
	return slices.Concat(violations, t.checkHistory(), t.crashes)
}

// checkSettled fails until the fleet is at rest and the watches have caught up with it. It then checks the watches of Works.
func (t *trial) checkSettled() ([]string, error) {
	if err := errors.Join(t.workload.calm(), schedulable(t.hubs[0].api)); err != nil {
		return nil, err
	}
	// The revision comes first: a binding that changes during the check is then not taken to have been at rest.
	revision := t.journal.now(ctx)
	if t.seen = takeSnapshot(t.fleet); t.seen.failure != nil {
		return nil, t.seen.failure
	}
	if unrest := slices.Concat(check.Rest(t.seen.fleet), check.Quota("the namespace", 1000*cappedCPUs, t.seen.capped)); len(unrest) > 0 {
		return nil, errors.New(strings.Join(unrest, "; "))
	}
	if err := t.workload.reread(); err != nil {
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
	if !t.copies.rest(t.seen.wanted, revision) {
		return nil, errors.New("the watches of the members are behind their lists")
	}
	for _, withdrawal := range t.seen.fleet.Withdrawals {
		t.Retained += choose(withdrawal.Retained, 1, 0)
	}
	return check.Watches(streams), nil
}

// checkHistory checks what the writers and the watches of the members have recorded.
func (t *trial) checkHistory() []string {
	deletions, sightings := t.copies.take()
	var history []check.Revision
	var foreign []check.Own
	now := t.journal.now(ctx)
	t.await(func() (complete bool) {
		var err error
		foreign, err = t.memberUsers.read()
		history, complete = t.journal.read(now)
		return complete && err == nil
	})
	shares, pods := t.jobs.endRound(t.journal.takeGivenUp())

	steps, outcomes := t.workload.steps(), map[check.Outcome]int{}
	for _, step := range steps {
		outcomes[step.Outcome]++
	}
	t.Acknowledged, t.Unanswered, t.Deletions = outcomes[check.Acknowledged], outcomes[check.Unanswered], t.Deletions+len(deletions)
	t.Foreign, t.JobCopies, t.QueuedPods = t.Foreign+len(foreign), len(shares), len(pods)
	t.Handovers, t.Evictions = t.journal.counts()
	return slices.Concat(
		check.Writes(steps), check.Deletions(history, deletions), check.Data(history, deletions), check.Foreign(foreign),
		check.Contents(sightings), check.Reruns(shares), check.Quota("the queue", 1000*queueCPUs, pods),
	)
}

func asYAML(value any) string {
	GinkgoHelper()
	text, err := yaml.Marshal(value)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}
