package app

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
)

const (
	// maxPlanColumns is how many clusters get a column each. Beyond that, clusters with the same change share a line.
	maxPlanColumns = 6
	// maxPlanGroups is how many such lines an object gets.
	maxPlanGroups = 8
)

// printPlan writes the table, the notes, any diffs, and the sums.
func printPlan(out io.Writer, status *reviewv1alpha1.PlanStatus) error {
	sections := []string{planTable(status.Objects), planNotes(status.Objects), planDiffs(status.Objects), planSums(status)}
	sections = slices.DeleteFunc(sections, func(section string) bool { return section == "" })
	// Messages and manifests hold other users' text.
	return printers.WriteEscaped(out, strings.Join(sections, "\n"))
}

func planName(ref reviewv1alpha1.PlanReference) string {
	return strings.ToLower(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind().String()) + "/" + ref.Name
}

func planTable(objects []reviewv1alpha1.PlannedObject) string {
	clusters := sets.New[string]()
	for _, obj := range objects {
		for _, copies := range obj.Copies {
			clusters.Insert(copies.Clusters...)
		}
	}
	if len(clusters) == 0 {
		return ""
	}
	var text bytes.Buffer
	table, columns := printers.GetNewTabWriter(&text), sets.List(clusters)
	row := func(cells ...string) { _, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) }
	if len(columns) <= maxPlanColumns {
		row(append([]string{"NAMESPACE", "OBJECT"}, columns...)...)
	} else {
		row("NAMESPACE", "OBJECT", "CHANGE", "CLUSTERS")
	}
	for _, obj := range objects {
		name := []string{obj.Namespace, planName(obj.PlanReference)}
		if len(columns) <= maxPlanColumns {
			row(append(name, planCells(obj, columns)...)...)
			continue
		}
		for _, line := range planLines(obj) {
			row(append(name, line[:]...)...)
			name = []string{"", ""}
		}
	}
	// Writing to a buffer cannot fail.
	_ = table.Flush()
	return text.String()
}

func planCells(obj reviewv1alpha1.PlannedObject, columns []string) []string {
	cells := slices.Repeat([]string{"-"}, len(columns))
	for _, copies := range obj.Copies {
		for _, cluster := range copies.Clusters {
			cells[slices.Index(columns, cluster)] = planCell(obj, copies)
		}
	}
	return cells
}

// planLines returns each kind of change with its clusters: removals first, then the commonest, and no change last.
func planLines(obj reviewv1alpha1.PlannedObject) [][2]string {
	var groups []reviewv1alpha1.PlannedCopies
	at := map[string]int{}
	for _, copies := range obj.Copies {
		// Copies whose manifests differ can still read the same here.
		if i, known := at[planCell(obj, copies)]; known {
			groups[i].Clusters = slices.Concat(groups[i].Clusters, copies.Clusters)
		} else {
			at[planCell(obj, copies)], groups = len(groups), append(groups, copies)
		}
	}
	order := []reviewv1alpha1.PlanAction{
		reviewv1alpha1.ActionDelete, reviewv1alpha1.ActionLose, reviewv1alpha1.ActionRelease, reviewv1alpha1.ActionRetain, reviewv1alpha1.ActionHold,
		reviewv1alpha1.ActionCreate, reviewv1alpha1.ActionUpdate, reviewv1alpha1.ActionNone,
	}
	slices.SortStableFunc(groups, func(a, b reviewv1alpha1.PlannedCopies) int {
		if a.Action != b.Action {
			return slices.Index(order, a.Action) - slices.Index(order, b.Action)
		}
		return len(b.Clusters) - len(a.Clusters)
	})
	lines := [][2]string{}
	var rest []string
	for i, group := range groups {
		if i >= maxPlanGroups-1 && len(groups) > maxPlanGroups {
			rest = append(rest, group.Clusters...)
		} else {
			lines = append(lines, [2]string{planCell(obj, group), reviewv1alpha1.SomeClusters(slices.Sorted(slices.Values(group.Clusters)))})
		}
	}
	if len(rest) > 0 {
		lines = append(lines, [2]string{"others; see -o json", reviewv1alpha1.SomeClusters(slices.Sorted(slices.Values(rest)))})
	} else if len(lines) == 0 {
		lines = append(lines, [2]string{"-", "-"})
	}
	return lines
}

// planCell gives the action and the replicas, as in "update 2 -> 3". A question mark points to a caveat.
func planCell(obj reviewv1alpha1.PlannedObject, copies reviewv1alpha1.PlannedCopies) string {
	cell := strings.ToLower(string(copies.Action))
	if copies.Action == reviewv1alpha1.ActionNone {
		cell = "keep"
	}
	before, after := copies.ReplicasBefore, copies.ReplicasAfter
	switch {
	case before != nil && after != nil && *before != *after:
		cell += fmt.Sprintf(" %d -> %d", *before, *after)
	case after != nil && copies.Action == reviewv1alpha1.ActionCreate:
		cell += fmt.Sprintf(" 0 -> %d", *after)
	case before != nil && (copies.Action == reviewv1alpha1.ActionDelete || copies.Action == reviewv1alpha1.ActionLose):
		cell += fmt.Sprintf(" %d -> 0", *before)
	case before != nil:
		cell += fmt.Sprintf(" %d", *before)
	}
	if len(obj.Caveats) > 0 {
		cell += " ?"
	}
	return cell
}

func planNotes(objects []reviewv1alpha1.PlannedObject) string {
	var text strings.Builder
	for _, obj := range objects {
		if notes := notesOn(obj); len(notes) > 0 {
			text.WriteString(planHeading(obj) + ":\n  " + strings.Join(notes, "\n  ") + "\n")
		}
	}
	return text.String()
}

func planHeading(obj reviewv1alpha1.PlannedObject) string {
	if obj.Namespace == "" {
		return planName(obj.PlanReference)
	}
	return planName(obj.PlanReference) + " in " + obj.Namespace
}

func notesOn(obj reviewv1alpha1.PlannedObject) []string {
	var notes []string
	switch {
	case obj.PolicyBefore == "" || obj.PolicyBefore == obj.PolicyAfter:
	case obj.PolicyAfter == "":
		notes = append(notes, "leaves "+obj.PolicyBefore+", and no other policy selects it")
	default:
		notes = append(notes, "moves from "+obj.PolicyBefore+" to "+obj.PolicyAfter)
	}
	var reasons []string
	clusters := map[string][]string{}
	for _, copies := range obj.Copies {
		if copies.Reason != "" && copies.Reason != obj.Problem {
			if clusters[copies.Reason] == nil {
				reasons = append(reasons, copies.Reason)
			}
			clusters[copies.Reason] = append(clusters[copies.Reason], copies.Clusters...)
		}
	}
	if obj.Problem != "" {
		notes = append(notes, obj.Problem)
	}
	for _, reason := range reasons[:min(len(reasons), maxPlanGroups)] {
		notes = append(notes, reviewv1alpha1.SomeClusters(slices.Sorted(slices.Values(clusters[reason])))+": "+reason)
	}
	if len(obj.Stages) > 0 {
		notes = append(notes, "goes out in stages; the table shows the end:")
	}
	for i, stage := range obj.Stages {
		note := fmt.Sprintf("  %d. %s: %s", i+1, stage.Name, reviewv1alpha1.SomeClusters(stage.Clusters))
		if stage.Obstacle != "" {
			notes = append(notes, note+"the rollout waits here, as "+stage.Obstacle)
			continue
		}
		if stage.Soak != nil && stage.Soak.Duration > 0 {
			note += ", then a soak of " + stage.Soak.Duration.String()
		}
		if stage.Approval {
			note += ", then an approval"
		}
		notes = append(notes, note)
	}
	for _, caveat := range obj.Caveats {
		notes = append(notes, "? "+caveat.Message)
	}
	return notes
}

// planDiffs shows a change once, however many clusters get it.
func planDiffs(objects []reviewv1alpha1.PlannedObject) string {
	var text strings.Builder
	for _, obj := range objects {
		var diffs []string
		clusters := map[string][]string{}
		for _, copies := range obj.Copies {
			diff := manifestDiff(copies)
			if diff != "" && clusters[diff] == nil {
				diffs = append(diffs, diff)
			}
			clusters[diff] = append(clusters[diff], copies.Clusters...)
		}
		for _, diff := range diffs {
			name := planHeading(obj) + " on " + reviewv1alpha1.SomeClusters(slices.Sorted(slices.Values(clusters[diff])))
			text.WriteString("--- " + name + " (live)\n+++ " + name + " (planned)\n" + diff)
		}
	}
	return text.String()
}

func manifestDiff(copies reviewv1alpha1.PlannedCopies) string {
	if copies.Withheld != "" {
		return "not shown: " + copies.Withheld + "\n"
	}
	lines := func(manifest map[string]any) []string {
		if manifest == nil {
			return nil
		}
		// It has just been decoded from JSON.
		text, _ := yaml.Marshal(manifest)
		return slices.Collect(strings.Lines(string(text)))
	}
	// It fails only if writing to a buffer does.
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines(copies.Before), B: lines(copies.After), Context: 3})
	return diff
}

func planSums(status *reviewv1alpha1.PlanStatus) string {
	writes := map[reviewv1alpha1.PlanAction]int{}
	for _, write := range status.Writes {
		writes[write.Action]++
	}
	if len(status.Writes)+len(status.Objects)+status.Omitted+status.Hidden.Objects == 0 {
		return "No changes.\n"
	}
	var text string
	if deleted := writes[reviewv1alpha1.ActionDelete]; deleted > 0 {
		text = fmt.Sprintf("On the hub: %d to delete.\n", deleted)
	} else if len(status.Writes) > 0 {
		text = fmt.Sprintf("On the hub: %d to create, %d to update.\n", writes[reviewv1alpha1.ActionCreate], writes[reviewv1alpha1.ActionUpdate])
	}
	sums := status.Summary
	text += fmt.Sprintf("On members: %d to create, %d to update, %d to delete", sums.Create, sums.Update, sums.Delete)
	for _, more := range []struct {
		count int
		what  string
	}{{sums.Retain, "to retain"}, {sums.Release, "to release"}, {sums.Hold, "held"}, {sums.Lose, "lost"}, {sums.AtRisk, "at risk of deletion"}} {
		if more.count > 0 {
			text += fmt.Sprintf(", %d %s", more.count, more.what)
		}
	}
	text += ".\n"
	if status.Omitted > 0 {
		text += fmt.Sprintf("Counted, but too much to show: %s.\n", countOf(status.Omitted, "more object", "more objects"))
	}
	if hidden := status.Hidden; hidden.Objects > 0 {
		text += fmt.Sprintf("Not shown or counted: %s that you may not read, with %s to delete.\n",
			countOf(hidden.Objects, "changed object", "changed objects"), countOf(hidden.Deletions, "copy", "copies"))
	}
	return text
}

func countOf(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
