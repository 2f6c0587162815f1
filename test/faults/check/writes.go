package check

import (
	"fmt"
	"slices"
)

// Serial names one write to an object, and so the state that it leaves. None is used twice.
type Serial int

// Absent is the state of an object that does not exist.
const Absent Serial = 0

// Outcome says what a Step was.
type Outcome int

// The outcomes. A write that got any error is Unanswered: it may have landed, or may yet.
const (
	Read Outcome = iota
	Acknowledged
	Unanswered
)

// Step is one request of an object's only writer. A write takes effect only on the state From. A read saw To.
type Step struct {
	Object   string
	Outcome  Outcome
	From, To Serial
}

// Writes checks that each read saw the last acknowledged write, or what unanswered ones can have made of it.
func Writes(steps []Step) (violations []string) {
	state, open := map[string]Serial{}, map[string][]Step{}
	for _, step := range steps {
		name := step.Object
		if step.Outcome == Unanswered {
			open[name] = append(open[name], step)
			continue
		}
		if step.Outcome == Read && !reachable(state[name], step.To, open[name]) {
			violations = append(violations, fmt.Sprintf("lost write: %s was known to be at %d, and was then read at %d (0 is absent)", name, state[name], step.To))
		}
		state[name] = step.To
		// A write that has landed cannot land again.
		open[name] = slices.DeleteFunc(open[name], func(write Step) bool { return write.To == step.To && write.To != Absent })
	}
	return violations
}

func reachable(from, to Serial, open []Step) bool {
	states := []Serial{from}
	for i := 0; i < len(states); i++ {
		for _, write := range open {
			if write.From == states[i] && !slices.Contains(states, write.To) {
				states = append(states, write.To)
			}
		}
	}
	return slices.Contains(states, to)
}
