package queued

import (
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Cache adds to a manager a cache of only the objects that a label selector matches, so that others cost nothing.
func Cache(mgr manager.Manager, selector string) (cache.Cache, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, err
	}
	selected, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultLabelSelector: parsed, DefaultTransform: cache.TransformStripManagedFields(),
	})
	if err != nil {
		return nil, err
	}
	return selected, mgr.Add(selected)
}
