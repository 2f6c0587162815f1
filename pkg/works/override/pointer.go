package override

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"weak"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

var (
	badEscape = regexp.MustCompile(`~([^01]|$)`)
	escape    = strings.NewReplacer("~", "~0", "/", "~1")
	unescape  = strings.NewReplacer("~1", "/", "~0", "~")
)

// CheckPointer says why a path is not a JSON pointer (RFC 6901).
func CheckPointer(path string) error {
	switch {
	case path != "" && path[0] != '/':
		return errors.New("must be a JSON pointer, which starts with /")
	case strings.Contains(path, "~") && badEscape.MatchString(path):
		return errors.New("must be a JSON pointer, in which ~ is written ~0 and / within a key is written ~1")
	}
	return nil
}

// pointer is a place within a JSON pointer.
type pointer struct {
	// steps are still escaped. The first, which is empty, stands for the document.
	steps []string
	at    int
}

func parsePointer(path string) (pointer, error) {
	return pointer{steps: strings.Split(path, "/"), at: 1}, CheckPointer(path)
}

func (p pointer) done() bool    { return p.at == len(p.steps) }
func (p pointer) next() pointer { return pointer{p.steps, p.at + 1} }
func (p pointer) key() string   { return unescape.Replace(p.steps[p.at]) }

// index returns the step as a list index below limit.
func (p pointer) index(limit int) (int, bool) {
	index, err := strconv.Atoi(p.steps[p.at])
	return index, err == nil && index >= 0 && index < limit && strconv.Itoa(index) == p.steps[p.at]
}

func (p pointer) missing() error {
	return fmt.Errorf("%s does not exist", strings.Join(p.steps[:p.at+1], "/"))
}

// child takes one step into a value.
func (p pointer) child(parent any) (any, error) {
	switch parent := parent.(type) {
	case map[string]any:
		if value, found := parent[p.key()]; found {
			return value, nil
		}
	case []any:
		if index, found := p.index(len(parent)); found {
			return parent[index], nil
		}
	}
	return nil, p.missing()
}

// get returns the value that a JSON pointer points at.
func get(document any, path string) (any, error) {
	p, err := parsePointer(path)
	for ; err == nil && !p.done(); p = p.next() {
		document, err = p.child(document)
	}
	return document, err
}

// patch returns the document after one operation of RFC 6902.
func patch(document any, operator policyv1alpha1.Operator, path string, value any) (any, error) {
	p, err := parsePointer(path)
	if err == nil {
		document, err = p.patch(document, operator, value)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w", operator, path, err)
	}
	return document, nil
}

func (p pointer) patch(parent any, operator policyv1alpha1.Operator, value any) (any, error) {
	if p.done() {
		if operator == policyv1alpha1.OperatorRemove {
			return nil, errors.New("the whole document cannot be removed")
		}
		return value, nil
	}
	last := p.next().done()
	if last && operator == policyv1alpha1.OperatorAdd {
		return p.add(parent, value)
	}
	child, err := p.child(parent)
	if err != nil {
		return nil, err
	}
	removing := last && operator == policyv1alpha1.OperatorRemove
	if !removing {
		if child, err = p.next().patch(child, operator, value); err != nil {
			return nil, err
		}
	}
	if items, isList := parent.([]any); isList {
		index, _ := p.index(len(items))
		items = slices.Clone(items)
		if items[index] = child; removing {
			items = slices.Delete(items, index, index+1)
		}
		return items, nil
	}
	fields := maps.Clone(parent.(map[string]any))
	if fields[p.key()] = child; removing {
		delete(fields, p.key())
	}
	return fields, nil
}

func (p pointer) add(parent, value any) (any, error) {
	switch parent := parent.(type) {
	case map[string]any:
		fields := make(map[string]any, len(parent)+1)
		maps.Copy(fields, parent)
		fields[p.key()] = value
		return fields, nil
	case []any:
		index, found := p.index(len(parent) + 1)
		if p.key() == "-" {
			index, found = len(parent), true
		}
		if !found {
			return nil, fmt.Errorf("the list takes an index from 0 to %d, or -", len(parent))
		}
		return slices.Insert(slices.Clone(parent), index, value), nil
	}
	return nil, errors.New("its parent is neither an object nor a list")
}

// sharedBytes is the size from which a value is decoded once, and not for each copy.
const sharedBytes = 4 << 10

// decoded holds those values for as long as their policies live, by the address of their text.
var decoded sync.Map

// decode reads a policy's value as unstructured objects hold theirs. The API server drops a null, so none is null.
func decode(value apiextensionsv1.JSON) (any, error) {
	var key weak.Pointer[byte]
	shared := len(value.Raw) >= sharedBytes
	if shared {
		key = weak.Make(&value.Raw[0])
		if known, found := decoded.Load(key); found {
			return known, nil
		}
	}
	var read any
	if len(value.Raw) > 0 && json.Unmarshal(value.Raw, &read) != nil {
		return nil, errors.New("the value is not valid JSON")
	}
	if shared {
		decoded.Store(key, read)
		runtime.AddCleanup(&value.Raw[0], func(key weak.Pointer[byte]) { decoded.Delete(key) }, key)
	}
	return read, nil
}
