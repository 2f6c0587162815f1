package proxy

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-federation/flotilla/pkg/kube/clustertable"
)

// answer is one cluster's JSON, or why there is none.
type answer struct {
	cluster string
	body    []byte
	err     error
}

// merge makes one table, list or object out of at least one answer, with a warning for each cluster that is missing
// from it. A cluster that lacks the kind or the object is not missing. With nothing to return, the first failure
// counts before "not found", which nobody can then be sure of.
func merge(answers []answer, list bool) (merged any, warnings []string, err error) {
	var all merger
	var failure, absence error
	for _, a := range answers {
		if a.err == nil {
			a.err = all.add(a, list)
		}
		switch {
		case a.err == nil:
		case apierrors.IsNotFound(a.err):
			absence = a.err
		default:
			warnings = append(warnings, fmt.Sprintf("cluster %s is left out: %s", a.cluster, strings.Join(strings.Fields(a.err.Error()), " ")))
			failure = cmp.Or(failure, a.err)
		}
	}
	switch {
	case len(all.clusters) == 0 && failure != nil:
		return nil, warnings, failure
	case len(all.clusters) == 0:
		return nil, nil, absence
	case all.table != nil:
		return all.table.Take(), warnings, nil
	case list:
		return all.list, warnings, nil
	case len(all.clusters) > 1:
		return nil, warnings, statusError(http.StatusConflict, metav1.StatusReasonConflict,
			"%s is in several clusters (%s); name one, or list with a field selector", all.object.GetName(), strings.Join(all.clusters, ", "))
	}
	return all.object, warnings, nil
}

type merger struct {
	clusters []string
	table    *clustertable.Table
	list     *unstructured.UnstructuredList
	object   *unstructured.Unstructured
}

func (m *merger) add(a answer, list bool) error {
	var kind metav1.TypeMeta
	err := json.Unmarshal(a.body, &kind)
	isTable := kind.GroupVersionKind() == metav1.SchemeGroupVersion.WithKind("Table")
	switch {
	case err != nil:
	case len(m.clusters) > 0 && isTable != (m.table != nil):
		err = fmt.Errorf("it is a %s, unlike the others", kind.Kind)
	case isTable:
		err = m.addTable(a)
	case list:
		err = m.addList(a)
	default:
		object := &unstructured.Unstructured{}
		if err = object.UnmarshalJSON(a.body); err == nil {
			clustertable.Mark(object, a.cluster)
			m.object = object
		}
	}
	if err != nil {
		return unavailable(a.cluster, "gave an answer that cannot be used: %v", err)
	}
	m.clusters = append(m.clusters, a.cluster)
	return nil
}

func (m *merger) addTable(a answer) error {
	var table metav1.Table
	if err := json.Unmarshal(a.body, &table); err != nil {
		return err
	}
	if m.table == nil {
		m.table = &clustertable.Table{}
	}
	m.table.Add(a.cluster, &table)
	return nil
}

func (m *merger) addList(a answer) error {
	var list unstructured.UnstructuredList
	if err := list.UnmarshalJSON(a.body); err != nil {
		return err
	}
	if m.list == nil {
		m.list = &unstructured.UnstructuredList{}
		m.list.SetGroupVersionKind(list.GroupVersionKind())
	}
	for i := range list.Items {
		clustertable.Mark(&list.Items[i], a.cluster)
	}
	m.list.Items = append(m.list.Items, list.Items...)
	return nil
}
