package lua

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/json"
)

func value(t *testing.T, text string) (parsed any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &parsed); err != nil {
		t.Fatalf("parsing %s: %v", text, err)
	}
	return parsed
}

// function compiles the body of F(a, b), which starts on line 1.
func function(t testing.TB, body string) *Script {
	t.Helper()
	s, err := Compile("function F(a, b) "+body+"\nend", "F")
	if err != nil {
		t.Fatalf("compiling %s: %v", body, err)
	}
	return s
}

func expectResult(t *testing.T, body, want string, inputs ...string) {
	t.Helper()
	var args []any
	for _, input := range inputs {
		args = append(args, value(t, input))
	}
	got, err := function(t, body).Call(1, args...)
	if err != nil {
		t.Errorf("%s: %v", body, err)
	} else if diff := cmp.Diff(value(t, want), got[0]); diff != "" {
		t.Errorf("%s (-want +got):\n%s", body, diff)
	}
	for i, input := range inputs {
		if diff := cmp.Diff(value(t, input), args[i]); diff != "" {
			t.Errorf("%s changed its argument:\n%s", body, diff)
		}
	}
}

func TestP22AnUntouchedObjectComesBackUnchanged(t *testing.T) {
	const object = `{"items": [], "opts": {}, "a.b:c": "é\u0000", "none": null, "only": {"x": null}, "1": 1.5, "whole": 2.0,
		"ids": [9007199254740993, 9007199254740992, 9223372036854775807], "holes": [null, 1, null, [], {}, null], "nulls": [null]}`
	expectResult(t, `return a`, object, object)
}

func TestConversion(t *testing.T) {
	for _, tc := range []struct{ body, a, b, want string }{
		{`a.n = a.n / 2; a.f = a.n / 2; return a`, `{"n": 6}`, `null`, `{"n": 3, "f": 1.5}`},
		{`a.id = b.other; return a`, `{}`, `{"other": 9007199254740993}`, `{"id": 9007199254740993}`},
		{`a.list, a.map, a.new, a.theirs = {}, {}, {}, {}; return a`, `{"list": [1], "map": {"k": 1}}`, `{"theirs": [2]}`, `{"list": [], "map": {}, "theirs": []}`},
		{`a.moved = b.empty; return a`, `{}`, `{"empty": []}`, `{"moved": []}`},
		{`table.remove(a.list); a.map.k = nil; return a`, `{"list": [1], "map": {"k": 1}}`, `null`, `{"list": [], "map": {}}`},
		{`return {a.none == nil, {}}`, `{"none": null}`, `null`, `[true, {}]`},
		{`local s = ""; for k in pairs(a) do s = s .. k end; return s`, `{"d": 1, "b": 1, "c": 1, "a": 1}`, `null`, `"abcd"`},
	} {
		expectResult(t, tc.body, tc.want, tc.a, tc.b)
	}
}

func TestMeteringKeepsTheLanguage(t *testing.T) {
	for body, want := range map[string]string{
		`local function f(n) if n < 2 then return 1 end return n * f(n - 1) end return f(5)`:                                                      `120`,
		`local function f(n) if n == 0 then return "end" end return f(n - 1) end return f(5000)`:                                                  `"end"`,
		`local o = {n = 2, sub = {}} function o:twice(x) return self.n * x end function o.sub.one() return 1 end return o:twice(4) + o.sub.one()`: `9`,
		`local t = {1, 2} t[1], t[2] = t[2], t[1] return t`:                                                                                       `[2, 1]`,
		`local function two() return "x", "y" end return {two() .. two(), 1 .. 2, two()}`:                                                         `["xx", "12", "x", "y"]`,
		`local function f(...) return {select("#", ...), "<" .. ..., ...} end return f("p", "q")`:                                                 `[2, "<p", "p", "q"]`,
		`local k = "key" return {[k .. 1] = 1, [k] = {[1] = "one"}}`:                                                                              `{"key1": 1, "key": ["one"]}`,
		`local s = "a" s = s .. s .. ("b" .. s) local t = {s} t = {t, #s} return t`:                                                               `[["aaba"], 4]`,
		`local t = {} for i = 3, 1, -1 do table.insert(t, i) end table.insert(t, 1, 9) table.sort(t) return table.concat(t, ",", 2)`:              `"2,3,9"`,
		`local t = {1, 3, 2} table.sort(t, function(x, y) return x > y end) return t`:                                                             `[3, 2, 1]`,
		`return string.format("%s=%03d %.1f%%", "n", 7, 2.25 + 1) .. ("x"):upper()`:                                                               `"n=007 3.2%X"`,
		`return {(pcall(error, "no")), select(2, xpcall(function() error("x", 0) end, function(e) return e .. "!" end))}`:                         `[false, "x!"]`,
		`print("nowhere") return {os.date("!%Y", 0), type(os.time()), math.max(1, 2), io == nil, debug == nil, package == nil}`:                   `["1970", "number", 2, true, true, true]`,
	} {
		expectResult(t, body, want)
	}
}

func TestPatterns(t *testing.T) {
	for call, want := range map[string]string{
		`string.find("a.b", ".", 1, true)`:              `[2, 2]`,
		`string.find("abcabc", "b", -3)`:                `[5, 5]`,
		`string.find("abc", "")`:                        `[1, 0]`,
		`string.find("abc", "^b") == nil`:               `[true]`,
		`string.find("key = 12", "(%a+)%s*=%s*(%d+)$")`: `[1, 8, "key", "12"]`,
		`string.match("2048Mi", "^(%d+%.?%d*)(%a-)$")`:  `["2048", "Mi"]`,
		`string.match("<a><b>", "<(.-)>")`:              `["a"]`,
		`string.match("<a><b>", "<(.*)>")`:              `["a><b"]`,
		`string.match("f(a(b))c", "%b()")`:              `["(a(b))"]`,
		`string.match("say 'hi' x", "(['\"])(.-)%1")`:   `["'", "hi"]`,
		`string.match("hello", "()ll()")`:               `[3, 5]`,
		`string.match("a-]b", "[]-]+")`:                 `["-]"]`,
		`string.match("ab_9 z", "[^%s]+")`:              `["ab_9"]`,
		`string.match("abC.d", "%U+(%u)%.([a-f])")`:     `["C", "d"]`,
		`string.match("ab", "((a)x?(b))")`:              `["ab", "a", "b"]`,
		`string.match("a$b", "a$b")`:                    `["a$b"]`,
		`string.match("abc", "%d") == nil`:              `[true]`,
	} {
		expectResult(t, "return {"+call+"}", want)
	}
	expectResult(t, `local t = {} for k, v in ("a=1, b=2"):gmatch("(%w+)=(%w+)") do t[k] = v end return t`, `{"a": "1", "b": "2"}`)
	expectResult(t, `local t = {} for part in ("ab,c"):gmatch("%a*") do t[#t + 1] = part end return t`, `["ab", "", "c", ""]`)
}

func TestKubeModule(t *testing.T) {
	const pod = `{"spec": {"nodeSelector": {"disk": "ssd"}, "serviceAccountName": "app",
		"containers": [{"resources": {"requests": {"cpu": "100m"}}}, {"resources": {"limits": {"cpu": 1}}}]}}`
	for call, want := range map[string]string{
		`resourceAdd("1Gi", "512Mi", nil)`: `"1536Mi"`,
		`resourceAdd(1, "500m")`:           `"1500m"`,
		`getResourceQuantity("1Ki")`:       `1024`,
		`getResourceQuantity(nil)`:         `0`,
		`accuratePodRequirements(a)`:       `{"nodeClaim": {"nodeSelector": {"disk": "ssd"}}, "resourceRequest": {"cpu": "1100m"}}`,
		`getPodDependencies(a, "ns")`:      `[{"apiVersion": "v1", "kind": "ServiceAccount", "namespace": "ns", "name": "app"}]`,
		`getPodDependencies({}, "ns")`:     `[]`,
	} {
		expectResult(t, `return require("kube").`+call, want, pod)
	}
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	cases := map[string]string{
		"\n\nreturn a.b.c":                                     "F: line 3: attempt to index",
		"\na.b = 1":                                            "F: line 2: attempt to set the key 'b' of a nil value",
		"\nreturn 'x' .. nil":                                  "F: line 2: attempt to concatenate a nil value",
		"\nerror('mine')":                                      "F: line 2: mine",
		`error({})`:                                            "raised a table",
		`local t = {} t.t = t return t`:                        "contains itself",
		`return {f = function() end}`:                          `".f" is a function`,
		`return {1, x = 2}`:                                    "both a list and a map",
		`return {[1] = 1, [3] = 3}`:                            "holes",
		`return {[true] = 1}`:                                  "neither a string nor a position",
		`return 0 / 0`:                                         "not a finite number",
		`return string.char(255)`:                              "not UTF-8",
		`return require("os")`:                                 "no module",
		`return ("a"):find("[a")`:                              "malformed pattern",
		`return string.format("%999999d", 1)`:                  "two digits",
		`return string.format("%[1]s", 1)`:                     "invalid format",
		`local function f() return 1 + f() end f()`:            "stack overflow",
		`return unpack({}, 1, 1e9)`:                            "overflow",
		`return require("kube").resourceAdd("1e999999999", 1)`: "exponent below 100",
		`return require("kube").accuratePodRequirements({spec = {overhead = {cpu = "1e999999999"}}})`: "exponent below 100",
		`local s = "x" for i = 1, 20 do s = s .. s end return s:len()`:                                "at most 1000000 bytes",
		`local s = "x" for i = 1, 20 do s = s .. s end return {s, s, s, s}`:                           "larger than 4 MiB",
	}
	for name := range strings.FieldsSeq(`string.gsub string.rep string.dump load loadstring loadfile dofile module getfenv setfenv
		getmetatable setmetatable rawget rawset rawequal newproxy collectgarbage _printregs os.execute os.getenv os.remove os.exit`) {
		cases[name+"()"] = name + " is not available"
	}
	for body, want := range cases {
		if _, err := function(t, body).Call(1, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", body, err, want)
		}
	}
}

const longString = `local s = "x" for i = 1, 19 do s = s .. s end local t = {} `

func TestMemoryIsBounded(t *testing.T) {
	for _, body := range []string{
		`local s = "x" while true do s = s .. s end`,
		`local s = "x" while true do pcall(function() s = s .. s end) end`,
		`local t = {} t[60000000] = 1`,
		`local t = {[60000000] = 1}`,
		`table.insert({}, 60000000, 1)`,
		`local t = {} for i = 1, 1e9 do t[i] = i end`,
		`local t = {} for i = 1, 1e9 do t[-i] = i end`,
		`local t = {} while true do table.insert(t, 1) end`,
		`local t while true do t = {t} end`,
		`local t while true do local u = {} u.next = t t = u end`,
		`local t while true do t = {t, unpack({}, 1, 10000)} end`,
		`local f while true do local g = f f = function() return g end end`,
		`local f while true do local g = f local function h() return g end f = h end`,
		longString + `for i = 1, 1000 do t[i] = s end return table.concat(t)`,
		longString + `for i = 1, 1000 do t[i] = "" end return table.concat(t, s)`,
		longString + `for i = 1, 1000 do t[i] = s:upper() end`,
		longString + `for i = 1, 1000 do t[i] = string.format("%s%s", s, s) end`,
		longString + `for i = 1, 1000 do t[i] = select(2, pcall(error, s)) end`,
		longString + `for i = 1, 1000 do xpcall(function() error(s) end, function(e) t[i] = e end) end`,
	} {
		s := function(t, body)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := s.Call(1)
		runtime.ReadMemStats(&after)
		// On a busy machine the time may run out first.
		if !errors.Is(err, errMemory) && !errors.Is(err, errTime) {
			t.Errorf("%s: got %v", body, err)
		}
		allocated := after.TotalAlloc - before.TotalAlloc
		if t.Logf("%d MiB: %v", allocated>>20, err); allocated > 4*memoryLimit {
			t.Errorf("%s allocated %d MiB", body, allocated>>20)
		}
	}
}

func TestTimeIsBounded(t *testing.T) {
	for name, body := range map[string]string{
		"loop":    `while true do pcall(function() while true do end end) end`,
		"pattern": longString + `return s:find(".-.-.-.-.-y")`,
		"sort":    longString + `for i = 1, 20000 do t[i] = s end table.sort(t)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := function(t, body).Call(1); !errors.Is(err, errTime) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAnOverrunIsRememberedForItsInputOnly(t *testing.T) {
	s := function(t, `local t = {} t[a] = 1 return a`)
	_, first := s.Call(1, int64(60000000))
	if _, again := s.Call(1, int64(60000000)); !errors.Is(first, errMemory) || !errors.Is(again, first) {
		t.Errorf("got %v, then another error: %v", first, again)
	}
	if _, err := s.Call(1, int64(1)); err != nil {
		t.Error(err)
	}
}

func TestNothingOutlivesACall(t *testing.T) {
	s := function(t, `n = (n or 0) + 1 string.n = (string.n or 0) + 1 return n + string.n`)
	for range 2 {
		if got, err := s.Call(1); err != nil || got[0] != int64(2) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestBadPrograms(t *testing.T) {
	for source, want := range map[string]string{
		"function F()\nreturn )\nend":                    "line 2: syntax error",
		"function F()":                                   "at the end",
		"function G() end":                               "does not define the global function F",
		"local function F() end":                         "does not define the global function F",
		"x = 1" + strings.Repeat("+1", 1000):             "nested more than",
		"--" + strings.Repeat("x", MaxSourceBytes):       "at most 65536 bytes",
		"function F() end local t = {} t[60000000] = 1 ": "more than 64 MiB",
	} {
		s, err := Compile(source, "F")
		if err == nil {
			err = s.Check()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", source, err, want)
		}
	}
}

func BenchmarkCall(b *testing.B) {
	s, object := function(b, `return a.spec.replicas`), map[string]any{"spec": map[string]any{"replicas": int64(3)}}
	for b.Loop() {
		if _, err := s.Call(1, object); err != nil {
			b.Fatal(err)
		}
	}
}
