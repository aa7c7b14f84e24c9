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
