package lua

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
	"k8s.io/apimachinery/pkg/util/cache"
)

// MaxSourceBytes bounds the text of a script.
const MaxSourceBytes = 64 << 10

const (
	timeLimit = time.Second
	// maxCalls of one script run at once, so that its memory does not grow with the number of clusters.
	maxCalls = 4
	// A call that ran into a limit is not repeated on the same input for this long. Retries would take every worker.
	overrunMemory = 10 * time.Minute
	// A call that used up its time in fewer steps than this may only have been starved of CPU.
	busySteps  = 1_000_000
	maxMessage = 400
	chunkName  = "script"
)

var position = regexp.MustCompile(`^` + chunkName + `:(\d+): `)

// Script is a compiled program that defines one global function. It may be called concurrently.
type Script struct {
	function string
	proto    *lua.FunctionProto
	slots    chan struct{}
	overruns *cache.Expiring
	// breakers holds one for each namespace, so that the objects of one cannot have the script fail for all.
	breakers sync.Map
}

// Compile prepares a program for calls to one of its global functions.
func Compile(source, function string) (*Script, error) {
	if len(source) > MaxSourceBytes {
		return nil, fmt.Errorf("a script may have at most %d bytes", MaxSourceBytes)
	}
	chunk, err := parse.Parse(strings.NewReader(source), chunkName)
	if syntax := (*parse.Error)(nil); errors.As(err, &syntax) {
		if syntax.Pos.Line == parse.EOF {
			return nil, fmt.Errorf("at the end: %s", syntax.Message)
		}
		return nil, fmt.Errorf("line %d: %s near %.40q", syntax.Pos.Line, syntax.Message, syntax.Token)
	} else if err != nil {
		return nil, err
	}
	if chunk, err = metered(chunk); err != nil {
		return nil, err
	}
	proto, err := lua.Compile(chunk, chunkName)
	if err != nil {
		return nil, err
	}
	return &Script{function: function, proto: proto, slots: make(chan struct{}, maxCalls), overruns: cache.NewExpiring()}, nil
}

// Check runs the program's top level, and fails unless that defines the function.
func (s *Script) Check() error {
	_, err := s.run(func(*machine, lua.LValue) {})
	return err
}

// Call returns the function's first so many results. Arguments and results are as in an unstructured object; a result
// that is missing, or an empty table of the script's own making, is nil.
func (s *Script) Call(results int, args ...any) ([]any, error) {
	namespace := namespaceOf(args)
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	if s.overruns.Len() > 0 {
		if err, known := s.overruns.Get(digest(args)); known {
			return nil, err.(error)
		}
	}
	stored, _ := s.breakers.LoadOrStore(namespace, &breaker{})
	fuse := stored.(*breaker)
	if err := fuse.admit(time.Now()); err != nil {
		return nil, err
	}
	values := make([]any, results)
	overran, err := s.run(func(m *machine, function lua.LValue) {
		m.Push(function)
		for _, arg := range args {
			m.Push(m.toLua(arg))
		}
		m.Call(len(args), results)
		for i := range values {
			values[i] = m.fromLua(m.Get(i-results), args...)
		}
	})
	var overrun error
	if err != nil {
		err = fmt.Errorf("%s: %w", s.function, err)
	}
	if overran || errors.Is(err, errTime) {
		overrun = err
	}
	if fuse.record(overrun); overrun == nil {
		s.breakers.Delete(namespace)
	}
	if overran {
		s.overruns.Set(digest(args), err, overrunMemory)
	}
	if err != nil {
		return nil, err
	}
	return values, nil
}

// run loads the program into a new machine and hands its function to use. overran says that the same would fail again.
func (s *Script) run(use func(m *machine, function lua.LValue)) (overran bool, err error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), timeLimit, errTime)
	defer cancel()
	m := newMachine(ctx)
	defer m.close()
	err = m.GPCall(func(*lua.LState) int {
		m.Push(m.NewFunctionFromProto(s.proto))
		for _, meter := range meters {
			m.Push(m.function(meter.run))
		}
		m.Call(len(meters), 0)
		function := m.GetGlobal(s.function)
		if function.Type() != lua.LTFunction {
			m.RaiseError("the script does not define the global function %s", s.function)
		}
		use(m, function)
		return 0
	}, lua.LNil)
	var failure *lua.ApiError
	if !errors.As(err, &failure) {
		return false, err
	}
	limit := context.Cause(m.ctx)
	return errors.Is(limit, errMemory) || limit != nil && m.steps >= busySteps, explain(failure.Object, limit)
}

// explain describes what a script raised, or else the limit that stopped it.
func explain(raised lua.LValue, limit error) error {
	message, line := "the script raised a "+raised.Type().String(), ""
	if lua.LVCanConvToString(raised) {
		message = raised.String()
	}
	if found := position.FindStringSubmatch(message); found != nil {
		message, line = message[len(found[0]):], "line "+found[1]+": "
	}
	if limit != nil {
		return fmt.Errorf("%s%w", line, limit)
	}
	return errors.New(line + strings.TrimSpace(strings.ToValidUTF8(message[:min(len(message), maxMessage)], "")))
}

// namespaceOf returns that of the object which a call is about.
func namespaceOf(args []any) (namespace string) {
	if len(args) > 0 {
		obj, _ := args[0].(map[string]any)
		metadata, _ := obj["metadata"].(map[string]any)
		namespace, _ = metadata["namespace"].(string)
	}
	return namespace
}

func digest(args []any) string {
	hash := sha256.New()
	// Values that came from JSON can be encoded.
	_ = json.NewEncoder(hash).Encode(args)
	return string(hash.Sum(nil))
}
