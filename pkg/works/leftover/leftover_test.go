package leftover

import (
	"encoding/binary"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestDecide(t *testing.T) {
	selected := Placement{Bound: true, Selects: true}
	for name, test := range map[string]struct {
		released bool
		outcome  Outcome
		now      Placement
		want     Step
	}{
		"wanted again":                          {false, Removed, Placement{Named: true}, Nothing},
		"placed elsewhere":                      {false, Removed, selected, Withdraw},
		"its template is gone":                  {false, Removed, Placement{}, Withdraw},
		"its policy preserved it":               {false, Preserved, selected, Release},
		"its policy had it released":            {true, Preserved, selected, Nothing},
		"released for its data":                 {true, Removed, selected, Nothing},
		"left running, and wanted again":        {true, LeftRunning, Placement{Named: true, Bound: true, Selects: true}, Nothing},
		"left running, and placed elsewhere":    {true, LeftRunning, selected, Withdraw},
		"left running, and not selected":        {true, LeftRunning, Placement{Bound: true}, Wait},
		"left running, and its policy keeps it": {true, LeftRunning, Placement{Bound: true, Selects: true, Preserves: true}, Nothing},
		"left running, with no template":        {true, LeftRunning, Placement{}, Nothing},
		"left running while away, no template":  {false, LeftRunning, Placement{}, Release},
		"left running while away, not selected": {false, LeftRunning, Placement{Bound: true}, Release},
		"a fate that cannot be read":            {false, Outcome('?'), selected, Release},
	} {
		if got := Decide(Copy{Released: test.released}, test.outcome, test.now); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestADigestIdentifiesOneCopyInOneMembership(t *testing.T) {
	model := Copy{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "a", Name: "b", TemplateUID: "t", WorkUID: "w"}
	for name, test := range map[string]struct {
		edit func(*Copy)
		same bool
	}{
		"version":    {func(c *Copy) { c.APIVersion = "apps/v2" }, true},
		"release":    {func(c *Copy) { c.Released = true }, true},
		"group":      {func(c *Copy) { c.APIVersion = "other/v1" }, false},
		"name":       {func(c *Copy) { c.Namespace, c.Name = "", "ab" }, false},
		"template":   {func(c *Copy) { c.TemplateUID = "u" }, false},
		"membership": {func(c *Copy) { c.WorkUID = "x" }, false},
	} {
		other := model
		if test.edit(&other); (other.Digest() == model.Digest()) != test.same {
			t.Errorf("another %s: want the same digest to be %t", name, test.same)
		}
	}
}

func numbered(i int) (digest Digest) {
	binary.BigEndian.PutUint64(digest[:], uint64(i))
	return digest
}

func TestARecordFitsInAConfigMap(t *testing.T) {
	record := Record{numbered(0): Preserved, numbered(1): LeftRunning}
	if got := Decode(append(record.Encode(), 1, 2)); !maps.Equal(got, record) {
		t.Errorf("got %v, want %v", got, record)
	}
	for i := range 2 * MaxStored {
		record[numbered(i)] = Removed
	}
	if encoded := record.Encode(); len(encoded) > corev1.MaxSecretSize || len(Decode(encoded)) != MaxStored {
		t.Errorf("%d bytes hold %d copies", len(encoded), len(Decode(encoded)))
	}
}

func TestACompleteUnjoinForgetsOnlyItsOwnCopies(t *testing.T) {
	first := Record{numbered(1): Removed}
	both := Memberships{}.With("first", first).With("second", Record{numbered(2): Removed})
	if got := both.All(); len(got) != 2 {
		t.Errorf("two joinings hold %v", got)
	}
	if got := both.With("second", nil); len(got) != 1 || !maps.Equal(got.All(), first) {
		t.Errorf("got %v, want only the first membership", got)
	}
	full := Record{}
	for i := range MaxStored {
		full[numbered(i)] = Removed
	}
	if got := both.With("third", full); len(got) != 1 || len(got.All()) != MaxStored {
		t.Errorf("beside a full record there are %d joinings, with %d copies", len(got), len(got.All()))
	}
}

func TestOnlyTheLatestWithdrawalsAreRemembered(t *testing.T) {
	var recent Recent
	for i := range 2*generation + 1 {
		recent.Add(numbered(i), Removed)
	}
	recent.Remove(numbered(generation + 1))
	for i, want := range map[int]bool{0: false, generation: true, generation + 1: false, 2 * generation: true} {
		if _, known := recent.Get(numbered(i)); known != want {
			t.Errorf("withdrawal %d: known is %t", i, known)
		}
	}
}
