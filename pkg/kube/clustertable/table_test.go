package clustertable

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// table takes a header and rows. A column called Name has the format of a name.
func table(header []any, rows ...[]any) *metav1.Table {
	t := &metav1.Table{}
	for _, name := range header {
		column := metav1.TableColumnDefinition{Name: name.(string)}
		if name == "Name" {
			column.Format = "name"
		}
		t.ColumnDefinitions = append(t.ColumnDefinitions, column)
	}
	for _, cells := range rows {
		t.Rows = append(t.Rows, metav1.TableRow{Cells: cells})
	}
	return t
}

func TestTable(t *testing.T) {
	for name, tc := range map[string]struct {
		east, west *metav1.Table
		want       [][]any
	}{
		"columns are matched by name": {
			table([]any{"Name", "Age"}, []any{"a", "1d"}), table([]any{"Name", "Status", "Age"}, []any{"b", "Done", "2d"}),
			[][]any{{"Name", "Cluster", "Age", "Status"}, {"a", "east", "1d", nil}, {"b", "west", "2d", "Done"}},
		},
		"the cluster leads a table that has no name first": {
			table([]any{"Reason"}), table([]any{"Reason"}, []any{"Pulled"}),
			[][]any{{"Cluster", "Reason"}, {"west", "Pulled"}},
		},
		"a kind's own Cluster column stays": {
			table([]any{"Name", "Cluster"}, []any{"a", "x"}), table([]any{"Name", "Cluster"}, []any{"b", "y"}),
			[][]any{{"Name", "Cluster", "Cluster"}, {"a", "east", "x"}, {"b", "west", "y"}},
		},
		"rows may be too short or too long": {
			table([]any{"Name", "Age"}, []any{"a"}), table([]any{"Name"}, []any{"b", "stray"}),
			[][]any{{"Name", "Cluster", "Age"}, {"a", "east", nil}, {"b", "west", nil}},
		},
	} {
		var joined Table
		joined.Add("east", tc.east)
		joined.Add("west", tc.west)
		taken, got := joined.Take(), [][]any{nil}
		for _, column := range taken.ColumnDefinitions {
			got[0] = append(got[0], column.Name)
		}
		for _, row := range taken.Rows {
			got = append(got, row.Cells)
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if again := joined.Take(); len(again.Rows) > 0 {
			t.Errorf("%s: rows were taken twice", name)
		}
	}
}
