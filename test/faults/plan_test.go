package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

type (
	action string
	role   string
)

const (
	kill  action = "kill"
	pause action = "pause"
	cut   action = "cut"
	// A process that is stopped gets SIGTERM first.
	stop action = "stop"
	// An administrator does these to a Cluster.
	drain  action = "drain"
	unjoin action = "unjoin"

	aHub     role = "hub"
	anEtcd   role = "etcd"
	aMember  role = "member"
	anAgent  role = "agent"
	aCluster role = "cluster"
)

// fault is one thing that goes wrong.
type fault struct {
	action action
	role   role
	// which chooses among three etcd members or members. Of the hubs and the agents, 0 and 1 are the leader.
	which int
	// link chooses what to cut, where there is a choice, and silent how.
	link   int
	silent bool
	// after is the least time since the fault before.
	after, lasts time.Duration
}

func (f fault) String() string {
	switch {
	case f.action != cut:
		return fmt.Sprintf("%s for %s", f.action, f.lasts)
	case f.silent:
		return fmt.Sprintf("stall link %d for %s", f.link, f.lasts)
	}
	return fmt.Sprintf("reset link %d for %s", f.link, f.lasts)
}

func kinds() (all []fault) {
	for _, action := range []action{kill, pause, cut} {
		for _, role := range []role{aHub, anEtcd, aMember, anAgent} {
			all = append(all, fault{action: action, role: role})
		}
	}
	return append(all, fault{action: stop, role: aMember}, fault{action: drain, role: aCluster}, fault{action: unjoin, role: aCluster})
}

// roundSize is the number of faults between rests. Later edits and restarts would cover up a copy that is stuck.
const roundSize = 25

// rounds divides a plan. One that is too short to leave it to chance first takes the leader from a working agent.
func rounds(seed uint64, count int) (all [][]fault) {
	if count <= roundSize {
		all = append(all, []fault{{action: kill, role: aHub, after: time.Second, lasts: time.Second}})
	}
	return slices.AppendSeq(all, slices.Chunk(plan(seed, count), roundSize))
}

// plan deals faults from shuffled decks that have one of each kind.
func plan(seed uint64, count int) (faults []fault) {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(least, most int) time.Duration {
		return time.Duration(least+random.IntN(most-least)) * time.Millisecond
	}
	for len(faults) < count {
		deck := kinds()
		random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		for _, f := range deck {
			f.which, f.link, f.silent = random.IntN(3), random.IntN(2), random.IntN(2) == 0
			f.after, f.lasts = between(200, 2000), between(200, 2500)
			switch long := random.IntN(2) == 0; {
			case long && f.action == pause && f.role == anAgent:
				// Past its Lease, so that the other replica has acted when it wakes.
				f.lasts = between(14000, 18000)
			case long && (f.action == pause || f.action == cut), f.action == drain:
				// Around the hub's lease and the agent's renew deadline, and past the time in which a member turns unready.
				f.lasts = between(4000, 10000)
			}
			if f.action == kill && f.role == aHub && len(faults) < len(deck) {
				// Even the shortest run changes its leader.
				f.which = 0
			}
			faults = append(faults, f)
		}
	}
	return faults[:count]
}
