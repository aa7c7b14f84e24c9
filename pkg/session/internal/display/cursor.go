package display

import (
	"fmt"

	"github.com/spicectl/spicectl/pkg/session/internal/codec"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

// maxCursorSide is twice what any virtual adapter offers.
const maxCursorSide = 1024

// cursorChannel is the state of one cursor channel.
type cursorChannel struct {
	*Set
	id      uint8
	decoder *codec.Decoder
	cache   map[uint64]*screen.Shape
}

// RunCursor serves cursor channel id until it ends. The pointer is then no longer shown.
func (s *Set) RunCursor(id uint8, ch wire.Channel) error {
	c := &cursorChannel{s, id, codec.NewDecoder(s.budget, new(codec.Window)), map[uint64]*screen.Shape{}}
	defer c.decoder.Close()
	defer c.reset()
	for {
		m, err := ch.Read()
		if err != nil {
			return err
		}
		if err := c.handle(m.Type, wire.NewReader(m.Body)); err != nil {
			return fmt.Errorf("%s: %w", wire.CursorName(m.Type), err)
		}
		c.decoder.Release()
	}
}

func (c *cursorChannel) handle(kind uint16, r *wire.Reader) error {
	switch kind {
	case wire.CursorInit, wire.CursorSet:
		at := r.Point16()
		if kind == wire.CursorInit {
			r.U32() // the trail
			c.dropAll()
		}
		visible, cursor := r.U8() != 0, r.Cursor()
		if r.Err() != nil {
			return r.Err()
		}
		shape, err := c.shape(cursor)
		if err != nil {
			return err
		}
		c.screen.SetPointer(c.id, func(p *screen.Pointer) { *p = screen.Pointer{Shape: shape, Position: at, Visible: visible} })
	case wire.CursorMove:
		if at := r.Point16(); r.Err() == nil {
			c.screen.SetPointer(c.id, func(p *screen.Pointer) { p.Position, p.Visible = at, true })
		}
	case wire.CursorHide:
		c.screen.SetPointer(c.id, func(p *screen.Pointer) { p.Visible = false })
	case wire.CursorReset:
		c.reset()
	case wire.CursorInvalOne:
		c.drop(r.U64())
	case wire.CursorInvalAll:
		c.dropAll()
	case wire.CursorTrail, wire.MsgWaitForChannels:
	default:
		return wire.Unsupported("it is no cursor message")
	}
	return r.Err()
}

func (c *cursorChannel) reset() {
	c.dropAll()
	c.screen.SetPointer(c.id, func(p *screen.Pointer) { *p = screen.Pointer{} })
}

func (c *cursorChannel) dropAll() {
	for id := range c.cache {
		c.drop(id)
	}
}

func (c *cursorChannel) drop(id uint64) {
	if shape, ok := c.cache[id]; ok {
		delete(c.cache, id)
		c.budget.Give(shapeCost(shape))
	}
}

func shapeCost(shape *screen.Shape) int {
	if shape == nil {
		return entryCost
	}
	return entryCost + 2*4*len(shape.Image.Pix)
}

// shape returns the picture that a message holds or names, or nil for none.
func (c *cursorChannel) shape(cursor wire.Cursor) (shape *screen.Shape, err error) {
	switch {
	case cursor.Flags&wire.CursorNone != 0:
		return nil, nil
	case cursor.Flags&wire.CursorFromCache != 0:
		shape, ok := c.cache[cursor.ID]
		if !ok {
			return nil, wire.Malformed("pointer %#x is not in the cache", cursor.ID)
		}
		return shape, nil
	case max(cursor.Width, cursor.Height) > maxCursorSide:
		return nil, wire.Unsupported("a pointer of %d×%d pixels; the limit is %d a side",
			cursor.Width, cursor.Height, maxCursorSide)
	case min(cursor.Width, cursor.Height) > 0:
		if shape, err = c.decode(cursor); err != nil {
			return nil, err
		}
	}
	if cursor.Flags&wire.CursorCacheMe != 0 {
		c.drop(cursor.ID)
		if err := c.budget.Take(shapeCost(shape)); err != nil {
			return nil, err
		}
		c.cache[cursor.ID] = shape
	}
	return shape, nil
}

// cursorLayouts gives the bitmap format of each kind of pointer, and its bits a pixel.
var cursorLayouts = [...]struct {
	format codec.Format
	bits   int
}{
	wire.CursorAlpha: {codec.RGBA, 32}, wire.CursorMono: {codec.Index1BE, 1},
	wire.CursorColor4: {codec.Index4BE, 4}, wire.CursorColor8: {codec.Index8, 8},
	wire.CursorColor16: {codec.RGB16, 16}, wire.CursorColor24: {codec.RGB24, 24}, wire.CursorColor32: {codec.RGB32, 32},
}

// decode reads a pointer's planes. All but the alpha kind have an AND mask: where it is set the
// screen shows through, XORed with the colour. It comes first for two colours, and else last.
func (c *cursorChannel) decode(cursor wire.Cursor) (*screen.Shape, error) {
	if int(cursor.Kind) >= len(cursorLayouts) {
		return nil, wire.Unsupported("pointer type %d", cursor.Kind)
	}
	r := wire.NewReader(cursor.Data)
	plane := func(kind uint8) codec.Bitmap {
		layout := cursorLayouts[kind]
		stride := (cursor.Width*layout.bits + 7) / 8
		return codec.Bitmap{
			Format: layout.format, Width: cursor.Width, Height: cursor.Height, Stride: stride,
			TopDown: true, Palette: maskColors, Data: r.Bytes(stride * cursor.Height),
		}
	}
	colorPlane := plane(cursor.Kind)
	if cursor.Kind == wire.CursorColor4 || cursor.Kind == wire.CursorColor8 {
		colorPlane.Palette = make([]uint32, 1<<cursorLayouts[cursor.Kind].bits)
		for i := range colorPlane.Palette {
			colorPlane.Palette[i] = r.U32()
		}
	}
	maskPlane := colorPlane
	if cursor.Kind != wire.CursorAlpha {
		maskPlane = plane(wire.CursorMono)
	}
	if cursor.Kind == wire.CursorMono {
		colorPlane, maskPlane = maskPlane, colorPlane
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	colors, err := c.decoder.Bitmap(colorPlane)
	if err != nil {
		return nil, err
	}
	mask, err := c.decoder.Bitmap(maskPlane)
	if err != nil {
		return nil, err
	}

	shape := &screen.Shape{Image: pixel.New(cursor.Width, cursor.Height), Hot: cursor.Hot}
	shape.Image.Alpha = true
	for y := range cursor.Height {
		for x, color := range colors.Row(y) {
			switch {
			case cursor.Kind == wire.CursorAlpha:
				shape.Image.Row(y)[x] = color
			case mask.Row(y)[x] == 0:
				shape.Image.Row(y)[x] = color | 0xff<<24
			case color&pixel.RGB != 0:
				if shape.Xor == nil {
					shape.Xor = pixel.New(cursor.Width, cursor.Height)
				}
				shape.Xor.Row(y)[x] = color & pixel.RGB
			}
		}
	}
	return shape, nil
}
