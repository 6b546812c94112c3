package dynlib

import (
	"sync"
	"sync/atomic"
)

// Handles gives Go values integers, which C code may keep and pass back.
type Handles[T any] struct {
	last   atomic.Uintptr
	values sync.Map
}

// Add returns a new handle for v.
func (h *Handles[T]) Add(v *T) uintptr {
	id := h.last.Add(1)
	h.values.Store(id, v)
	return id
}

// Get returns the value behind a handle, or nil.
func (h *Handles[T]) Get(id uintptr) *T {
	v, _ := h.values.Load(id)
	value, _ := v.(*T)
	return value
}

// Remove frees a handle.
func (h *Handles[T]) Remove(id uintptr) { h.values.Delete(id) }
