package limits

import (
	"bytes"
	"reflect"

	yamlv3 "go.yaml.in/yaml/v3"
)

// MaxBytes is the largest request that an API server takes.
const MaxBytes = 3 << 20

// The approximate memory that Go uses for the parts of a decoded value.
const (
	mapBytes   = 336
	entryBytes = 48
	itemBytes  = 32
)

// Size returns a lower bound on the length of a decoded value as JSON.
func Size(value any) int {
	size := 1
	switch value := value.(type) {
	case string:
		size += len(value) + 1
	case map[string]any:
		for key, item := range value {
			size += len(key) + len(`"":,`) + Size(item)
		}
	case []any:
		for _, item := range value {
			size += Size(item) + 1
		}
	}
	return size
}

// SameMap reports whether a and b are the same map in memory.
func SameMap(a, b map[string]any) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

// AddedSize estimates the memory that a decoded value takes beyond what it shares with another, which may be nil.
func AddedSize(value, other any) (size int) {
	switch value := value.(type) {
	case string:
		if known, _ := other.(string); known != value {
			return len(value)
		}
	case map[string]any:
		known, _ := other.(map[string]any)
		if value == nil || SameMap(value, known) {
			return 0
		}
		size = mapBytes
		for key, item := range value {
			before, shared := known[key]
			if size += entryBytes + AddedSize(item, before); !shared {
				size += len(key)
			}
		}
	case []any:
		known, _ := other.([]any)
		if len(value) > 0 && len(known) == len(value) && &known[0] == &value[0] {
			return 0
		}
		for i, item := range value {
			var before any
			if i < len(known) {
				before = known[i]
			}
			size += itemBytes + AddedSize(item, before)
		}
	}
	return size
}

// AliasedSize returns the size of a YAML document with its aliases expanded, or 0 if it has none. It stops counting
// past most. The parser limits the number of aliases, but not their size.
func AliasedSize(document []byte, most int) (size int, err error) {
	if !bytes.Contains(document, []byte("&")) || !bytes.Contains(document, []byte("*")) {
		return 0, nil
	}
	var root yamlv3.Node
	if err := yamlv3.Unmarshal(document, &root); err != nil {
		return 0, err
	}
	// This does not recurse, because an alias may refer to the anchor that contains it.
	for todo := []*yamlv3.Node{&root}; len(todo) > 0 && size <= most; {
		node := todo[len(todo)-1]
		size += len(node.Value) + 8*(1+len(node.Content))
		if todo = append(todo[:len(todo)-1], node.Content...); node.Alias != nil {
			todo = append(todo, node.Alias)
		}
	}
	return size, nil
}
