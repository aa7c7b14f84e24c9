package screen

import (
	"image"
	"slices"
	"sync"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// bandRows is how many rows are compressed, copied or held at a time.
const bandRows = 32

// A snapshot is a part of a surface as it was in one frame, to be read once, a band at a time.
// It copies nothing until a draw is about to touch a band that is still unread.
// Reading it does not hold the screen, so a draw waits only if it hits the very band being read.
type snapshot struct {
	surface *surface
	area    image.Rectangle
	pointer Pointer // laid on what is read
	bands   []snapshotBand
}

type snapshotBand struct {
	sync.Mutex
	done  bool // read, or not needed
	saved *pixel.Image
}

// snapshot must be called with the screen held.
func (f *surface) snapshot(area image.Rectangle) *snapshot {
	p := &snapshot{surface: f, area: area, bands: make([]snapshotBand, (area.Dy()+bandRows-1)/bandRows)}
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

// preserve saves what open snapshots still need of an area that is about to be drawn on, and
// reports whether any is open.
func (f *surface) preserve(area image.Rectangle) bool {
	f.readersMu.Lock()
	defer f.readersMu.Unlock()
	for _, p := range f.readers {
		hit := area.Intersect(p.area).Sub(p.area.Min)
		if hit.Empty() {
			continue
		}
		for i := hit.Min.Y / bandRows; i*bandRows < hit.Max.Y; i++ {
			b := &p.bands[i]
			b.Lock()
			if !b.done && b.saved == nil {
				b.saved = clone(f.img.Crop(p.band(i)))
			}
			b.Unlock()
		}
	}
	return len(f.readers) > 0
}

// unroll readies the pixels for a reader, who must hold the screen.
func (f *surface) unroll() {
	f.readersMu.Lock()
	defer f.readersMu.Unlock()
	f.img.Unroll()
}

// read lends band i to use.
func (p *snapshot) read(i int, use func(*pixel.Image)) {
	b, r := &p.bands[i], p.band(i)
	rows := p.surface.img.Crop(r)
	b.Lock()
	b.done = true
	if b.saved == nil {
		defer b.Unlock()
	} else {
		rows, b.saved = *b.saved, nil
		b.Unlock()
	}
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
