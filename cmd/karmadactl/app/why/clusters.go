package why

import (
	"cmp"
	"fmt"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"slices"
	"strconv"
	"strings"
)

const (
	// fewCopies are shown one by one.
	fewCopies = 6
	// maxLines is what the table aims for. It takes more only if there are more states and rules than that.
	maxLines = 16
)

var worstFirst = []reviewv1alpha1.CopyState{
	reviewv1alpha1.CopyFailed, reviewv1alpha1.CopyUnhealthy, reviewv1alpha1.CopyUnreachable, reviewv1alpha1.CopyHeld, reviewv1alpha1.CopyRemoving,
	reviewv1alpha1.CopyRetained, reviewv1alpha1.CopyPending, reviewv1alpha1.CopyApplied, reviewv1alpha1.CopyHealthy, "",
}

// kind is what clusters must share to be counted together, however many there are.
type kind struct {
	state  reviewv1alpha1.CopyState
	chosen bool
	rule   string
}

// reason is what they share in a row.
type reason struct {
	kind
	message, complaint, stage string
	revision                  int64
	// only names a cluster that has its row to itself.
	only string
}

type row struct {
	reason
	clusters []reviewv1alpha1.ClusterStanding
}

func (p *page) clusters() {
	if len(p.Clusters) == 0 {
		return
	}
	chosen, states := 0, map[reviewv1alpha1.CopyState]int{}
	for _, cluster := range p.Clusters {
		if cluster.Chosen {
			chosen++
		}
		if cluster.Copy != nil {
			states[cluster.Copy.State]++
		}
	}
	summary, copies := fmt.Sprintf("%d of %d chosen", chosen, len(p.Clusters)), 0
	for _, state := range worstFirst {
		if n := states[state]; n > 0 {
			summary, copies = summary+fmt.Sprintf(", %d %s", n, strings.ToLower(string(state))), copies+n
		}
	}
	p.labelled("Clusters", []string{summary})

	rows := p.group(copies <= fewCopies)
	for keep := maxLines; keep >= 0 && !p.all && height(rows) > maxLines; keep-- {
		rows, p.shortened = fold(p.group(false), keep), true
	}
	p.line("")
	p.table(rows)
}

// group returns the rows: trouble first, then the other copies, then the clusters that have none.
func (p *page) group(singly bool) []row {
	var rows []row
	index := map[reason]int{}
	for _, c := range p.Clusters {
		shared := reason{kind: kind{chosen: c.Chosen, rule: c.Rule}, message: c.Message, stage: c.Stage, revision: c.Revision}
		if c.Copy != nil {
			shared.state, shared.complaint = c.Copy.State, c.Copy.Message
		}
		if shared.state == reviewv1alpha1.CopyHeld && c.Rule == "eviction" {
			// The row says so already.
			shared.complaint = ""
		}
		if p.all || singly && c.Copy != nil {
			shared.only = c.Name
		}
		at, seen := index[shared]
		if !seen {
			at, index[shared], rows = len(rows), len(rows), append(rows, row{reason: shared})
		}
		rows[at].clusters = append(rows[at].clusters, c)
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Or(
			cmp.Compare(slices.Index(worstFirst, a.state), slices.Index(worstFirst, b.state)),
			cmp.Compare(a.rule, b.rule), cmp.Compare(b.revision, a.revision), cmp.Compare(len(b.clusters), len(a.clusters)),
		)
	})
	return rows
}

// fold keeps the first rows of each kind, and makes one of its others. With none to keep, that shows the first's texts.
func fold(rows []row, keep int) []row {
	total, seen, rest := map[kind]int{}, map[kind]int{}, map[kind]int{}
	for _, r := range rows {
		total[r.kind]++
	}
	var folded []row
	for _, r := range rows {
		switch seen[r.kind]++; {
		case seen[r.kind] <= keep, total[r.kind] <= keep+1:
			folded = append(folded, r)
		case seen[r.kind] > keep+1:
			folded[rest[r.kind]].clusters = append(folded[rest[r.kind]].clusters, r.clusters...)
		case keep == 0:
			r.reason = reason{kind: r.kind, message: fmt.Sprintf("%d reasons, such as: %s", total[r.kind], cmp.Or(r.complaint, r.message))}
			rest[r.kind], folded = len(folded), append(folded, r)
		default:
			r.reason = reason{kind: r.kind, message: fmt.Sprintf("%d other reasons or errors", total[r.kind]-keep)}
			rest[r.kind], folded = len(folded), append(folded, r)
		}
	}
	return folded
}

func height(rows []row) int {
	lines := len(rows)
	for _, r := range rows {
		if r.complaint != "" {
			lines++
		}
	}
	return lines
}

// table leaves out the columns that no row has anything for, and puts a member's own words under its row.
func (p *page) table(rows []row) {
	cells := [][]string{{"CLUSTER", "CHOSEN", "SHARE", "COMPLETIONS", "WEIGHT", "ROOM", "STAGE", "REVISION", "COPY", "READY", "RULE", "WHY"}}
	for _, r := range rows {
		cells = append(cells, p.cells(r))
	}
	lines := make([]string, len(cells))
	for column, title := range cells[0] {
		width := 0
		for _, line := range cells[1:] {
			width = max(width, len(line[column]))
		}
		if width == 0 {
			continue
		}
		for i, line := range cells {
			lines[i] += fmt.Sprintf("%-*s", max(width, len(title))+2, cmp.Or(line[column], "-"))
		}
	}
	p.line(lines[0])
	for i, r := range rows {
		if p.line(lines[i+1]); r.complaint != "" {
			p.line("  ^ " + r.complaint)
		}
	}
}

func (p *page) cells(r row) []string {
	var names []string
	var replicas, completions, weights, rooms []int64
	var ready, desired int64
	counted := false
	for _, c := range r.clusters {
		names = append(names, c.Name)
		replicas, completions, rooms = gather(replicas, c.Replicas), gather(completions, c.Completions), gather(rooms, c.Room)
		if c.Weight > 0 {
			weights = append(weights, c.Weight)
		}
		if c.Copy != nil && c.Copy.Ready != nil && c.Copy.Desired != nil {
			ready, desired, counted = ready+int64(*c.Copy.Ready), desired+int64(*c.Copy.Desired), true
		}
	}
	chosen, share, revision, readiness := "no", span(replicas), "", ""
	if r.chosen {
		chosen = "yes"
	}
	if share != "" && len(names) > 1 {
		share += " each"
	}
	if r.revision > 0 {
		revision = strconv.FormatInt(r.revision, 10)
	}
	if counted {
		readiness = fmt.Sprintf("%d/%d", ready, desired)
	}
	return []string{p.names(names), chosen, share, span(completions), span(weights), span(rooms), r.stage, revision, string(r.state), readiness, r.rule, r.message}
}

func gather[N int32 | int64](values []int64, value *N) []int64 {
	if value == nil {
		return values
	}
	return append(values, int64(*value))
}

// span gives the least and the greatest of some numbers.
func span(values []int64) string {
	if len(values) == 0 {
		return ""
	}
	least, most := slices.Min(values), slices.Max(values)
	if least == most {
		return strconv.FormatInt(least, 10)
	}
	return fmt.Sprintf("%d-%d", least, most)
}
