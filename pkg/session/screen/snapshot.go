package screen

import (
	"image"
	"slices"
	"sync"

	"github.com/spicectl/spicectl/pkg/internal/shrink"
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
	size    image.Point    // of what is read
	scaler  *shrink.Scaler // nil if that is the area's
	pointer Pointer        // laid on what is read
	bands   []snapshotBand
}

type snapshotBand struct {
	from image.Rectangle // on the surface; scaled bands may share a row

	sync.Mutex
	done  bool // read, or not needed
	saved *pixel.Image
}

// snapshot must be called with the screen held.
func (f *surface) snapshot(area image.Rectangle, size image.Point) *snapshot {
	p := &snapshot{surface: f, area: area, size: size, bands: make([]snapshotBand, (size.Y+bandRows-1)/bandRows)}
	if size != area.Size() {
		p.scaler = shrink.New(area.Size(), size)
	}
	for i := range p.bands {
		top, bottom := i*bandRows, min((i+1)*bandRows, size.Y)
		if p.scaler != nil {
			top, bottom = p.scaler.Needs(top, bottom)
		}
		p.bands[i].from = image.Rect(0, top, area.Dx(), bottom).Add(area.Min)
	}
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

// preserve saves what open snapshots still need of an area that is about to be drawn on, and
// reports whether any is open.
func (f *surface) preserve(area image.Rectangle) bool {
	f.readersMu.Lock()
	defer f.readersMu.Unlock()
	for _, p := range f.readers {
		for i := range p.bands {
			b := &p.bands[i]
			if !b.from.Overlaps(area) {
				continue
			}
			b.Lock()
			if !b.done && b.saved == nil {
				b.saved = clone(f.img.Crop(b.from))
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

// smallBands holds the buffers of scaled bands.
var smallBands = sync.Pool{New: func() any { return new(pixel.Image) }}

// read lends band i to use.
func (p *snapshot) read(i int, use func(*pixel.Image)) {
	if p.scaler == nil {
		p.readSurface(i, use)
		return
	}
	small := smallBands.Get().(*pixel.Image)
	defer smallBands.Put(small)
	width, height := p.size.X, min(bandRows, p.size.Y-i*bandRows)
	*small = pixel.Image{Pix: slices.Grow(small.Pix[:0], width*height)[:width*height], Stride: width, Width: width, Height: height}
	p.readSurface(i, func(rows *pixel.Image) { p.scaler.Draw(small, i*bandRows, rows) })
	use(small)
}

func (p *snapshot) readSurface(i int, use func(*pixel.Image)) {
	b, r := &p.bands[i], p.bands[i].from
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
