package dependency

import "github.com/flotilla-federation/flotilla/pkg/apis/object"

// Parent returns the object whose binding has the name in an entry of requiredBy.
func (x *Index) Parent(namespace, binding string) (object.Key, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if f := x.namespaces[namespace]; f != nil {
		if p := f.named(binding); p != nil {
			return p.key, true
		}
	}
	return object.Key{}, false
}
