package lua

import (
	"regexp"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// maxStringArgument bounds the work of one call to the library.
const maxStringArgument = 1_000_000

// wrapper is what scripts get in place of one of gopher-lua's functions, which it is given.
type wrapper func(m *machine, original lua.LGFunction) int

func own(run func(*machine) int) wrapper {
	return func(m *machine, _ lua.LGFunction) int { return run(m) }
}

func plain(m *machine, original lua.LGFunction) int { return original(m.LState) }

func ignored(*machine, lua.LGFunction) int { return 0 }

// allocating is for a function whose one result is at most a few times the size of its arguments.
func allocating(m *machine, original lua.LGFunction) int {
	results := original(m.LState)
	m.spendOn(m.Get(-1))
	return results
}

// libraries name all that scripts may call. Whatever else gopher-lua puts in these tables raises an error.
var libraries = []struct {
	open      lua.LGFunction
	prefix    string
	functions map[string]wrapper
	plain     string
}{
	{lua.OpenBase, "", map[string]wrapper{
		"pcall": pcall, "xpcall": xpcall, "print": ignored, "require": own((*machine).require),
	}, "assert error ipairs next pairs select tonumber tostring type unpack"},
	{lua.OpenString, "string.", map[string]wrapper{
		"char": allocating, "lower": allocating, "upper": allocating, "reverse": allocating, "format": format,
		"find": own((*machine).find), "match": own((*machine).match), "gmatch": own((*machine).gmatch), "gfind": own((*machine).gmatch),
	}, "byte len sub"},
	{lua.OpenTable, "table.", map[string]wrapper{
		"concat": own((*machine).concatTable), "insert": insert, "sort": sortTable,
	}, "getn maxn remove"},
	{lua.OpenMath, "math.", map[string]wrapper{"randomseed": ignored},
		"abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp ldexp log log10 max min mod modf pow rad random sin sinh sqrt tan tanh"},
	{lua.OpenOs, "os.", map[string]wrapper{"date": allocating}, "time"},
}

func init() {
	for _, library := range libraries {
		for name := range strings.FieldsSeq(library.plain) {
			library.functions[name] = plain
		}
	}
}

func (m *machine) openLibraries() {
	for _, library := range libraries {
		m.Push(m.NewFunction(library.open))
		m.Call(0, 1)
		m.Get(-1).(*lua.LTable).ForEach(func(key, value lua.LValue) {
			// Each state has its own function values. Changing them in place keeps their upvalues.
			if function, ok := value.(*lua.LFunction); ok {
				function.GFunction = m.guarded(library.prefix, key.String(), library.functions[key.String()], function.GFunction)
			}
		})
		m.Pop(1)
	}
}

func (m *machine) guarded(prefix, name string, wrap wrapper, original lua.LGFunction) lua.LGFunction {
	return func(*lua.LState) int {
		if wrap == nil {
			m.RaiseError("%s%s is not available to scripts", prefix, name)
		}
		m.step()
		for i := 1; i <= m.GetTop(); i++ {
			if text, ok := m.Get(i).(lua.LString); ok && len(text) > maxStringArgument {
				m.RaiseError("%s%s takes strings of at most %d bytes", prefix, name, maxStringArgument)
			}
		}
		return wrap(m, original)
	}
}

// pcall pays for the message of an error, which may quote a long string.
func pcall(m *machine, original lua.LGFunction) int {
	results := original(m.LState)
	if m.Get(-results) == lua.LFalse {
		m.spendOn(m.Get(-1))
	}
	return results
}

func xpcall(m *machine, original lua.LGFunction) int {
	handler := m.CheckFunction(2)
	m.Replace(2, m.function(func(m *machine) int {
		m.spendOn(m.Get(1))
		m.Insert(handler, 1)
		m.Call(1, 1)
		return 1
	}))
	return pcall(m, original)
}

var directive = regexp.MustCompile(`^%[-+ #0]{0,5}\d{0,2}(\.\d{0,2})?[%a-zA-Z]`)

// format keeps to Lua's directives. gopher-lua passes them to Go, whose own can repeat and pad without bound.
func format(m *machine, original lua.LGFunction) int {
	const (
		longestNumber = 512
		longestEscape = 5
	)
	rest := m.CheckString(1)
	most := len(rest)
	for start := strings.IndexByte(rest, '%'); start >= 0; start = strings.IndexByte(rest, '%') {
		found := directive.FindString(rest[start:min(len(rest), start+16)])
		if found == "" {
			m.ArgError(1, "invalid format; a width or a precision has at most two digits")
		}
		rest, most = rest[start+len(found):], most+longestNumber
		m.checkMemory(most)
	}
	for i := 2; i <= m.GetTop(); i++ {
		text := m.Get(i).String()
		if m.Get(i).Type() != lua.LTNumber {
			m.Replace(i, lua.LString(text))
		}
		most += longestEscape * len(text)
	}
	m.checkMemory(most)
	return allocating(m, original)
}

func (m *machine) concatTable() int {
	table := m.CheckTable(1)
	return m.join(m.OptInt(3, 1), m.OptInt(4, table.Len()), table.RawGetInt, m.OptString(2, ""))
}

func insert(m *machine, original lua.LGFunction) int {
	position := lua.LNumber(0)
	if m.GetTop() > 2 {
		position = lua.LNumber(m.CheckInt(2))
	}
	m.spendOnStore(m.CheckTable(1), position)
	return original(m.LState)
}

// sortTable always compares through a function, which a limit can interrupt.
func sortTable(m *machine, original lua.LGFunction) int {
	if m.Get(2) == lua.LNil {
		m.SetTop(1)
		m.Push(m.function(func(m *machine) int {
			m.step()
			m.Push(lua.LBool(m.LessThan(m.Get(1), m.Get(2))))
			return 1
		}))
	}
	return original(m.LState)
}
