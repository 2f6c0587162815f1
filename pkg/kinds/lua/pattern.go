package lua

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Lua's patterns are matched here because gopher-lua's matcher cannot be interrupted, and backtracking can take years.

const (
	maxCaptures     = 32
	maxPatternDepth = 200
	// The lengths of captures that have none.
	unfinished, positional = -1, -2
	noMatch                = -1
)

type capture struct{ start, length int }

type matcher struct {
	*machine
	text, pattern string
	captures      []capture
}

func (m *machine) newMatcher() *matcher {
	return &matcher{machine: m, text: m.CheckString(1), pattern: m.CheckString(2)}
}

// offset reads the optional argument that says where to start.
func (p *matcher) offset() int {
	start := p.OptInt(3, 1)
	if start < 0 {
		start += len(p.text) + 1
	}
	return min(max(start, 1)-1, len(p.text))
}

func (m *machine) find() int {
	p := m.newMatcher()
	var start, end int
	if from := p.offset(); m.ToBool(4) {
		found := strings.Index(p.text[from:], p.pattern)
		if start, end = from+found, from+found+len(p.pattern); found < 0 {
			end = noMatch
		}
	} else {
		start, end = p.search(from, true)
	}
	if end == noMatch {
		m.Push(lua.LNil)
		return 1
	}
	m.Push(lua.LNumber(start + 1))
	m.Push(lua.LNumber(end))
	return 2 + p.pushCaptures()
}

func (m *machine) match() int {
	p := m.newMatcher()
	return p.pushMatch(p.search(p.offset(), true))
}

func (m *machine) gmatch() int {
	m.spend(tableCost)
	p, from := m.newMatcher(), 0
	m.Push(m.function(func(*machine) int {
		start, end := p.search(from, false)
		if from = max(end, start+1); end == noMatch {
			from = len(p.text) + 1
		}
		return p.pushMatch(start, end)
	}))
	return 1
}

func (p *matcher) pushMatch(start, end int) int {
	switch {
	case end == noMatch:
		p.Push(lua.LNil)
	case len(p.captures) == 0:
		p.Push(lua.LString(p.text[start:end]))
	default:
		return p.pushCaptures()
	}
	return 1
}

func (p *matcher) pushCaptures() int {
	for _, c := range p.captures {
		switch c.length {
		case unfinished:
			p.RaiseError("unfinished capture")
		case positional:
			p.Push(lua.LNumber(c.start + 1))
		default:
			p.Push(lua.LString(p.text[c.start : c.start+c.length]))
		}
	}
	return len(p.captures)
}

// search returns the first match at or after from.
func (p *matcher) search(from int, mayAnchor bool) (start, end int) {
	p.captures = p.captures[:0]
	if mayAnchor && strings.HasPrefix(p.pattern, "^") {
		return from, p.rest(from, 1, 0)
	}
	for start = from; start <= len(p.text); start++ {
		if end = p.rest(start, 0, 0); end != noMatch {
			return start, end
		}
	}
	return from, noMatch
}

// rest matches the pattern from index i against the text from index at, and returns where the match ends.
func (p *matcher) rest(at, i, depth int) int {
	if depth > maxPatternDepth {
		p.RaiseError("pattern too complex")
	}
	for at != noMatch && i < len(p.pattern) {
		p.step()
		switch ahead := p.pattern[i:]; {
		case strings.HasPrefix(ahead, "()"):
			return p.open(at, i+2, depth, positional)
		case ahead[0] == '(':
			return p.open(at, i+1, depth, unfinished)
		case ahead[0] == ')':
			return p.closeCapture(at, i+1, depth)
		case ahead == "$":
			if at < len(p.text) {
				return noMatch
			}
			return at
		case strings.HasPrefix(ahead, "%b"):
			at, i = p.balanced(at, ahead[2:]), i+4
		case len(ahead) > 1 && ahead[0] == '%' && isDigit(ahead[1]):
			at, i = p.repeated(at, int(ahead[1])-'1'), i+2
		default:
			class := p.class(ahead)
			if i += len(class); i < len(p.pattern) && strings.IndexByte("?*+-", p.pattern[i]) >= 0 {
				return p.several(at, class, p.pattern[i], i+1, depth)
			}
			if !p.accepts(class, at) {
				return noMatch
			}
			at++
		}
	}
	return at
}

func (p *matcher) several(at int, class string, quantifier byte, next, depth int) int {
	if quantifier == '-' {
		for ; ; at++ {
			if end := p.rest(at, next, depth+1); end != noMatch || !p.accepts(class, at) {
				return end
			}
		}
	}
	least, last := at, at
	for (quantifier != '?' || last == at) && p.accepts(class, last) {
		last++
	}
	if quantifier == '+' {
		least++
	}
	for ; last >= least; last-- {
		if end := p.rest(last, next, depth+1); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (p *matcher) open(at, next, depth, length int) int {
	if len(p.captures) == maxCaptures {
		p.RaiseError("too many captures")
	}
	p.captures = append(p.captures, capture{at, length})
	end := p.rest(at, next, depth+1)
	if end == noMatch {
		p.captures = p.captures[:len(p.captures)-1]
	}
	return end
}

func (p *matcher) closeCapture(at, next, depth int) int {
	last := len(p.captures) - 1
	for last >= 0 && p.captures[last].length != unfinished {
		last--
	}
	if last < 0 {
		p.RaiseError("invalid pattern capture")
	}
	p.captures[last].length = at - p.captures[last].start
	end := p.rest(at, next, depth+1)
	if end == noMatch {
		p.captures[last].length = unfinished
	}
	return end
}

func (p *matcher) balanced(at int, pair string) int {
	if len(pair) < 2 {
		p.RaiseError("unbalanced pattern")
	}
	if at == len(p.text) || p.text[at] != pair[0] {
		return noMatch
	}
	for end, open := at+1, 1; end < len(p.text); end++ {
		switch p.text[end] {
		case pair[1]:
			if open--; open == 0 {
				return end + 1
			}
		case pair[0]:
			open++
		}
	}
	return noMatch
}

func (p *matcher) repeated(at, index int) int {
	if index < 0 || index >= len(p.captures) || p.captures[index].length < 0 {
		p.RaiseError("invalid capture index")
	}
	c := p.captures[index]
	if !strings.HasPrefix(p.text[at:], p.text[c.start:c.start+c.length]) {
		return noMatch
	}
	return at + c.length
}

// class returns the start of ahead that stands for one character.
func (p *matcher) class(ahead string) string {
	switch ahead[0] {
	case '%':
		if len(ahead) == 1 {
			p.RaiseError("malformed pattern: it ends with an escape")
		}
		return ahead[:2]
	case '[':
		first := len(ahead) - len(strings.TrimPrefix(ahead[1:], "^"))
		for i := first; i < len(ahead); i++ {
			if ahead[i] == '%' {
				i++
			} else if ahead[i] == ']' && i > first {
				return ahead[:i+1]
			}
		}
		p.RaiseError("malformed pattern: missing ']'")
	}
	return ahead[:1]
}

func (p *matcher) accepts(class string, at int) bool {
	p.step()
	if at >= len(p.text) {
		return false
	}
	c := p.text[at]
	switch class[0] {
	case '.':
		return true
	case '%':
		return inNamedClass(class[1], c)
	case '[':
		set, negated := strings.CutPrefix(class[1:len(class)-1], "^")
		return inSet(set, c) != negated
	}
	return class[0] == c
}

func inSet(set string, c byte) bool {
	for i := 0; i < len(set); i++ {
		found := set[i] == c
		if set[i] == '%' {
			i++
			found = i < len(set) && inNamedClass(set[i], c)
		} else if i+2 < len(set) && set[i+1] == '-' {
			found = set[i] <= c && c <= set[i+2]
			i += 2
		}
		if found {
			return true
		}
	}
	return false
}

// namedClasses are sets. The capital of a name is its complement.
var namedClasses = map[byte]string{
	'a': "a-zA-Z", 'c': "\x00-\x1f\x7f", 'd': "0-9", 'l': "a-z", 'p': "!-/:-@[-`{-~", 's': "\t-\r ",
	'u': "A-Z", 'w': "a-zA-Z0-9", 'x': "0-9a-fA-F", 'z': "\x00",
}

func inNamedClass(name, c byte) bool {
	const lowerCase = 'a' - 'A'
	if set, named := namedClasses[name|lowerCase]; named {
		return inSet(set, c) == (name&lowerCase != 0)
	}
	return name == c
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
