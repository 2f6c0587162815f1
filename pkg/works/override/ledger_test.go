package override

import (
	"slices"
	"testing"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

func TestANamespaceHasItsOwnMemory(t *testing.T) {
	l := NewLedger()
	first, second, elsewhere := object.Key{Namespace: "a", Name: "1"}, object.Key{Namespace: "a", Name: "2"}, object.Key{Namespace: "b", Name: "1"}
	if !l.Take(first, maxMemory, 0) || l.Take(second, 1<<20, 0) || !l.Take(elsewhere, maxMemory, 0) {
		t.Fatal("only the second object of the full namespace should be refused")
	}
	if !l.Fork().Take(second, 1<<20, 4) {
		t.Error("a larger fleet has no more room")
	}
	if retry := append(l.Settle(second, 0, true), l.Settle(first, maxMemory-1, false)...); len(retry) > 0 {
		t.Errorf("%v is retried before it fits", retry)
	}
	if retry := l.Settle(first, 0, false); !slices.Equal(retry, []object.Key{second}) || len(l.accounts) != 1 {
		t.Errorf("got %v retried and %d accounts", retry, len(l.accounts))
	}
}
