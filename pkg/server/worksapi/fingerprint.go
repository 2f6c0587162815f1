package worksapi

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"runtime"
	"sync"
	"weak"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// fingerprints hashes each manifest once, however many Works share it.
type fingerprints struct {
	// manifests holds a digest by a weak pointer, for as long as the manifest lives.
	manifests sync.Map
}

// of returns the workstore.FingerprintAnnotation of a Work in the store, or nothing if it cannot be encoded.
func (f *fingerprints) of(work *workv1alpha1.Work) string {
	bare, sum := *work, sha256.New()
	bare.ResourceVersion, bare.Generation, bare.Status, bare.Spec.Workload.Manifests = "", 0, workv1alpha1.WorkStatus{}, nil
	if json.NewEncoder(sum).Encode(&bare) != nil {
		return ""
	}
	for _, manifest := range work.Spec.Workload.Manifests {
		digest := f.ofManifest(manifest)
		if digest == nil {
			return ""
		}
		sum.Write(digest)
	}
	return hex.EncodeToString(sum.Sum(nil)[:sha256.Size/2])
}

func (f *fingerprints) ofManifest(manifest workv1alpha1.Manifest) []byte {
	shared, ok := manifest.Object.(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	key := weak.Make(shared)
	if digest, known := f.manifests.Load(key); known {
		return digest.([]byte)
	}
	sum := sha256.New()
	if json.NewEncoder(sum).Encode(shared.Object) != nil {
		return nil
	}
	digest := sum.Sum(nil)
	if _, raced := f.manifests.LoadOrStore(key, digest); !raced {
		runtime.AddCleanup(shared, f.manifests.Delete, any(key))
	}
	return digest
}

// unchanged reports whether a reader with that workstore.Holding could tell all of a list by itself.
func (f *fingerprints) unchanged(list []*workv1alpha1.Work, holding string) bool {
	if holding == "" {
		return false
	}
	all := make([]string, len(list))
	for i, work := range list {
		if work.Generation != 1 || !reflect.ValueOf(&work.Status).Elem().IsZero() {
			return false
		}
		all[i] = f.of(work)
	}
	return workstore.Holding(all) == holding
}
