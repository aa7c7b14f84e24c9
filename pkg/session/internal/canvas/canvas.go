// Package canvas draws on surfaces. Every SPICE drawing command is an [Op], and every Op goes
// through one pipeline, a span of a row at a time: clip, fetch the source and the brush,
// combine them with what is there, and store while noting what changed.
//
// It knows pixels and the shapes that wire parses: no caches, codecs, channels or locks.
package canvas

import (
	"image"
	"slices"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Mode is the way in which an [Op] combines its inputs.
type Mode uint8

// The modes.
const (
	Raster Mode = iota // Rop of the brush, the source and the surface
	Keyed              // the source, except where its colour is Key
	Over               // the source, or else the brush, blended over the surface
)

// Op is one drawing command.
type Op struct {
	Box    image.Rectangle
	Clip   wire.Clip
	Mask   Mask
	Shape  *Shape // nil for the whole box
	Source Source
	Brush  Brush

	Mode      Mode
	Rop       Rop
	Key       uint32
	Alpha     uint8 // for Over: the opacity of the whole
	KeepAlpha bool  // for Over: the spare byte of an xRGB surface is its alpha
}

// Mask lets through the pixels where Image is not zero, or with Invert where it is.
// Its point Origin lies on the corner of the box, and nothing is drawn beyond its edges.
type Mask struct {
	Image  *pixel.Image
	Origin image.Point
	Invert bool
}

// Painter holds the pipeline's buffers, so that drawing allocates nothing. The zero value is ready.
type Painter struct {
	dst     *Surface
	op      Op
	shift   image.Point // from a pixel of the box to its source
	seen    uint32      // the bits of a pixel that count as its colour
	changed image.Rectangle
	region  region
	shape   Shape

	source, brush, out, line, before []uint32
	passes                           []uint8
}

// Trim lets go of the buffers that only an unusually large command needed.
func (p *Painter) Trim() {
	const usual = 256 << 10
	if cap(p.shape.pix) > usual || 4*cap(p.before) > usual || 32*cap(p.region.edges) > usual {
		*p = Painter{}
	}
}

// Paint draws op on dst, and returns the tight box of the pixels whose colour changed.
// Inputs that are dst itself are read as they were before the command.
func (p *Painter) Paint(dst *Surface, op *Op) image.Rectangle {
	area := op.reach(dst)
	if area.Empty() {
		return image.Rectangle{}
	}
	p.dst, p.op, p.changed = dst, *op, image.Rectangle{}
	p.shift, p.seen = op.Source.Area.Min.Sub(op.Box.Min), pixel.RGB
	if dst.Alpha {
		p.seen |= opaque
	}
	dst.Align(area)
	switch {
	case !op.plainCopy(dst):
		p.pipe(area)
	case op.Clip.On:
		p.blit(area.Intersect(op.Clip.Rects[0]))
	default:
		p.blit(area)
	}
	p.dst, p.op = nil, Op{} // a destroyed surface must not be kept alive from here
	return p.changed
}

// plainCopy reports whether op only moves one rectangle of words, and not sideways onto itself.
func (op *Op) plainCopy(dst *Surface) bool {
	s := &op.Source
	return op.Mode == Raster && op.Rop == RopSource && op.Mask.Image == nil && op.Shape == nil &&
		(!op.Clip.On || len(op.Clip.Rects) == 1) && (dst.Format == XRGB || dst.Format == ARGB) &&
		s.Image != nil && !s.Opaque && !s.Flip && !s.scaled(op.Box) &&
		(s.Image != dst.Image || s.Area.Min.Y != op.Box.Min.Y)
}

// pipe draws the command in hand within area.
func (p *Painter) pipe(area image.Rectangle) {
	p.prepare(area.Dx())
	dst, op := p.dst, &p.op
	// A surface that moves onto itself is walked away from the rows still to be read.
	moves := op.Source.Image == dst.Image
	p.region.walk(area, op.Clip, moves && p.shift.Y < 0, func(y int, spans []span) {
		sideways := moves && p.shift.Y == 0
		if sideways {
			copy(p.line, op.Source.row(p.source[:area.Dx()], op.Box, area.Min.X, y))
		}
		for _, s := range spans {
			var src []uint32
			switch {
			case sideways:
				src = p.line[s.x0-area.Min.X : s.x1-area.Min.X]
			case op.Source.Image != nil:
				src = op.Source.row(p.source[:s.x1-s.x0], op.Box, s.x0, y)
			}
			p.span(y, s, src)
		}
	})
}

// reach returns the part of dst that op can touch.
func (op *Op) reach(dst *Surface) image.Rectangle {
	area := op.Box.Intersect(dst.Bounds())
	if op.Shape != nil {
		area = area.Intersect(op.Shape.area)
	}
	if m := op.Mask; m.Image != nil {
		area = area.Intersect(m.Image.Bounds().Add(op.Box.Min.Sub(m.Origin)))
	}
	switch s := op.Source; {
	case s.Image == nil:
	case s.Area.Empty():
		return image.Rectangle{}
	case !s.scaled(op.Box):
		area = area.Intersect(s.Image.Bounds().Add(op.Box.Min.Sub(s.Area.Min)))
	}
	return area
}

// prepare sizes the buffers, and settles all that is the same for every span.
func (p *Painter) prepare(width int) {
	if len(p.out) < width {
		all := make([]uint32, 4*width)
		p.source, p.brush, p.out, p.line = all[:width], all[width:2*width], all[2*width:3*width], all[3*width:]
		p.passes = make([]uint8, width)
	}
	op := &p.op
	if op.Brush.Pattern == nil && (op.Source.Image == nil || op.Rop != RopSource) {
		fill(p.brush[:width], op.Brush.Color)
	}
	op.Source.depth = XRGB
	if op.Mode != Over {
		op.Source.depth = p.dst.Format
	}

	for _, input := range [...]*pixel.Image{op.Source.Image, op.Mask.Image, op.Brush.Pattern} {
		if input != nil {
			input.Unroll()
		}
	}
	var before *pixel.Image
	detach := func(input **pixel.Image) {
		if *input != p.dst.Image {
			return
		}
		if before == nil {
			before = new(*p.dst.Image)
			before.Pix = slices.Clone(before.Pix)
		}
		*input = before
	}
	detach(&op.Mask.Image)
	detach(&op.Brush.Pattern)
	if op.Source.scaled(op.Box) {
		detach(&op.Source.Image)
	}
}

// span draws one span of row y. src is nil if the command has no source.
func (p *Painter) span(y int, s span, src []uint32) {
	op, n := &p.op, s.x1-s.x0
	brush := op.Brush.row(p.brush[:n], s.x0, y)
	if src == nil {
		src = brush
	}

	var shape []uint8
	switch {
	case op.Shape != nil:
		shape = op.Shape.row(y, s)
	case op.Mask.Image != nil:
		shape = p.passes[:n]
		at := image.Pt(s.x0, y).Sub(op.Box.Min).Add(op.Mask.Origin)
		for i, c := range op.Mask.Image.Row(at.Y)[at.X:][:n] {
			shape[i] = 0
			if (c != 0) != op.Mask.Invert {
				shape[i] = 1
			}
		}
	}
	if shape == nil || op.Mode == Over {
		p.combine(s.x0, y, src, brush, shape)
		return
	}
	// Here a shape counts passes: a line that crosses itself is drawn twice at that pixel.
	for i := 0; i < n; {
		end := i + 1
		for end < n && shape[end] == shape[i] {
			end++
		}
		for range shape[i] {
			p.combine(s.x0+i, y, src[i:end], brush[i:end], nil)
		}
		i = end
	}
}

// combine works out the new pixels from x onwards in row y, and stores them.
func (p *Painter) combine(x, y int, src, brush []uint32, coverage []uint8) {
	op, format := &p.op, p.dst.Format
	old, out := p.dst.Span(x, y, len(src)), p.out[:len(src)]
	result, blank := out, run{}
	switch {
	case op.Mode == Over:
		blend(out, src, old, coverage, op.Alpha, format != XRGB || op.KeepAlpha)
	case op.Mode == Keyed:
		key := format.narrow(op.Key) & pixel.RGB
		for i, c := range src {
			if format.narrow(c)&pixel.RGB == key {
				c = old[i]
			}
			out[i] = c
		}
	case op.Rop == RopSource:
		result = src
	case op.Rop == RopBrush:
		result = brush
		if op.Brush.Pattern == nil {
			blank = run{int16(x), int16(x + len(src)), format.narrow(op.Brush.Color)}
		}
	default:
		op.Rop.apply(out, brush, src, old)
	}
	if format != XRGB && format != ARGB {
		for i, c := range result {
			out[i] = format.narrow(c)
		}
		result = out
	}
	p.store(x, y, result, blank)
}
