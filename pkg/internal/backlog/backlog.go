// Package backlog queues values for a consumer that may fall behind, without ever making
// the producer wait. It knows nothing of the project.
package backlog

import "sync"

// Queue is a first-in, first-out queue that drops its oldest values when it is full.
type Queue[T any] struct {
	mu sync.Mutex
	// Values that may be dropped and those that may not are kept apart, so that a drop
	// costs the same however many of the latter lie before it.
	droppable, kept []entry[T]
	next            uint64
	limit           int
	dropped         int
	ready           chan struct{}
}

type entry[T any] struct {
	order uint64
	value T
}

// New returns a queue that holds up to limit droppable values.
func New[T any](limit int) *Queue[T] {
	return &Queue[T]{limit: limit, ready: make(chan struct{}, 1)}
}

// SetLimit changes the limit. It takes effect at the next Put.
func (q *Queue[T]) SetLimit(limit int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.limit = limit
}

// Put adds a value. One that is to be kept is never dropped, and does not count.
func (q *Queue[T]) Put(value T, keep bool) {
	q.mu.Lock()
	list := &q.droppable
	if keep {
		list = &q.kept
	}
	*list = append(*list, entry[T]{q.next, value})
	q.next++
	if excess := len(q.droppable) - q.limit; excess > 0 {
		clear(q.droppable[:excess])
		q.droppable = q.droppable[excess:]
		q.dropped += excess
	}
	q.mu.Unlock()
	q.Wake()
}

// Wake signals Ready, for a consumer that has other work too.
func (q *Queue[T]) Wake() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// Ready is signalled after a Put.
func (q *Queue[T]) Ready() <-chan struct{} { return q.ready }

// Empty reports whether Take would give nothing.
func (q *Queue[T]) Empty() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.droppable)+len(q.kept)+q.dropped == 0
}

// Take empties the queue. It returns the values, and how many were dropped since the last Take.
func (q *Queue[T]) Take() (values []T, dropped int) {
	q.mu.Lock()
	a, b, dropped := q.droppable, q.kept, q.dropped
	q.droppable, q.kept, q.dropped = nil, nil, 0
	q.mu.Unlock()

	values = make([]T, 0, len(a)+len(b))
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0].order < a[0].order {
			a, b = b, a
		}
		values, a = append(values, a[0].value), a[1:]
	}
	return values, dropped
}
