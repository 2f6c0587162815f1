package binding

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Object is either kind of binding, as a client takes it.
type Object interface {
	metav1.Object
	runtime.Object
}

// AsObject returns b as the kind under which the API server keeps it. Both are the same memory.
func AsObject(b *Binding) Object {
	if b.Namespace == "" {
		return (*workv1alpha2.ClusterResourceBinding)(b)
	}
	return b
}
