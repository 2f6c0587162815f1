package object

import "k8s.io/apimachinery/pkg/util/sets"

// KeysBy groups keys. It keeps no empty group.
type KeysBy[G comparable] map[G]sets.Set[Key]

// Add puts a key into a group.
func (k KeysBy[G]) Add(group G, key Key) {
	if k[group] == nil {
		k[group] = sets.New[Key]()
	}
	k[group].Insert(key)
}

// Remove takes a key out of a group.
func (k KeysBy[G]) Remove(group G, key Key) {
	if k[group].Delete(key).Len() == 0 {
		delete(k, group)
	}
}
