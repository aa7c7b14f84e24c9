package codec

import (
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// patience is how long a channel waits for an image that another channel should bring.
const patience = 30 * time.Second

// Window holds the GLZ images that later ones may refer to. The server numbers images
// across all display channels, so they can arrive out of order. The zero value is ready
// to use, and it empties when its last decoder closes.
type Window struct {
	mu       sync.Mutex
	images   map[uint64]entry
	oldest   uint64 // every image before this one has been dropped
	missing  uint64 // the first image that has not arrived
	decoders int
	waiting  int           // decoders that wait on changed
	changed  chan struct{} // nil while nobody waits
}

type entry struct {
	*buffer
	format Format
	oldest uint64 // neither this image nor a later one refers to any before oldest
}

func (w *Window) join() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.decoders++
}

func (w *Window) leave() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.decoders--; w.decoders == 0 {
		for _, e := range w.images {
			e.release()
		}
		w.images, w.oldest, w.missing = nil, 0, 0
	}
	w.wake()
}

func (w *Window) wake() {
	if w.changed != nil {
		close(w.changed)
		w.changed, w.waiting = nil, 0
	}
}

func (w *Window) add(id uint64, e entry) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, ok := w.images[id]; ok || id < w.missing {
		return wire.Malformed("GLZ image %d came twice", id)
	}
	if w.images == nil {
		w.images = map[uint64]entry{}
	}
	e.retain()
	w.images[id] = e
	// An image still on its way may need more than this one does, so only images
	// with no gap before them move the window.
	for next, ok := w.images[w.missing]; ok; next, ok = w.images[w.missing] {
		for ; w.oldest < next.oldest; w.oldest++ {
			w.images[w.oldest].release()
			delete(w.images, w.oldest)
		}
		w.missing++
	}
	w.wake()
	return nil
}

// get returns an image, which the caller must release. It waits for one that
// another decoder may yet bring.
func (w *Window) get(id uint64) (entry, error) {
	var deadline <-chan time.Time
	for {
		e, changed, err := w.try(id)
		if changed == nil {
			return e, err
		}
		if deadline == nil {
			deadline = time.After(patience)
		}
		select {
		case <-changed:
		case <-deadline:
			w.mu.Lock()
			w.wake()
			w.mu.Unlock()
			return entry{}, wire.Malformed("GLZ image %d did not come on any display channel within %v", id, patience)
		}
	}
}

// try returns an image, or a channel to wait on, or an error.
func (w *Window) try(id uint64) (entry, <-chan struct{}, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	e, ok := w.images[id]
	switch {
	case ok:
		e.retain()
		return e, nil, nil
	case id < w.oldest:
		return e, nil, wire.Malformed("a reference to GLZ image %d, which has left the window", id)
	case w.waiting+1 >= w.decoders:
		return e, nil, wire.Malformed("a reference to GLZ image %d, which no display channel can bring", id)
	}
	if w.changed == nil {
		w.changed = make(chan struct{})
	}
	w.waiting++
	return e, w.changed, nil
}
