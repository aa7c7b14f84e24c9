package display

import (
	"github.com/spicectl/spicectl/pkg/session/internal/canvas"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

// maxSurfaces is the most that a server keeps for one display.
const maxSurfaces = 10000

type surface struct {
	canvas.Surface
	id screen.ID
}

func (c *channel) surface(id uint32) (*surface, error) {
	if s := c.surfaces[id]; s != nil {
		return s, nil
	}
	return nil, wire.Malformed("surface %d does not exist", id)
}

func (c *channel) createSurface(r *wire.Reader) error {
	id, width, height, format, flags := r.U32(), r.U32(), r.U32(), r.U32(), r.U32()
	if r.Err() != nil {
		return r.Err()
	}
	return c.create(id, width, height, canvas.Format(format), flags&wire.SurfacePrimary != 0)
}

// setMode is how servers from before surfaces create the primary one.
func (c *channel) setMode(r *wire.Reader) error {
	width, height, bits := r.U32(), r.U32(), r.U32()
	if r.Err() != nil {
		return r.Err()
	}
	return c.create(0, width, height, canvas.Format(bits), true) // 16 and 32 name their formats too
}

func (c *channel) create(id, width, height uint32, format canvas.Format, primary bool) error {
	if err := format.Check(); err != nil {
		return err
	}
	if primary && c.primary != nil {
		c.destroy(c.primary.id.Surface)
	}
	c.destroy(id)
	if len(c.surfaces) >= maxSurfaces {
		return wire.Unsupported("more than %d surfaces", maxSurfaces)
	}
	img, err := c.budget.NewImage(int(width), int(height))
	if err != nil {
		return err
	}
	img.Alpha = format.HasAlpha() && !primary // a monitor shows no alpha
	s := &surface{canvas.Surface{Image: img, Format: format}, screen.ID{Channel: c.id, Surface: id}}
	c.surfaces[id] = s
	if primary {
		c.primary = s
		c.spend(img.Bounds().Size())
		faultIn(img.Pix[:min(len(img.Pix), maxFaulted)])
	}
	c.screen.Create(s.id, img, primary)
	return nil
}

// destroy removes a surface. Servers also destroy ones that they never sent.
func (c *channel) destroy(id uint32) {
	s := c.surfaces[id]
	if s == nil {
		return
	}
	if s == c.primary {
		c.primary = nil
	}
	delete(c.surfaces, id)
	c.budget.Free(s.Image)
	c.screen.Destroy(s.id)
}

func (c *channel) reset() {
	clear(c.palettes)
	if s := c.primary; s != nil {
		c.paint(s, &canvas.Op{Box: s.Bounds(), Rop: canvas.RopBlack})
	}
}

// maxFaulted is the pixels of a 4K screen. A mere claim of a larger one costs no more.
const maxFaulted = 3840 * 2160

// faultIn has the kernel supply a black picture's pages while the server is still compressing the
// first draw. That draw reads each page before it writes, which would cost two faults.
func faultIn(pixels []uint32) {
	const page = 4096 / 4
	for i := 0; i < len(pixels); i += page {
		pixels[i] = 0
	}
}
