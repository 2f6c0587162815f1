package why

import (
	"cmp"
	"fmt"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"io"
	"slices"
	"strings"
	"unicode"
)

// What keeps an explanation on one screen.
const (
	// maxItems is the length of a list, and maxNames that of a group of clusters, before the rest is counted.
	maxItems = 4
	maxNames = 2
	// maxRunes is the length of a line.
	maxRunes = 240
)

const labelWidth = len("Needed by:  ")

// page is an explanation being printed.
type page struct {
	reviewv1alpha1.ExplanationStatus

	namespace string
	all       bool
	// shortened is set once something has been left for all to show.
	shortened bool
	text      strings.Builder
}

// Print writes the explanation on one screen or, with all, in full.
func Print(w io.Writer, explanation *reviewv1alpha1.Explanation, all bool) error {
	subject := explanation.Spec.Resource
	p := &page{ExplanationStatus: explanation.Status, all: all}
	p.line(fmt.Sprintf("%s: %s", p.name(subject), p.Outcome))
	p.line("  " + p.Message)
	p.namespace = subject.Namespace
	head := p.text.Len()
	p.line("")
	p.policies()
	p.section("Warnings", p.Warnings)
	p.queue()
	p.rollout()
	p.section("Holds", p.Holds)
	p.evictions()
	p.overrides()
	p.dependencies("Needs", p.Needs)
	p.dependencies("Needed by", p.NeededBy)
	p.withheld()
	p.clusters()
	if p.shortened {
		p.line("")
		p.line("Shortened to fit. --all shows every cluster and every message in full.")
	}
	text := p.text.String()
	if len(text) == head+1 {
		text = text[:head]
	}
	_, err := io.WriteString(w, text)
	return err
}

// line prints one line. The text quotes members and scripts, so terminal control characters are escaped.
func (p *page) line(text string) {
	runes := []rune(strings.TrimRight(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text), " "))
	if len(runes) > maxRunes && !p.all {
		// An error has its subject first and its cause last.
		runes, p.shortened = slices.Concat(runes[:maxRunes/2], []rune(" [...] "), runes[len(runes)-maxRunes/2+len(" [...] "):]), true
	}
	p.text.WriteString(string(runes) + "\n")
}

// section prints the first items of a list beside its label.
func (p *page) section(label string, items []string) {
	if len(items) > maxItems+1 && !p.all {
		items, p.shortened = append(slices.Clone(items[:maxItems]), fmt.Sprintf("and %d more", len(items)-maxItems)), true
	}
	p.labelled(label, items)
}

func (p *page) labelled(label string, lines []string) {
	label += ":"
	for _, line := range lines {
		p.line(fmt.Sprintf("%-*s%s", labelWidth, label, line))
		label = ""
	}
}

// name leaves out the namespace of the explained object, once that has been said.
func (p *page) name(object workv1alpha2.ObjectReference) string {
	if object.Namespace == "" || object.Namespace == p.namespace {
		return strings.TrimSpace(object.Kind + " " + object.Name)
	}
	return object.Kind + " " + object.Namespace + "/" + object.Name
}

// names lists the first of some clusters, and counts the others.
func (p *page) names(names []string) string {
	if len(names) <= maxNames+1 || p.all {
		return strings.Join(names, ",")
	}
	p.shortened = true
	return fmt.Sprintf("%s +%d", strings.Join(names[:maxNames], ","), len(names)-maxNames)
}

func (p *page) policies() {
	var won, lost, near []string
	for _, policy := range p.Policies {
		if line := p.name(policy.Policy) + ": " + policy.Reason; policy.Won {
			won = append(won, line)
		} else {
			lost = append(lost, line)
		}
	}
	if p.Withheld.Winner {
		won = append(won, "one that you may not read")
	}
	for _, policy := range p.Nearest {
		near = append(near, p.name(policy.Policy))
		for _, m := range policy.Mismatches {
			near = append(near, fmt.Sprintf("  %s wants %s, and the object has %s", m.Field, m.Wants, cmp.Or(m.Has, "none")))
		}
	}
	var terms []string
	if p.Term != "" {
		terms = append(terms, p.Term+" is in use")
	}
	for _, term := range p.PassedOver {
		terms = append(terms, term.Name+": "+term.Message)
	}
	p.section("Policy", won)
	p.section("Lost", lost)
	p.labelled("Nearest", near)
	p.section("Terms", terms)
}

func (p *page) queue() {
	q := p.Queue
	if q == nil {
		return
	}
	parts := []string{q.State}
	for _, part := range [][2]string{{"Workload", q.Workload}, {"LocalQueue", q.LocalQueue}, {"ClusterQueue", q.ClusterQueue}, {"flavor", strings.Join(q.Flavors, "+")}} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	if q.Priority != 0 {
		parts = append(parts, fmt.Sprintf("priority %d", q.Priority))
	}
	lines := []string{strings.Join(parts, ", ")}
	if q.Message != "" && !strings.HasPrefix(p.Message, q.Message) {
		lines = append(lines, q.Message)
	}
	p.section("Queue", append(lines, q.Obstacles...))
}

func (p *page) rollout() {
	r := p.Rollout
	if r == nil {
		return
	}
	lines := []string{r.Message}
	if at := slices.Index(r.Stages, r.Stage); at >= 0 {
		lines = append(lines, fmt.Sprintf("Stage %d of %d: %s", at+1, len(r.Stages), strings.Join(r.Stages, ", ")))
	}
	p.section("Rollout", lines)
}

func (p *page) evictions() {
	var lines []string
	for _, e := range p.Evictions {
		lines = append(lines, fmt.Sprintf("%s: %s; %s", e.Cluster, cmp.Or(e.Message, e.Reason), e.Awaits))
	}
	p.section("Evictions", lines)
}

func (p *page) overrides() {
	var lines, idle []string
	for _, use := range p.Overrides {
		if len(use.Clusters) == 0 {
			idle = append(idle, p.name(use.Policy)+" selects it, but is applied on no cluster")
		} else {
			lines = append(lines, fmt.Sprintf("%s on %s: %s", p.name(use.Policy), p.names(use.Clusters), strings.Join(use.Changes, ", ")))
		}
	}
	p.section("Overrides", append(lines, idle...))
}

func (p *page) dependencies(label string, all []reviewv1alpha1.Dependency) {
	var troubled, others []string
	for _, dependency := range all {
		if line := p.name(dependency.Object) + ": " + dependency.Message; dependency.Trouble {
			troubled = append(troubled, line)
		} else {
			others = append(others, line)
		}
	}
	p.section(label, append(troubled, others...))
}

func (p *page) withheld() {
	var parts []string
	add := func(n int, one, many string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, fmt.Sprintf("%d %s", n, many))
		}
	}
	add(p.Withheld.Policies, "policy", "policies")
	add(p.Withheld.Overrides, "override policy", "override policies")
	add(p.Withheld.Dependencies, "related object", "related objects")
	add(p.Withheld.Clusters, "cluster", "clusters")
	if p.Withheld.Binding {
		parts = append(parts, "its binding")
	}
	if p.Withheld.Workload {
		parts = append(parts, "its Workload")
	}
	if len(parts) > 0 {
		p.section("Left out", []string{"you may not read " + strings.Join(parts, ", ")})
	}
}
