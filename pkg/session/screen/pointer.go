package screen

import (
	"image"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Shape is the pointer's picture. It is never written once the screen has it.
type Shape struct {
	Image *pixel.Image // with premultiplied alpha
	Xor   *pixel.Image // if not nil, as large as Image: colours to XOR in after Image is laid on
	Hot   image.Point  // the pixel of Image that points
}

// Pointer is the mouse pointer of a display. It is no part of any surface, nor of what changed.
type Pointer struct {
	Shape    *Shape      // nil if there is none
	Position image.Point // of the hot spot
	Visible  bool
}

// SetPointer has update edit a display's pointer. update must not call the Screen.
func (s *Screen) SetPointer(channel uint8, update func(*Pointer)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	update(&s.display(channel).pointer)
}

// bounds returns the part of the screen that the pointer covers.
func (p Pointer) bounds() image.Rectangle {
	if !p.Visible || p.Shape == nil {
		return image.Rectangle{}
	}
	return p.Shape.Image.Bounds().Add(p.Position.Sub(p.Shape.Hot))
}

// layOn paints the pointer on dst, which shows the given area of the screen.
func (p Pointer) layOn(dst *pixel.Image, area image.Rectangle) {
	at := p.bounds()
	hit := at.Intersect(area)
	for y := hit.Min.Y; y < hit.Max.Y; y++ {
		row, shapeY := dst.Row(y-area.Min.Y), y-at.Min.Y
		for x := hit.Min.X; x < hit.Max.X; x++ {
			v := p.Shape.Image.Row(shapeY)[x-at.Min.X]
			if p.Shape.Image.Alpha {
				v = over(v, row[x-area.Min.X])
			}
			if p.Shape.Xor != nil {
				v ^= p.Shape.Xor.Row(shapeY)[x-at.Min.X]
			}
			row[x-area.Min.X] = v
		}
	}
}

// over lays a premultiplied pixel on an opaque one.
func over(top, under uint32) (v uint32) {
	through := 255 - top>>24
	for shift := 0; shift < 24; shift += 8 {
		v |= min(top>>shift&0xff+(under>>shift&0xff*through+127)/255, 255) << shift
	}
	return v
}
