package lua

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxResultDepth = 200
	// maxResultBytes is roughly of JSON, and more than the API server takes. A table that occurs twice counts twice.
	maxResultBytes = 4 << 20
	// exact bounds the integers that a Lua number holds without rounding.
	exact = 1 << 53
)

// toLua copies a JSON value. A null is nil. Keys go in sorted, so that pairs has the same order in every call.
func (m *machine) toLua(value any) lua.LValue {
	switch value := value.(type) {
	case nil:
		return lua.LNil
	case bool:
		return lua.LBool(value)
	case string:
		return lua.LString(value)
	case float64:
		return lua.LNumber(value)
	case int64:
		if value >= exact || value <= -exact {
			m.wide[lua.LNumber(value)] = value
		}
		return lua.LNumber(value)
	case []any:
		m.spend(tableCost + 2*gapCost*len(value))
		table := m.CreateTable(len(value), 0)
		for i, item := range value {
			table.RawSetInt(i+1, m.toLua(item))
		}
		m.origins[table] = value
		return table
	case map[string]any:
		m.spend(tableCost + entryCost*len(value))
		table := m.CreateTable(0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			table.RawSetString(key, m.toLua(value[key]))
		}
		m.origins[table] = value
		return table
	}
	m.RaiseError("a %T cannot be passed to a script", value)
	return lua.LNil
}

// reader copies one value out of Lua.
type reader struct {
	*machine
	path []string
	size int
}

// fromLua returns a JSON value. What Lua cannot tell apart (a null and nothing, {} and [], neighbouring large integers)
// is as it was in the table's origin, or else at the same path of the inputs.
func (m *machine) fromLua(value lua.LValue, inputs ...any) any {
	return (&reader{machine: m}).read(value, inputs)
}

func (r *reader) reject(format string, args ...any) {
	const shown = 10
	r.RaiseError("the value at %.100q %s", "."+strings.Join(r.path[:min(len(r.path), shown)], "."), fmt.Sprintf(format, args...))
}

func (r *reader) count(bytes int) {
	if r.size += bytes; r.size > maxResultBytes {
		r.RaiseError("the result is larger than %d MiB", maxResultBytes>>20)
	}
	r.spend(2 * bytes)
}

func (r *reader) read(value lua.LValue, inputs []any) any {
	r.count(8)
	switch value := value.(type) {
	case *lua.LNilType:
		return nil
	case lua.LBool:
		return bool(value)
	case lua.LString:
		return r.text(value)
	case lua.LNumber:
		return r.number(value, inputs)
	case *lua.LTable:
		return r.table(value, inputs)
	}
	r.reject("is a %s", value.Type())
	return nil
}

func (r *reader) text(value lua.LString) string {
	if r.count(len(value)); !utf8.ValidString(string(value)) {
		r.reject("is not UTF-8")
	}
	return string(value)
}

func (r *reader) number(value lua.LNumber, inputs []any) any {
	number := float64(value)
	for _, input := range inputs {
		if whole, ok := input.(int64); ok && float64(whole) == number || input == any(number) {
			return input
		}
	}
	switch whole, wide := r.wide[value]; {
	case wide:
		return whole
	case math.IsNaN(number) || math.IsInf(number, 0):
		r.reject("is not a finite number")
	case number == math.Trunc(number) && math.Abs(number) < 1<<63:
		return int64(number)
	}
	return number
}

func (r *reader) table(table *lua.LTable, inputs []any) any {
	if len(r.path) >= maxResultDepth {
		r.reject("contains itself, or is nested more than %d deep", maxResultDepth)
	}
	r.spend(tableCost / 2)
	origin := r.origins[table]
	if origin != nil {
		inputs = append([]any{origin}, inputs...)
	}
	var names []lua.LString
	items := 0
	table.ForEach(func(key, _ lua.LValue) {
		if name, ok := key.(lua.LString); ok {
			names = append(names, name)
		} else if index, ok := key.(lua.LNumber); ok && index >= 1 && index < lua.LNumber(lua.MaxArrayIndex) && index == lua.LNumber(int(index)) {
			items++
		} else {
			r.reject("has a key that is neither a string nor a position in a list")
		}
	})
	switch {
	case items > 0 && len(names) > 0:
		r.reject("is both a list and a map")
	case items > 0:
		return r.list(table, items, origin, inputs)
	case len(names) > 0:
		return r.object(table, names, origin, inputs)
	}
	for _, input := range inputs {
		switch input.(type) {
		case []any:
			return r.list(table, 0, origin, inputs)
		case map[string]any:
			return r.object(table, nil, origin, inputs)
		}
	}
	return nil
}

func (r *reader) list(table *lua.LTable, items int, origin any, inputs []any) []any {
	before, _ := origin.([]any)
	length := table.Len()
	for length < len(before) && before[length] == nil {
		length++
	}
	if length > items && (length > len(before) || !slices.Contains(before, nil)) {
		r.reject("is a list with holes")
	}
	list := make([]any, length)
	for i := range list {
		var below []any
		for _, input := range inputs {
			if input, ok := input.([]any); ok && i < len(input) {
				below = append(below, input[i])
			}
		}
		item := table.RawGetInt(i + 1)
		if list[i] = r.child(fmt.Sprint(i+1), item, below); list[i] == nil && item != lua.LNil {
			// Dropping an empty table would move the other items.
			list[i] = map[string]any{}
		}
	}
	return list
}

func (r *reader) object(table *lua.LTable, names []lua.LString, origin any, inputs []any) map[string]any {
	object := make(map[string]any, len(names))
	before, _ := origin.(map[string]any)
	for key, value := range before {
		if value == nil {
			r.count(len(key) + 8)
			object[key] = nil
		}
	}
	slices.Sort(names)
	for _, name := range names {
		key := r.text(name)
		var below []any
		for _, input := range inputs {
			if input, ok := input.(map[string]any); ok && input[key] != nil {
				below = append(below, input[key])
			}
		}
		if value := r.child(key, table.RawGetString(key), below); value != nil {
			object[key] = value
		}
	}
	return object
}

func (r *reader) child(name string, value lua.LValue, inputs []any) any {
	r.path = append(r.path, name)
	defer func() { r.path = r.path[:len(r.path)-1] }()
	return r.read(value, inputs)
}
