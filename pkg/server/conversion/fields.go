package conversion

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// fields is a JSON object whose values are still encoded. What no step names, such as a pod template, passes
// through as it is: never decoded, and with nothing added or normalized.
type fields map[string]json.RawMessage

// step changes an object.
type step func(fields) error

// get decodes a field, if it is there.
func (f fields) get(key string, into any) error {
	if raw, found := f[key]; found {
		if err := json.Unmarshal(raw, into); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

// take is get, and removes the field.
func (f fields) take(key string, into any) error {
	defer delete(f, key)
	return f.get(key, into)
}

func (f fields) set(key string, value any) (err error) {
	f[key], err = json.Marshal(value)
	return err
}

// edit changes the object in a field, if it is there.
func (f fields) edit(key string, change step) error {
	var inner fields
	if err := f.get(key, &inner); err != nil || inner == nil {
		return err
	}
	if err := change(inner); err != nil {
		return fmt.Errorf("%s.%w", key, err)
	}
	return f.set(key, inner)
}

func all(steps ...step) step {
	return func(f fields) error {
		for _, change := range steps {
			if err := change(f); err != nil {
				return err
			}
		}
		return nil
	}
}

// in takes steps in the object that a field holds.
func in(key string, steps ...step) step {
	change := all(steps...)
	return func(f fields) error { return f.edit(key, change) }
}

// each takes a step in every object of a list.
func each(key string, change step) step {
	return func(f fields) error {
		var items []fields
		if err := f.get(key, &items); err != nil || items == nil {
			return err
		}
		for i, item := range items {
			if err := change(item); err != nil {
				return fmt.Errorf("%s[%d].%w", key, i, err)
			}
		}
		return f.set(key, items)
	}
}

// mentioning saves a step whose field has none of these words in it at any depth, and so nothing to change.
func mentioning(words []string, key string, change step) step {
	return func(f fields) error {
		for _, word := range words {
			if bytes.Contains(f[key], []byte(word)) {
				return change(f)
			}
		}
		return nil
	}
}

func drop(key string) step {
	return func(f fields) error {
		delete(f, key)
		return nil
	}
}

func rename(from, to string) step {
	return func(f fields) error {
		if raw, found := f[from]; found {
			f[to] = raw
			delete(f, from)
		}
		return nil
	}
}

// remember notes in an annotation how something was written in v1beta1.
func remember(obj fields, annotation string) error {
	return annotate(obj, func(annotations map[string]string) { annotations[annotation] = "true" })
}

// recall reports whether there is such a note, and removes it.
func recall(obj fields, annotation string) (remembered bool, err error) {
	err = annotate(obj, func(annotations map[string]string) {
		_, remembered = annotations[annotation]
		delete(annotations, annotation)
	})
	return remembered, err
}

func annotate(obj fields, change func(map[string]string)) error {
	return obj.edit("metadata", func(metadata fields) error {
		var annotations map[string]string
		if err := metadata.take("annotations", &annotations); err != nil {
			return err
		}
		if annotations == nil {
			annotations = map[string]string{}
		}
		if change(annotations); len(annotations) == 0 {
			return nil
		}
		return metadata.set("annotations", annotations)
	})
}
