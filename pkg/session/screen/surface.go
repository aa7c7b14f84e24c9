package screen

import (
	"cmp"
	"image"
	"slices"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// modeGap is the longest from a primary surface's end to its successor, in a mode change.
const modeGap = 500 * time.Millisecond

// ID names a surface.
type ID struct {
	Channel uint8
	Surface uint32
}

// Info describes a surface.
type Info struct {
	ID            ID
	Width, Height int
	Primary       bool // it is what the display shows
}

// SurfaceChange says that a display's primary surface came, went or changed size.
type SurfaceChange struct {
	Info
	Kind  ChangeKind
	Frame uint64
}

// ChangeKind is what happened to a surface.
type ChangeKind string

// A mode change is one Resized, although the server destroys one surface and creates another.
const (
	Created   ChangeKind = "created"
	Resized   ChangeKind = "resized"
	Destroyed ChangeKind = "destroyed"
)

type surface struct {
	id       ID
	img      *pixel.Image
	primary  bool
	record   record
	opening  bool // the picture that a connection started with, and so no change
	restless *restless

	painted bool
	paint   firstPaint // until it is

	readersMu    sync.Mutex // readers share the screen's lock, so they need one of their own
	readers      []*snapshot
	plain, other shelf
}

func (f *surface) info() Info {
	return Info{ID: f.id, Width: f.img.Width, Height: f.img.Height, Primary: f.primary}
}

// display is the state of one display channel.
type display struct {
	primary   *surface
	announced *Info       // the primary surface as listeners know it
	lost      time.Time   // when the last primary surface was destroyed
	lostTimer *time.Timer // announces that, unless a successor comes
	pointer   Pointer
	link      Link
	err       error
}

func (s *Screen) display(channel uint8) *display {
	if s.displays[channel] == nil {
		s.displays[channel] = &display{}
	}
	return s.displays[channel]
}

// OnSurface has f called when a primary surface is first painted, changes size or goes. It runs
// with the screen locked, so it must not call the Screen. See also [notify.Topic.Listen].
func (s *Screen) OnSurface(f func(SurfaceChange)) (stop func()) { return s.changes.Listen(f) }

// Surfaces lists the surfaces that have been painted, primary ones first.
func (s *Screen) Surfaces() []Info {
	return s.listSurfaces(make([]Info, 0, 4)) // inlined, so that a short list may stay on the stack
}

func (s *Screen) listSurfaces(list []Info) []Info {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, f := range s.surfaces {
		if f.painted {
			list = append(list, f.info())
		}
	}
	slices.SortFunc(list, func(a, b Info) int {
		switch {
		case a.Primary == b.Primary:
			return cmp.Or(cmp.Compare(a.ID.Channel, b.ID.Channel), cmp.Compare(a.ID.Surface, b.ID.Surface))
		case a.Primary:
			return -1
		}
		return 1
	})
	return list
}

// Create adds a surface, in place of any with that id. From now on img may be written only
// inside [Screen.Draw]. Readers may outlast [Screen.Destroy], so its pixels must never be reused.
func (s *Screen) Create(id ID, img *pixel.Image, primary bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	d := s.display(id.Channel)
	s.destroy(s.surfaces[id])
	f := &surface{id: id, img: img, primary: primary, record: newRecord(img)}
	s.frame.Add(1)
	s.surfaces[id] = f
	if !primary {
		return
	}
	if d.primary != nil {
		d.primary.primary = false
	}
	d.primary, f.opening = f, d.lost.IsZero() && time.Now().Before(s.expected)
	f.paint.timer = s.after(paintWait, func() { s.checkFirstPaint(f) })
	s.shift()
}

// Destroy removes a surface.
func (s *Screen) Destroy(id ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.destroy(s.surfaces[id])
}

func (s *Screen) destroy(f *surface) {
	if f == nil {
		return
	}
	delete(s.surfaces, f.id)
	stopTimer(f.paint.timer)
	s.frame.Add(1)
	if d := s.displays[f.id.Channel]; d.primary == f {
		d.primary, d.lost = nil, time.Now()
		stopTimer(d.lostTimer)
		d.lostTimer = s.after(modeGap, func() { s.announceLoss(d) })
		s.shift()
	}
}

// dropSurfaces destroys a display's surfaces, with no successor in view.
func (s *Screen) dropSurfaces(channel uint8) {
	d := s.display(channel)
	for id, f := range s.surfaces {
		if id.Channel == channel {
			s.destroy(f)
		}
	}
	stopTimer(d.lostTimer)
	s.announceLoss(d)
}

func (s *Screen) announceLoss(d *display) {
	if d.primary == nil && d.announced != nil {
		s.changes.Emit(SurfaceChange{*d.announced, Destroyed, s.Frame()})
		d.announced = nil
	}
}

func (s *Screen) finishFirstPaint(f *surface) {
	stopTimer(f.paint.timer)
	f.painted, f.paint = true, firstPaint{}
	s.shift()
	if !f.primary {
		return
	}
	d, now := s.displays[f.id.Channel], f.info()
	f.record.born, f.record.bornAt = s.frame.Add(1), time.Now()
	switch {
	case d.announced == nil:
		s.changes.Emit(SurfaceChange{now, Created, s.Frame()})
	case *d.announced != now:
		s.changes.Emit(SurfaceChange{now, Resized, s.Frame()})
	}
	d.announced = &now
}

// after runs f later, with the screen locked.
func (s *Screen) after(d time.Duration, f func()) *time.Timer {
	return time.AfterFunc(d, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		f()
	})
}

func stopTimer(t *time.Timer) {
	if t != nil {
		t.Stop()
	}
}

func size(r image.Rectangle) int { return r.Dx() * r.Dy() }
