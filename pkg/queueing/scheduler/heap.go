package scheduler

import containerheap "container/heap"

// heap gives container/heap a type.
type heap[T any] struct {
	items  []T
	before func(a, b T) bool
	// moved, if set, is called with each item's new index, which remove takes.
	moved func(item T, index int)
}

func (h *heap[T]) first() T         { return h.items[0] }
func (h *heap[T]) add(item T)       { containerheap.Push(h, item) }
func (h *heap[T]) remove(index int) { containerheap.Remove(h, index) }

func (h *heap[T]) Len() int           { return len(h.items) }
func (h *heap[T]) Less(i, j int) bool { return h.before(h.items[i], h.items[j]) }

func (h *heap[T]) Swap(i, j int) {
	h.items[i], h.items[j] = h.items[j], h.items[i]
	h.notify(i)
	h.notify(j)
}

func (h *heap[T]) Push(item any) {
	h.items = append(h.items, item.(T))
	h.notify(len(h.items) - 1)
}

func (h *heap[T]) Pop() any {
	last := len(h.items) - 1
	item := h.items[last]
	clear(h.items[last:])
	h.items = h.items[:last]
	return item
}

func (h *heap[T]) notify(index int) {
	if h.moved != nil {
		h.moved(h.items[index], index)
	}
}
