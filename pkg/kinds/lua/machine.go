package lua

import (
	"context"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// memoryLimit bounds what one call allocates in all. Nothing is given back for garbage.
const memoryLimit = 64 << 20

// What gopher-lua's values take, rounded up.
const (
	tableCost = 768
	// A table's first store may allocate room for 32 keys and 32 items.
	firstStoreCost = 3 << 10
	entryCost      = 256
	// A store beyond the end of a list fills the gap.
	gapCost     = 32
	upvalueCost = 320
	smallCost   = 96
)

var (
	errTime   = fmt.Errorf("the script ran for more than %s", timeLimit)
	errMemory = fmt.Errorf("the script allocated more than %d MiB", memoryLimit>>20)
)

// machine is the Lua state of one call. Its methods report errors by raising them in that state.
type machine struct {
	*lua.LState
	// ctx ends at either limit. The VM then rejects every instruction, so pcall cannot carry on.
	ctx  context.Context
	stop context.CancelCauseFunc

	steps, spent int
	stored       map[*lua.LTable]bool
	storing      *lua.LTable
	// origins holds the map or list that each of the arguments' tables was made from.
	origins map[*lua.LTable]any
	// wide holds the arguments' integers that a Lua number rounds.
	wide map[lua.LNumber]int64
}

// counting counts instructions: the VM asks for Done before each.
type counting struct {
	context.Context
	steps *int
}

func (c counting) Done() <-chan struct{} {
	*c.steps++
	return c.Context.Done()
}

func newMachine(ctx context.Context) *machine {
	m := &machine{
		LState: lua.NewState(lua.Options{
			SkipOpenLibs: true, CallStackSize: 200, RegistrySize: 256, RegistryGrowStep: 2048, RegistryMaxSize: 1 << 15,
		}),
		stored: map[*lua.LTable]bool{}, origins: map[*lua.LTable]any{}, wide: map[lua.LNumber]int64{},
	}
	m.ctx, m.stop = context.WithCancelCause(ctx)
	m.openLibraries()
	m.storing = m.CreateTable(0, 1)
	m.storing.RawSetString("__newindex", m.function((*machine).store))
	m.SetContext(counting{m.ctx, &m.steps})
	return m
}

func (m *machine) close() {
	m.stop(nil)
	m.Close()
}

func (m *machine) function(run func(*machine) int) *lua.LFunction {
	return m.NewFunction(func(*lua.LState) int { return run(m) })
}

// step is for loops in Go, which the VM cannot interrupt.
func (m *machine) step() {
	m.steps++
	if err := m.ctx.Err(); err != nil {
		m.RaiseError("%v", err)
	}
}

// checkMemory stops the script unless it may still allocate so much.
func (m *machine) checkMemory(bytes int) {
	if bytes > memoryLimit-m.spent {
		m.stop(errMemory)
	}
	m.step()
}

func (m *machine) spend(bytes int) {
	m.checkMemory(bytes)
	m.spent += bytes
}

// spendOn pays for a new value, but not for the values in it.
func (m *machine) spendOn(value lua.LValue) {
	cost := smallCost
	switch value := value.(type) {
	case lua.LString:
		cost += len(value)
	case *lua.LFunction:
		cost += upvalueCost * len(value.Upvalues)
	case *lua.LTable:
		entries := 0
		value.ForEach(func(_, _ lua.LValue) { entries++ })
		cost += tableCost + entryCost*entries
	}
	m.spend(cost)
}

// spendOnKey pays for a new key of a table that has so many items.
func (m *machine) spendOnKey(key lua.LValue, items int) {
	cost := entryCost
	if index, ok := key.(lua.LNumber); ok && index > lua.LNumber(items) && index < lua.LNumber(lua.MaxArrayIndex) {
		cost += gapCost * (int(index) - items)
	}
	m.spend(cost)
}

func (m *machine) spendOnStore(table *lua.LTable, key lua.LValue) {
	if !m.stored[table] {
		m.spend(firstStoreCost)
		m.stored[table] = true
	}
	m.spendOnKey(key, table.Len())
}

// made is the meter of tables and functions. It returns its first argument; a second one counts unseen slots.
func (m *machine) made() int {
	m.spendOn(m.Get(1))
	m.spend(gapCost * m.OptInt(2, 0))
	m.SetTop(1)
	return 1
}

// spread is the meter of a constructor's last item, which may be any number of values. It returns them.
func (m *machine) spread() int {
	m.spend(gapCost * m.GetTop())
	return m.GetTop()
}

// key is the meter of a computed key in a constructor.
func (m *machine) key() int {
	m.spendOnKey(m.Get(1), 0)
	return 1
}

// target stands in for the table of an assignment, so that store is called.
func (m *machine) target() int {
	m.Push(&lua.LUserData{Value: m.Get(1), Metatable: m.storing})
	return 1
}

func (m *machine) store() int {
	target, key := m.CheckUserData(1).Value.(lua.LValue), m.Get(2)
	table, ok := target.(*lua.LTable)
	if !ok {
		m.RaiseError("attempt to set the key '%.100s' of a %s value", key.String(), target.Type())
	}
	if table.RawGet(key) == lua.LNil {
		m.spendOnStore(table, key)
	}
	m.RawSet(table, key, m.Get(3))
	return 0
}

// concat is the `..` operator.
func (m *machine) concat() int {
	return m.join(1, m.GetTop(), m.Get, "")
}

func (m *machine) join(first, last int, item func(int) lua.LValue, separator string) int {
	var parts []string
	for i := first; i <= last; i++ {
		value := item(i)
		if !lua.LVCanConvToString(value) {
			m.RaiseError("attempt to concatenate a %s value", value.Type())
		}
		part := value.String()
		m.spend(len(part) + len(separator) + 16)
		parts = append(parts, part)
	}
	m.Push(lua.LString(strings.Join(parts, separator)))
	return 1
}
