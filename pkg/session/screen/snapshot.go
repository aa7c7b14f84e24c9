package screen

import (
	"image"
	"slices"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// bandRows is how many rows are compressed, copied or held at a time.
const bandRows = 32

// A snapshot is a part of a surface as it was in one frame, to be read once, a band at a time.
// It copies nothing until a draw is about to touch a band that is still unread.
type snapshot struct {
	screen  *Screen
	surface *surface
	area    image.Rectangle
	pointer Pointer // laid on what is read
	// Readers, each at its own index, hold the screen's read lock; draws hold the write lock.
	unread []bool
	saved  []*pixel.Image
}

// snapshot must be called with the screen held.
func (s *Screen) snapshot(f *surface, area image.Rectangle) *snapshot {
	n := (area.Dy() + bandRows - 1) / bandRows
	p := &snapshot{screen: s, surface: f, area: area, unread: slices.Repeat([]bool{true}, n), saved: make([]*pixel.Image, n)}
	f.readersMu.Lock()
	defer f.readersMu.Unlock()
	f.readers = append(f.readers, p)
	return p
}

func (p *snapshot) close() {
	f := p.surface
	f.readersMu.Lock()
	defer f.readersMu.Unlock()
	f.readers = slices.DeleteFunc(f.readers, func(q *snapshot) bool { return q == p })
}

func (p *snapshot) band(i int) image.Rectangle {
	r := p.area
	r.Min.Y += i * bandRows
	r.Max.Y = min(r.Max.Y, r.Min.Y+bandRows)
	return r
}

// preserve saves what open snapshots still need of an area that is about to be drawn on.
func (f *surface) preserve(area image.Rectangle) {
	f.readersMu.Lock()
	defer f.readersMu.Unlock()
	for _, p := range f.readers {
		hit := area.Intersect(p.area).Sub(p.area.Min)
		if hit.Empty() {
			continue
		}
		for i := hit.Min.Y / bandRows; i*bandRows < hit.Max.Y; i++ {
			if p.unread[i] && p.saved[i] == nil {
				p.saved[i] = clone(f.img.Crop(p.band(i)))
			}
		}
	}
}

// read lends band i to use. Draws wait meanwhile.
func (p *snapshot) read(i int, use func(*pixel.Image)) {
	p.screen.mu.RLock()
	defer p.screen.mu.RUnlock()
	r := p.band(i)
	rows := p.surface.img.Crop(r)
	if p.saved[i] != nil {
		rows = *p.saved[i]
	}
	p.unread[i], p.saved[i] = false, nil
	if p.pointer.bounds().Overlaps(r) {
		rows = *clone(rows)
		p.pointer.layOn(&rows, r)
	}
	use(&rows)
}

func clone(src pixel.Image) *pixel.Image {
	dst := pixel.New(src.Width, src.Height)
	for y := range src.Height {
		copy(dst.Row(y), src.Row(y))
	}
	return dst
}
