package screen

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"

	"github.com/spicectl/spicectl/pkg/internal/shrink"
)

// ErrOffScreen says that a region is not wholly on its surface.
var ErrOffScreen = errors.New("off the screen")

// Format is how a picture is encoded. Every format is opaque.
type Format int

// The formats. RGBA is rows from the top, four bytes a pixel.
const (
	PNG Format = iota
	RGBA
	JPEG
)

// CaptureOptions choose a picture. The zero value is a PNG of a whole surface, pixel for pixel.
type CaptureOptions struct {
	Format              Format
	Region              image.Rectangle // empty for all
	MaxWidth, MaxHeight int             // scale down to fit; 0 for no limit
	Pointer             bool            // lay the pointer on
	PointerAt           *image.Point    // where, if the caller knows better than the server has said
}

// Picture is a surface as it was in one frame, however much is drawn before it is written.
type Picture struct {
	Width, Height int
	Scale         float64 // its size over that of the region
	Frame         uint64

	pieces [][]byte
	raw    *snapshot // converted as it is written, so that no whole copy is made
}

// Capture takes a picture, which the caller must close. It has every draw announced so far.
// A surface that is not painted yet is waited for, briefly.
func (s *Screen) Capture(ctx context.Context, id ID, o CaptureOptions) (*Picture, error) {
	var (
		pic  Picture
		snap *snapshot
		file *encoding
		bad  error
	)
	err := s.hold(ctx, id, func(f *surface) {
		var area image.Rectangle
		if area, bad = f.region(o.Region); bad != nil {
			return
		}
		pic.Width, pic.Height, pic.Scale = shrink.Fit(area.Dx(), area.Dy(), o.MaxWidth, o.MaxHeight)
		pic.Frame, snap = s.Frame(), f.snapshot(area, image.Pt(pic.Width, pic.Height))
		if o.Pointer {
			snap.pointer = s.displays[id.Channel].pointer
			if o.PointerAt != nil {
				snap.pointer.Position = *o.PointerAt
			}
		}
		if o.Format != RGBA {
			file = f.reuse(snap, o.Format, pic.Frame)
		}
	})
	if err = errors.Join(err, bad); err != nil {
		return nil, err
	}

	if o.Format == RGBA {
		pic.raw = snap
		return &pic, nil
	}
	defer snap.close()
	pic.pieces = file.encode(snap)
	snap.surface.keep(file, snap)
	return &pic, nil
}

// region checks a caller's region, and makes an empty one the whole surface.
func (f *surface) region(r image.Rectangle) (image.Rectangle, error) {
	switch {
	case r.Empty():
		return f.img.Bounds(), nil
	case !r.In(f.img.Bounds()):
		return r, fmt.Errorf("%s reaches %w, which is %dx%d", describe(r), ErrOffScreen, f.img.Width, f.img.Height)
	}
	return r, nil
}

func describe(r image.Rectangle) string {
	return fmt.Sprintf("%dx%d at %d,%d", r.Dx(), r.Dy(), r.Min.X, r.Min.Y)
}

// Len returns how many bytes WriteTo writes.
func (p *Picture) Len() (n int) {
	if p.raw != nil {
		return 4 * p.Width * p.Height
	}
	for _, piece := range p.pieces {
		n += len(piece)
	}
	return n
}

// WriteTo writes the encoded picture. It may be called once. A slow w holds up no draw.
func (p *Picture) WriteTo(w io.Writer) (total int64, err error) {
	if p.raw != nil {
		return writeRGBA(w, p.raw)
	}
	for _, piece := range p.pieces {
		n, err := w.Write(piece)
		if total += int64(n); err != nil {
			return total, err
		}
	}
	return total, nil
}

// Close lets go of the surface. It may be called more than once.
func (p *Picture) Close() {
	if p.raw != nil {
		p.raw.close()
	}
}
