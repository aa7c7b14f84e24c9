// Package screen holds a session's surfaces and the one record of what changed on them, and
// in which frame. Screenshots, waits and latency probes all read that record.
// It knows pixels, but no SPICE messages and no control protocol.
package screen

import (
	"errors"
	"image"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/notify"
)

// ErrNoSurface says that the surface asked for does not exist.
var ErrNoSurface = errors.New("no such surface")

// Screen is every display of one session. It outlives reconnects.
type Screen struct {
	frame   atomic.Uint64 // written under mu
	inputs  atomic.Uint64 // how many inputs have been sent
	inputAt atomic.Pointer[time.Time]
	probing chan struct{} // holds the turn of a latency probe
	draws   notify.Topic[Draw]
	changes notify.Topic[SurfaceChange]

	mu       sync.RWMutex
	surfaces map[ID]*surface
	displays map[uint8]*display
	watchers []*watcher
	down     error         // why nothing can be read, between connections and after the last
	closed   bool          // down is final
	expected time.Time     // until when a first surface may still be on its way
	shifted  chan struct{} // closed and replaced when a surface comes or goes, or an error does
}

// New returns a screen with no surfaces.
func New() *Screen {
	return &Screen{
		surfaces: map[ID]*surface{},
		displays: map[uint8]*display{},
		expected: time.Now().Add(time.Hour), // Resume sets the real time
		shifted:  make(chan struct{}),
		probing:  make(chan struct{}, 1),
	}
}

// Frame returns a counter that rises with each draw, and as surfaces come and go.
func (s *Screen) Frame() uint64 { return s.frame.Load() }

// BeforeInput returns the frame, and notes that an input is about to be sent. That is how a
// cursor, which blinks by itself, is told from a character that is typed and erased.
func (s *Screen) BeforeInput() uint64 {
	s.inputAt.Store(new(time.Now()))
	s.inputs.Add(1)
	return s.Frame()
}

func (s *Screen) lastInput() time.Time {
	if at := s.inputAt.Load(); at != nil {
		return *at
	}
	return time.Time{}
}

// Draw describes one drawing command.
type Draw struct {
	ID      ID
	Primary bool
	Area    image.Rectangle // what the command covered
	Changed image.Rectangle // the box round the pixels that now differ; may be empty
	Frame   uint64
	At      time.Time // when the command arrived
}

// OnDraw has f called after each draw, with the screen unlocked. See [notify.Topic.Listen].
func (s *Screen) OnDraw(f func(Draw)) (stop func()) { return s.draws.Listen(f) }

// Draw runs paint, which may read any surface and may write to surface id inside area only.
// paint returns the tight box of the pixels whose colour really differs, and must not call
// the Screen. It is not run if there is no such surface.
func (s *Screen) Draw(id ID, area image.Rectangle, at time.Time, paint func() (changed image.Rectangle)) {
	if d, ok := s.draw(id, area, at, paint); ok {
		s.draws.Emit(d)
	}
}

func (s *Screen) draw(id ID, area image.Rectangle, at time.Time, paint func() image.Rectangle) (Draw, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.surfaces[id]
	if f == nil {
		return Draw{}, false
	}
	area = area.Intersect(f.img.Bounds())
	d := Draw{ID: id, Primary: f.primary, Area: area, At: at}
	if f.preserve(area) || slices.ContainsFunc(s.watchers, func(w *watcher) bool { return w.surface == f }) {
		f.img.Unroll() // or this draw could roll the picture under those who are reading it
	}
	d.Changed = paint().Intersect(area)
	d.Frame = s.frame.Add(1)
	if !d.Changed.Empty() {
		f.record.markRows(d.Changed, d.Frame)
		if f.primary && f.painted {
			s.spread(f, f.record.add(change{box: d.Changed, frame: d.Frame, at: at, inputs: s.inputs.Load()}, f.img))
		}
	}
	if !f.painted {
		s.advanceFirstPaint(f, area)
	}
	return d, true
}

func (s *Screen) spread(f *surface, c change) {
	for _, w := range s.watchers {
		if w.surface == f {
			w.see(c)
		}
	}
}

// Fail says that a display can no longer be trusted. Its readers get err until [Screen.Resume].
func (s *Screen) Fail(channel uint8, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropSurfaces(channel)
	s.display(channel).err = err
	s.shift()
}

// Suspend drops every surface, so that no old picture passes for new. Readers get err until
// [Screen.Resume].
func (s *Screen) Suspend(err error) { s.stop(err, false) }

// Close is [Screen.Suspend] for good.
func (s *Screen) Close(err error) { s.stop(err, true) }

func (s *Screen) stop(err error, final bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	for channel := range s.displays {
		s.dropSurfaces(channel)
	}
	s.down, s.closed = err, final
	s.shift()
}

// Resume says that a connection is up, and that surfaces are about to arrive.
func (s *Screen) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	for _, d := range s.displays {
		d.err, d.lost = nil, time.Time{}
	}
	s.down, s.expected = nil, time.Now().Add(paintWait)
	s.shift()
}

// failure returns why a display cannot be read, if it cannot.
func (s *Screen) failure(channel uint8) error {
	if d := s.displays[channel]; s.down == nil && d != nil {
		return d.err
	}
	return s.down
}

// shift wakes whoever waits for a surface.
func (s *Screen) shift() {
	close(s.shifted)
	s.shifted = make(chan struct{})
}
