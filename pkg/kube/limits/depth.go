package limits

import (
	"bytes"
	"fmt"
)

const (
	// MaxDepth is how deep maps and lists may be nested in an object. JSON's decoders stop at 10,000, and a list or a
	// watch adds levels of its own, so one object near that would make its whole kind unreadable.
	MaxDepth = 200
	// MaxStatusDepth allows for the levels of the binding or the Work that holds a copy's status.
	MaxStatusDepth = MaxDepth / 2
	// maxReadDepth is far enough above MaxDepth not to cut any realistic object that was stored without that limit.
	maxReadDepth = 1000
)

// ErrTooDeep is the error for an object that is nested deeper than MaxDepth.
var ErrTooDeep = fmt.Errorf("it is nested more than %d levels deep", MaxDepth)

// Depth returns how deep the maps and lists of a decoded JSON value are nested.
func Depth(value any) int {
	deepest := 0
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			deepest = max(deepest, Depth(item))
		}
	case []any:
		for _, item := range value {
			deepest = max(deepest, Depth(item))
		}
	default:
		return 0
	}
	return deepest + 1
}

// EncodedDepth is Depth for JSON text.
func EncodedDepth(text []byte) (deepest int) {
	brackets(text, func(_, level int) { deepest = max(deepest, level) })
	return deepest
}

// Readable replaces with null whatever in stored JSON is nested too deep to be listed, and reports whether it did.
func Readable(text []byte) (readable []byte, cut bool) {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= maxReadDepth {
		return text, false
	}
	from := 0
	brackets(text, func(at, level int) {
		switch {
		case level != maxReadDepth+1:
		case text[at] == '{' || text[at] == '[':
			readable, cut = append(append(readable, text[from:at]...), "null"...), true
		default:
			from = at + 1
		}
	})
	if !cut {
		return text, false
	}
	return append(readable, text[from:]...), true
}

// brackets visits each bracket outside a string, with the level of the map or list that it opens or closes.
func brackets(text []byte, visit func(at, level int)) {
	level, quoted := 0, false
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\':
			at++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			level++
			visit(at, level)
		case c == '}' || c == ']':
			visit(at, level)
			level--
		}
	}
}
