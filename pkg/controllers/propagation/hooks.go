package propagation

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// watches holds a handler for each kind, which is given as an empty object.
type watches map[client.Object]func(obj metav1.Object, deleted bool)

// hooks are how a feature keeps its own state in step with the controller. Any of them may be nil.
type hooks struct {
	// watches have seen all that exists before the first pass.
	watches watches
	// bound is told an object's stored binding, or nil: for each binding and Withdrawal at the start, and after each pass.
	bound func(object.Key, *binding.Binding)
	// published is told of a pass whose Works have just been published.
	published func(*pass)
	// reported is told of each change to a Work's status.
	reported func(key object.Key, before, after *workv1alpha1.Work)
	// unbound returns the objects that have Works on the feature's account, with no binding.
	unbound func() []object.Key
	// kinds returns the kinds of template that the feature needs watched.
	kinds func() []schema.GroupVersionKind
	// run works in the background until ctx ends.
	run func(ctx context.Context)
}

func (c *Controller) bound(key object.Key, b *binding.Binding) {
	for _, feature := range c.features {
		if feature.bound != nil {
			feature.bound(key, b)
		}
	}
}
