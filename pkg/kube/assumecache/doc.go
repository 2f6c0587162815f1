// Package assumecache caches objects from both a watch and its owner's writes, so that a controller always reads what
// it last wrote.
package assumecache
