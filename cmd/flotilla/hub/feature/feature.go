// Package feature names the parts of a hub that can be left out.
package feature

import (
	"fmt"
	"slices"
	"strings"
)

// Name is one such part.
type Name string

// The parts.
const (
	Queueing       Name = "queueing"
	QueueScheduler Name = "queue-scheduler"
	Training       Name = "training"
)

// List is some parts. As a flag it takes names separated by commas, and may be repeated.
type List []Name

var all = List{Queueing, QueueScheduler, Training}

// Has reports whether the part is in the list.
func (l List) Has(name Name) bool { return slices.Contains(l, name) }

// Set implements pflag.Value.
func (l *List) Set(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		switch name := Name(strings.TrimSpace(name)); {
		case name == "":
		case all.Has(name):
			*l = append(*l, name)
		default:
			return fmt.Errorf("%q is not one of %s", name, all)
		}
	}
	return nil
}

// String implements pflag.Value.
func (l List) String() string {
	names := make([]string, len(l))
	for i, name := range l {
		names[i] = string(name)
	}
	return strings.Join(names, ",")
}

// Type implements pflag.Value.
func (List) Type() string { return "names" }
