// Package notify tells of something that has happened, through listeners or a closed channel.
// It knows nothing of the project.
package notify

import (
	"slices"
	"sync"
)

// Topic is a list of listeners. The zero value is ready for use.
type Topic[T any] struct {
	mu        sync.RWMutex
	listeners []*func(T)
}

// Listen has f called for each value until stop returns. It runs on the goroutine that
// emits, which is often a channel's reader, so it must be quick, must never block, and
// must not call stop or Listen.
func (t *Topic[T]) Listen(f func(T)) (stop func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.listeners = append(t.listeners, &f)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.listeners = slices.DeleteFunc(t.listeners, func(g *func(T)) bool { return g == &f })
	}
}

// Emit calls every listener, oldest first.
func (t *Topic[T]) Emit(v T) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, f := range t.listeners {
		(*f)(v)
	}
}

// Closed reports, without waiting, whether a channel that is never sent on has been closed.
func Closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
