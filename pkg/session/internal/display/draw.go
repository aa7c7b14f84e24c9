package display

import (
	"image"

	"github.com/spicectl/spicectl/pkg/session/internal/canvas"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// draw turns a drawing message into the canvas's one kind of operation, and paints it.
func (c *channel) draw(kind uint16, r *wire.Reader) error {
	d := &c.message
	if d.Read(kind, r); r.Err() != nil {
		return r.Err()
	}
	dst, err := c.surface(d.Surface)
	if err != nil {
		return err
	}
	if d.Box.Dx() < 0 || d.Box.Dy() < 0 {
		return wire.Malformed("a box from %v to %v", d.Box.Min, d.Box.Max)
	}
	c.spend(d.Box.Intersect(dst.Bounds()).Size())
	op := canvas.Op{Box: d.Box, Clip: d.Clip}
	if err := c.inputs(&op, dst.Format); err != nil {
		return err
	}

	switch kind {
	case wire.DisplayCopyBits:
		op.Source.Image, op.Rop = dst.Image, canvas.RopSource
	case wire.DisplayDrawCopy, wire.DisplayDrawBlend:
		// A server drops such a copy. For other commands it draws the part that exists.
		if d.Source.Kind != wire.ImageSurface && !d.Area.In(op.Source.Image.Bounds()) {
			return wire.Malformed("the area %v is not within its image, %v", d.Area, op.Source.Image.Bounds())
		}
		op.Rop = canvas.Describe(d.Rop, canvas.RopSource, canvas.RopDest)
	case wire.DisplayDrawFill:
		op.Rop = canvas.Describe(d.Rop, canvas.RopBrush, canvas.RopDest)
	case wire.DisplayDrawOpaque:
		op.Rop = canvas.Describe(d.Rop, canvas.RopBrush, canvas.RopSource)
	case wire.DisplayDrawRop3:
		op.Rop, op.Source.Snap = canvas.Rop(d.Rop), true
	case wire.DisplayDrawBlackness:
		op.Rop = canvas.RopBlack
	case wire.DisplayDrawWhiteness:
		op.Rop = canvas.RopWhite
	case wire.DisplayDrawInvers:
		op.Rop = ^canvas.RopDest
	case wire.DisplayDrawTransparent:
		op.Mode, op.Key = canvas.Keyed, d.Key
	case wire.DisplayDrawAlphaBlend:
		op.Mode, op.Alpha, op.KeepAlpha = canvas.Over, d.Alpha, d.Flags&wire.BlendDestHasAlpha != 0
		spare := d.Source.Kind == wire.ImageSurface && d.Flags&wire.BlendSourceHasAlpha != 0 &&
			c.surfaces[d.Source.Surface].Format == canvas.XRGB
		op.Source.Opaque = !op.Source.Image.Alpha && !spare
	case wire.DisplayDrawStroke:
		op.Rop = canvas.Describe(d.Rop, canvas.RopBrush, canvas.RopDest)
		line := canvas.Line{Path: d.Path, Dashes: d.Dashes, StartWithGap: d.Flags&wire.LineStartsWithGap != 0, Rop: op.Rop}
		if op.Shape, err = c.painter.Stroke(d.Box.Intersect(dst.Bounds()), line); err != nil {
			return err
		}
	case wire.DisplayDrawText:
		return c.drawText(dst, &op)
	}
	c.paint(dst, &op)
	return nil
}

// inputs fetches the images of the message in hand, in the order in which the server caches them.
// That is needed even if nothing of them is drawn, since later messages may refer to them.
func (c *channel) inputs(op *canvas.Op, format canvas.Format) (err error) {
	d := &c.message
	op.Source = canvas.Source{Area: d.Area, Smooth: !d.Nearest}
	if d.Source.Present {
		if op.Source.Image, op.Source.Opaque, err = c.image(&d.Source, format, &c.images[0]); err != nil {
			return err
		}
		// Stretching reads colours rather than raw words, so a picture without alpha is opaque.
		op.Source.Opaque = op.Source.Opaque || format.HasAlpha() && !op.Source.Image.Alpha && d.Area.Size() != d.Box.Size()
	}
	if op.Brush, err = c.brush(&d.Brush, format, &c.images[1]); err != nil {
		return err
	}
	if d.Mask.Image.Present {
		op.Mask = canvas.Mask{Origin: d.Mask.Origin, Invert: d.Mask.Invert}
		op.Mask.Image, err = c.mask(&d.Mask.Image, &c.images[2])
	}
	return err
}

func (c *channel) drawText(dst *surface, text *canvas.Op) error {
	d := &c.message
	brush, err := c.brush(&d.BackBrush, dst.Format, &c.images[0])
	if err != nil {
		return err
	}
	back := canvas.Op{Box: d.Back.Intersect(d.Box), Clip: d.Clip, Brush: brush, Rop: canvas.RopBrush}
	area, glyphs := d.Box.Intersect(dst.Bounds()), d.Glyphs
	if d.Brush.Kind == wire.BrushNone {
		glyphs = nil
	}
	text.Mode, text.Shape = canvas.Over, c.painter.Text(area, glyphs, d.Depth, d.Flags&wire.GlyphsTopDown != 0)
	text.Brush.Color |= 0xff << 24
	text.Brush.Opaque = text.Brush.Pattern != nil && !text.Brush.Pattern.Alpha
	c.screen.Draw(dst.id, area, c.at, func() image.Rectangle {
		return c.painter.PaintBoth(&dst.Surface, &back, text)
	})
	return nil
}

func (c *channel) paint(dst *surface, op *canvas.Op) {
	c.screen.Draw(dst.id, op.Box.Intersect(dst.Bounds()), c.at, func() image.Rectangle {
		return c.painter.Paint(&dst.Surface, op)
	})
}
