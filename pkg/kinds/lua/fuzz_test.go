package lua

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
)

// limited reports whether a call ran into one of the stated limits.
func limited(err error) bool {
	return errors.Is(err, errTime) || errors.Is(err, errMemory) || err != nil && strings.Contains(err.Error(), "is nested more than")
}

func FuzzRoundTrip(f *testing.F) {
	for _, text := range []string{
		`null`, `{}`, `[]`, `{"a":null,"b":[],"c":{},"1":"x"}`, `[null,1,null,[null],{},null]`, `[1.0,-0.0,1e308,0.1]`,
		`[9007199254740992,9007199254740993,-9223372036854775808,9223372036854775807]`, `{"é\u0000":"\ud83d\ude00"}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var input any
		if len(text) > 1<<16 || json.Unmarshal([]byte(text), &input) != nil {
			return
		}
		original := runtime.DeepCopyJSONValue(input)
		for _, body := range []string{"return a", "if type(a) == 'table' then for k, v in pairs(a) do a[k] = v end end return a"} {
			got, err := function(t, body).Call(1, input)
			if limited(err) {
				return
			}
			if err != nil || !reflect.DeepEqual(got[0], original) || !reflect.DeepEqual(input, original) {
				t.Fatalf("%s: %s comes back as %#v (%v), and is left as %#v", body, text, got, err, input)
			}
		}
	})
}

func FuzzResult(f *testing.F) {
	for _, body := range []string{
		`return {1, 2, {x = a}}`, `a.list[5] = 1 return a`, `a.list[1] = nil return a`, `a.self = a return a`, `return {[1.5] = 1}`,
		`return {1, x = 2}`, `return 0/0`, `return 2^63`, `return "\255"`, `return F`, `return {{}, {a.list}, a.none}`,
		`return string.format("%5s%d", "x", 3) .. table.concat({1, 2}, ",")`, `return string.match(a.text, "^(%a+)%s*(.-)$")`,
		`return require("kube").resourceAdd("1", "500m")`, `table.insert(a.list, 2, {}) table.remove(a.list) return a`,
	} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		s, err := Compile("function F(a) "+body+"\nend", "F")
		if err != nil {
			return
		}
		const text = `{"list":[1,null,{"k":[]},null],"none":null,"text":"two words","wide":9007199254740993}`
		input := value(t, text)
		got, err := s.Call(1, input)
		if !reflect.DeepEqual(input, value(t, text)) {
			t.Fatalf("%s changed its argument", body)
		}
		if err != nil {
			// The message goes into a condition.
			if message := err.Error(); len(message) > 2*maxMessage || !utf8.ValidString(message) {
				t.Fatalf("%s fails with %q", body, message)
			}
			return
		}
		// This panics on any value that an unstructured object cannot hold. An escape takes at most six bytes for one.
		if raw, err := json.Marshal(runtime.DeepCopyJSONValue(got[0])); err != nil || len(raw) > 6*maxResultBytes {
			t.Fatalf("%s returns %d bytes of JSON (%v)", body, len(raw), err)
		}
	})
}
