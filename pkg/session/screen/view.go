package screen

import (
	"context"
	"fmt"
	"time"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// readerWait is the longest that a reader waits for a surface, even one that keeps being replaced.
const readerWait = 5 * time.Second

// View is a surface, held still.
type View struct {
	Info
	Image   *pixel.Image // to read only
	Frame   uint64
	Pointer Pointer
}

// View calls f with a surface. Draws wait meanwhile, so f should copy what it needs and return;
// it must not call the Screen. A surface that is not painted yet is waited for, briefly.
func (s *Screen) View(ctx context.Context, id ID, f func(*View)) error {
	return s.hold(ctx, id, func(found *surface) {
		f(&View{Info: found.info(), Image: found.img, Frame: s.Frame(), Pointer: s.displays[id.Channel].pointer})
	})
}

// Pending says whether a reader of the surface would have to wait for it.
func (s *Screen) Pending(id ID) bool {
	shifted, _, _ := s.tryHold(id, time.Now().Add(readerWait), func(*surface) {})
	return shifted != nil
}

// hold calls f with a painted surface, under the read lock.
func (s *Screen) hold(ctx context.Context, id ID, f func(*surface)) error {
	limit := time.Now().Add(readerWait)
	for {
		shifted, until, err := s.tryHold(id, limit, func(found *surface) {
			found.unroll()
			f(found)
		})
		if shifted == nil {
			return err
		}
		select {
		case <-shifted:
		case <-time.After(min(time.Until(until), time.Until(limit))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// tryHold returns a channel and a time if it is worth trying again at the first of them.
func (s *Screen) tryHold(id ID, limit time.Time, f func(*surface)) (<-chan struct{}, time.Time, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if err := s.failure(id.Channel); err != nil {
		return nil, time.Time{}, err
	}
	var until time.Time
	switch found, d := s.surfaces[id], s.displays[id.Channel]; {
	case found != nil && found.painted:
		f(found)
		return nil, time.Time{}, nil
	case found != nil:
		until = limit
	case id.Surface != 0: // servers give a primary surface the id 0
	case d != nil && d.lost.Add(modeGap).After(s.expected):
		until = d.lost.Add(modeGap)
	default:
		until = s.expected
	}
	if now := time.Now(); now.Before(until) && now.Before(limit) {
		return s.shifted, until, nil
	}
	return nil, time.Time{}, fmt.Errorf("%w: display %d has no painted surface %d", ErrNoSurface, id.Channel, id.Surface)
}
