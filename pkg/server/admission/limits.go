package admission

import (
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
)

// Limits of one policy. Every reconcile of every object that it selects pays for them.
const (
	maxResourceSelectors = 500
	maxStaticWeights     = 500
	maxSpreadConstraints = 8
	maxTolerations       = 64
	maxRequirements      = 64
	maxClusterNames      = 5000
	maxAffinityTerms     = 32
	// Each binding holds the placement, beside a status that grows with the fleet.
	maxPlacementBytes = 512 << 10
)

// Limits of one Cluster.
const (
	maxClusterNameLength = 48
	maxTaints            = 64
	maxZones             = 64
	maxResourceModels    = 64
)

// maxProblems keeps a rejection readable.
const maxProblems = 20

func tooMany(path *field.Path, count, limit int) field.ErrorList {
	if count > limit {
		return field.ErrorList{field.TooMany(path, count, limit)}
	}
	return nil
}

// limitDepth rejects an object that is nested too deep, as a series of shallow patches can make one. One that is
// stored already can only be repaired or deleted: it may have been read without its deepest part, which a write would lose.
func limitDepth(a admission.Attributes) error {
	obj := a.GetObject()
	_, custom := obj.(*unstructured.Unstructured)
	if a.GetUserInfo().GetName() == user.APIServerUser && (!custom || object.ReservedKind(a.GetKind().GroupKind())) {
		return nil
	}
	depth := depthOf(obj)
	if depth <= limits.MaxDepth {
		return nil
	}
	if old, is := a.GetOldObject().(metav1.Object); is && old.GetDeletionTimestamp() != nil && depth <= depthOf(a.GetOldObject()) {
		return nil
	}
	return apierrors.NewBadRequest(fmt.Sprintf("%s %q is refused: with its managed fields, %v", a.GetKind().Kind, a.GetName(), limits.ErrTooDeep))
}

func depthOf(obj runtime.Object) int {
	if custom, is := obj.(*unstructured.Unstructured); is {
		return limits.Depth(custom.Object)
	}
	encoded, err := json.Marshal(obj)
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
		// Protobuf can bring raw JSON that is deeper than the encoder goes.
		return limits.MaxDepth + 1
	}
	return limits.EncodedDepth(encoded)
}
