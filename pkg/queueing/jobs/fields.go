package jobs

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// fields is the content of an unstructured object, or a part of it. A field of the wrong type reads as absent.
type fields map[string]any

func (f fields) get(path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(f, path...)
	return value
}

// child shares its content with f.
func (f fields) child(path ...string) fields {
	child, _ := f.get(path...).(map[string]any)
	return child
}

func (f fields) text(path ...string) string {
	text, _ := f.get(path...).(string)
	return text
}

func (f fields) number(absent int32, path ...string) int32 {
	if number, ok := f.get(path...).(int64); ok {
		return int32(number)
	}
	return absent
}

func (f fields) list(path ...string) []any {
	list, _ := f.get(path...).([]any)
	return list
}

// set makes the maps on the way, also in the place of a null.
func (f fields) set(value any, path ...string) {
	for _, name := range path[:len(path)-1] {
		if f.child(name) == nil {
			f[name] = map[string]any{}
		}
		f = f.child(name)
	}
	f[path[len(path)-1]] = value
}

// remove also removes the maps that it leaves empty.
func (f fields) remove(path ...string) {
	if len(path) > 1 {
		child := f.child(path[0])
		if child.remove(path[1:]...); len(child) > 0 {
			return
		}
	}
	delete(f, path[0])
}

func (f fields) decode(into any) error {
	return runtime.DefaultUnstructuredConverter.FromUnstructured(f, into)
}

// holds returns the message of a condition of the status, and whether that condition is True.
func (f fields) holds(conditionType string) (message string, holds bool) {
	for _, item := range f.list("status", "conditions") {
		if condition, _ := item.(map[string]any); condition["type"] == conditionType && condition["status"] == "True" {
			return fields(condition).text("message"), true
		}
	}
	return "", false
}
