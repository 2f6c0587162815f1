package app

import (
	"fmt"
	"io"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/printers"
)

// asTable returns the table that a server sent, or makes one of names and ages from its objects. Each row has its
// object decoded, for the printer to find its namespace and labels.
func asTable(obj runtime.Object) (*metav1.Table, error) {
	table := &metav1.Table{}
	sent := obj.(runtime.Unstructured)
	if obj.GetObjectKind().GroupVersionKind() != metav1.SchemeGroupVersion.WithKind("Table") {
		table.ColumnDefinitions = []metav1.TableColumnDefinition{{Name: "Name", Type: "string", Format: "name"}, {Name: "Age", Type: "string"}}
		return table, eachObject(sent, func(item *unstructured.Unstructured) error {
			age := duration.HumanDuration(time.Since(item.GetCreationTimestamp().Time))
			table.Rows = append(table.Rows, metav1.TableRow{Cells: []any{item.GetName(), age}, Object: runtime.RawExtension{Object: item}})
			return nil
		})
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(sent.UnstructuredContent(), table); err != nil {
		return nil, err
	}
	for i := range table.Rows {
		if object := &table.Rows[i].Object; object.Raw != nil {
			var err error
			if object.Object, err = runtime.Decode(unstructured.UnstructuredJSONScheme, object.Raw); err != nil {
				return nil, err
			}
		}
	}
	return table, nil
}

// eachObject visits an object, or the items of a list.
func eachObject(obj runtime.Unstructured, visit func(*unstructured.Unstructured) error) error {
	if !obj.IsList() {
		return visit(obj.(*unstructured.Unstructured))
	}
	return obj.EachListItem(func(item runtime.Object) error { return visit(item.(*unstructured.Unstructured)) })
}

// printRows writes rows with their cells aligned as kubectl does.
func printRows(out io.Writer, rows [][]string) error {
	table := printers.GetNewTabWriter(out)
	for _, row := range rows {
		if _, err := fmt.Fprintln(table, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}
