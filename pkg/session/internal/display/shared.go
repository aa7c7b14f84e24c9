package display

import (
	"bytes"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/codec"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// patience bounds the wait for another display channel, which may be busy with a large image.
const patience = 30 * time.Second

// entryCost is what an entry takes from the budget beside its pixels, so that tiny ones count too.
const entryCost = 160

// entry is a picture in the pixmap cache. Its pixels are never written.
type entry struct {
	image *pixel.Image
	// Xspice has nearly every image kept and asks for few again. So LZ4, which is quick to
	// decode, is kept as it came, in place of image, until it is asked for.
	lz4           []byte
	width, height int

	opaque, lossy, mask bool
	// holds exceeds one when a channel adds an image again before another has read of its removal.
	holds int
}

// shared is the pixmap cache, and how far each display channel has read. The server treats the
// cache as one, but each channel has its own socket, so one may have to wait for another.
type shared struct {
	budget *codec.Budget

	mu      sync.Mutex
	moved   sync.Cond
	pixmaps map[uint64]entry
	serials map[uint8]uint64 // of the last message handled, for each channel that is running
	closed  bool
}

func (s *shared) init(budget *codec.Budget) {
	s.budget, s.moved.L = budget, &s.mu
	s.pixmaps, s.serials = map[uint64]entry{}, map[uint8]uint64{}
}

// Close wakes the channels that wait for one another. Call it when the connection ends.
func (s *Set) Close() {
	s.shared.update(func() { s.shared.closed = true })
}

// Expect has the other displays wait for one that is about to be linked, on which the server may
// cache an image before Run is called. If it will not be after all, call cancel.
func (s *Set) Expect(id uint8) (cancel func()) {
	s.shared.advance(id, 0)
	return func() { s.shared.leave(id) }
}

func (s *shared) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.moved.Broadcast()
}

func (s *shared) advance(id uint8, serial uint64) { s.update(func() { s.serials[id] = serial }) }

func (s *shared) leave(id uint8) { s.update(func() { delete(s.serials, id) }) }

// await waits, with the lock held, until ready. It gives up at once if no other channel runs.
func (s *shared) await(ready func() bool) bool {
	if ready() {
		return true
	}
	late := false
	defer time.AfterFunc(patience, func() { s.update(func() { late = true }) }).Stop()
	for !ready() {
		if late || s.closed || len(s.serials) < 2 {
			return false
		}
		s.moved.Wait()
	}
	return true
}

// waitForChannels reads a list of messages on other channels, and waits until they are handled.
func (s *shared) waitForChannels(self uint8, r *wire.Reader) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range r.U8() {
		kind, id, serial := r.U8(), r.U8(), r.U64()
		if r.Err() != nil || kind != uint8(wire.ChannelDisplay) || id == self {
			continue
		}
		reached := s.await(func() bool {
			done, running := s.serials[id]
			return !running || done >= serial
		})
		if !reached {
			return wire.Malformed("message %d of display channel %d never came", serial, id)
		}
	}
	return r.Err()
}

func (s *shared) get(id uint64, lossless bool) (entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var e entry
	found := s.await(func() bool {
		e = s.pixmaps[id]
		return e.holds > 0 && (!lossless || !e.lossy)
	})
	switch {
	case found:
		return e, nil
	case e.holds > 0:
		return e, wire.Malformed("image %#x is in the cache only in a lossy form", id)
	}
	return e, wire.Malformed("image %#x is not in the cache", id)
}

// keep puts a copy of e in the cache, if m asks for that.
func (s *shared) keep(m *wire.ImageRef, e entry) (err error) {
	if m.Flags&(wire.ImageCacheMe|wire.ImageReplaceMe) == 0 {
		return nil
	}
	if m.Kind == wire.ImageLZ4 {
		e.image, e.lz4, e.width, e.height = nil, m.Data, m.Width, m.Height
	}
	if err := s.budget.Take(entryCost + len(e.lz4)); err != nil {
		return err
	}
	if e.lz4 = bytes.Clone(e.lz4); e.image != nil {
		if e.image, err = s.budget.Clone(e.image); err != nil {
			s.budget.Give(entryCost)
			return err
		}
	}
	s.update(func() {
		if e.holds = s.pixmaps[m.ID].holds; m.Flags&wire.ImageCacheMe != 0 || e.holds == 0 {
			e.holds++
		}
		s.drop(m.ID)
		s.pixmaps[m.ID] = e
	})
	return nil
}

// keepDecoded puts a copy of decoded in place of the data that it came from, or else each small
// repaint of a wallpaper would decode all of it. Without room, the data stays.
func (s *shared) keepDecoded(id uint64, lz4 []byte, decoded *pixel.Image) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.pixmaps[id]
	if !bytes.Equal(e.lz4, lz4) { // another channel has replaced it meanwhile
		return
	}
	if kept, err := s.budget.Clone(decoded); err == nil {
		s.budget.Give(len(e.lz4))
		e.image, e.lz4 = kept, nil
		s.pixmaps[id] = e
	}
}

func (s *shared) drop(id uint64) {
	if e, ok := s.pixmaps[id]; ok {
		delete(s.pixmaps, id)
		s.budget.Give(entryCost + len(e.lz4))
		if e.image != nil {
			s.budget.Free(e.image)
		}
	}
}

// invalidate reads a list of images, and removes them.
func (s *shared) invalidate(r *wire.Reader) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range r.U16() {
		kind, id := r.U8(), r.U64()
		switch e := s.pixmaps[id]; {
		case r.Err() != nil:
			return r.Err()
		case kind != wire.ResourcePixmap:
			return wire.Malformed("resource type %d", kind)
		case e.holds > 1:
			e.holds--
			s.pixmaps[id] = e
		default:
			s.drop(id)
		}
	}
	return r.Err()
}

func (s *shared) clear() {
	s.update(func() {
		for id := range s.pixmaps {
			s.drop(id)
		}
	})
}
