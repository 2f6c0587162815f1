package clustertable

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Annotation names the cluster that an object was read from. It is added to responses, and never stored.
const Annotation = "flotilla.dev/cluster"

var clusterColumn = metav1.TableColumnDefinition{Name: "Cluster", Type: "string", Description: "The cluster that has the object."}

// Mark sets the Annotation.
func Mark(obj metav1.Object, cluster string) {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{Annotation: cluster}))
}

// Table gathers the rows of several clusters under one header. Clusters of different versions may have different
// columns, so they are matched by name.
type Table struct {
	columns []metav1.TableColumnDefinition
	rows    []metav1.TableRow
	// cluster is the index of the Cluster column. A kind may have a column of that name too.
	cluster int
}

// Add appends a cluster's rows.
func (t *Table) Add(cluster string, table *metav1.Table) {
	if t.columns == nil {
		// The cluster follows the name, in tables that start with one.
		if len(table.ColumnDefinitions) > 0 && table.ColumnDefinitions[0].Format == "name" {
			t.columns, t.cluster = append(t.columns, table.ColumnDefinitions[0]), 1
		}
		t.columns = append(t.columns, clusterColumn)
	}
	taken := []int{t.cluster}
	for _, column := range table.ColumnDefinitions {
		taken = append(taken, t.place(column, taken))
	}
	for _, row := range table.Rows {
		cells := make([]any, len(t.columns))
		for i, cell := range row.Cells[:min(len(row.Cells), len(table.ColumnDefinitions))] {
			cells[taken[i+1]] = cell
		}
		cells[t.cluster] = cluster
		row.Cells = cells
		t.rows = append(t.rows, row)
	}
}

func (t *Table) place(column metav1.TableColumnDefinition, taken []int) int {
	for i, known := range t.columns {
		if known.Name == column.Name && !slices.Contains(taken, i) {
			return i
		}
	}
	t.columns = append(t.columns, column)
	return len(t.columns) - 1
}

// Take returns the rows added since the last call, under all the columns seen so far.
func (t *Table) Take() *metav1.Table {
	table := &metav1.Table{
		TypeMeta:          metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: "Table"},
		ColumnDefinitions: slices.Clone(t.columns),
		Rows:              make([]metav1.TableRow, 0, len(t.rows)),
	}
	for _, row := range t.rows {
		row.Cells = append(row.Cells, make([]any, len(t.columns)-len(row.Cells))...)
		table.Rows = append(table.Rows, row)
	}
	t.rows = nil
	return table
}
