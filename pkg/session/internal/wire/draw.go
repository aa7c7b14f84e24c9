package wire

import "image"

// The bits of a raster operation's descriptor.
const (
	RopInvertSource = 1 << iota
	RopInvertBrush
	RopInvertDest
	RopPut
	RopOr
	RopAnd
	RopXor
	RopBlackness
	RopWhiteness
	RopInvers
	RopInvertResult
)

// The kinds of brush.
const (
	BrushNone = iota
	BrushSolid
	BrushPattern
)

// The flags of a path's segment.
const (
	PathBegin  = 1 << 0
	PathEnd    = 1 << 1
	PathClose  = 1 << 3
	PathBezier = 1 << 4
)

// The flags of a stroke's line.
const (
	LineStartsWithGap = 1 << 2
	LineStyled        = 1 << 3
)

// The flags of a string of glyphs.
const (
	GlyphsA1 = 1 << iota
	GlyphsA4
	GlyphsA8
	GlyphsTopDown
)

// The flags of DRAW_ALPHA_BLEND, which make the spare byte of an xRGB surface its alpha.
const (
	BlendDestHasAlpha = 1 << iota
	BlendSourceHasAlpha
)

// Brush is a colour, in the format of the surface, or an image tiled from Origin.
type Brush struct {
	Kind    uint8
	Color   uint32
	Pattern ImageRef
	Origin  image.Point
}

// Mask is a one-bit image whose point Origin lies on the corner of the drawing's box.
type Mask struct {
	Invert bool
	Origin image.Point
	Image  ImageRef
}

// Segment is a part of a path. Its points are in sixteenths of a pixel.
type Segment struct {
	Flags  uint8
	Points []image.Point
}

// Glyph is one character's coverage: rows padded to whole bytes, high bits first.
type Glyph struct {
	Box  image.Rectangle
	Data []byte
}

// Draw is any drawing message. Each kind fills the fields that it has, and the rest are zero.
type Draw struct {
	Surface uint32
	Box     image.Rectangle
	Clip    Clip

	Source  ImageRef
	Area    image.Rectangle // of Source; for COPY_BITS, of the surface itself
	Nearest bool            // scale without interpolation
	Brush   Brush
	Mask    Mask
	Rop     uint16 // a descriptor; for DRAW_ROP3, a truth table

	Key   uint32 // the colour that DRAW_TRANSPARENT leaves out
	Alpha uint8
	Flags uint8 // of the blend, the line or the glyphs

	Path   []Segment
	Dashes []int // in sixteenths of a pixel

	Glyphs    []Glyph
	Depth     int // bits a pixel of a glyph
	Back      image.Rectangle
	BackBrush Brush
}

// Reset empties d, so that it keeps no body alive. Its lists are kept for reuse, unless they are long.
func (d *Draw) Reset() {
	*d = Draw{Clip: Clip{Rects: emptied(d.Clip.Rects)}, Path: emptied(d.Path), Dashes: d.Dashes[:0], Glyphs: emptied(d.Glyphs)}
}

func emptied[T any](list []T) []T {
	if cap(list) > 1024 {
		return nil
	}
	clear(list)
	return list[:0]
}

// Read fills an empty d from a drawing message. Data still points into the body.
func (d *Draw) Read(kind uint16, r *Reader) {
	d.Surface, d.Box = r.U32(), r.Rect()
	d.Clip.Read(r)
	switch kind {
	case DisplayCopyBits:
		d.Area = d.Box.Add(r.Point().Sub(d.Box.Min))
	case DisplayDrawFill:
		d.Brush.read(r)
		d.Rop = r.U16()
		d.Mask.read(r)
	case DisplayDrawCopy, DisplayDrawBlend, DisplayDrawOpaque, DisplayDrawRop3:
		d.readSource(r)
		if kind == DisplayDrawOpaque || kind == DisplayDrawRop3 {
			d.Brush.read(r)
		}
		if kind == DisplayDrawRop3 {
			d.Rop = uint16(r.U8())
		} else {
			d.Rop = r.U16()
		}
		d.Nearest = r.U8() != 0
		d.Mask.read(r)
	case DisplayDrawBlackness, DisplayDrawWhiteness, DisplayDrawInvers:
		d.Mask.read(r)
	case DisplayDrawTransparent:
		d.readSource(r)
		r.U32() // the key in the source's own format
		d.Key, d.Nearest = r.U32(), true
	case DisplayDrawAlphaBlend:
		d.Flags, d.Alpha, d.Nearest = r.U8(), r.U8(), true
		d.readSource(r)
	case DisplayDrawStroke:
		d.readStroke(r)
	case DisplayDrawText:
		d.readText(r)
	}
}

// pointer reads an offset, and returns a reader of what it points to. The caller hands
// that reader to join when it has finished.
func (r *Reader) pointer() (to Reader, ok bool) {
	offset := r.U32()
	to = *r
	to.Follow(offset)
	return to, offset != 0
}

func (r *Reader) join(other *Reader) {
	if other.err != nil {
		r.Fail(other.err)
	}
}

func (r *Reader) require(present bool, what string) {
	if !present {
		r.Fail(Malformed("no %s", what))
	}
}

func (d *Draw) readSource(r *Reader) {
	d.Source.read(r)
	r.require(d.Source.Present, "source image")
	d.Area = r.Rect()
}

func (b *Brush) read(r *Reader) {
	switch b.Kind = r.U8(); b.Kind {
	case BrushNone:
	case BrushSolid:
		b.Color = r.U32()
	case BrushPattern:
		b.Pattern.read(r)
		r.require(b.Pattern.Present, "pattern")
		b.Origin = r.Point()
	default:
		r.Fail(Malformed("brush type %d", b.Kind))
	}
}

func (m *Mask) read(r *Reader) {
	m.Invert, m.Origin = r.U8()&1 != 0, r.Point()
	m.Image.read(r)
}

func (d *Draw) readStroke(r *Reader) {
	path, ok := r.pointer()
	r.require(ok, "path")
	for range path.items(int(path.U32()), 5) {
		s := Segment{Flags: path.U8()}
		s.Points = make([]image.Point, path.items(int(path.U32()), 8))
		for i := range s.Points {
			s.Points[i] = path.Point()
		}
		d.Path = append(d.Path, s)
	}
	r.join(&path)
	if d.Flags = r.U8(); d.Flags&LineStyled != 0 {
		n := r.U8()
		style, ok := r.pointer()
		r.require(ok && n > 0, "dashes for a styled line")
		for range n {
			d.Dashes = append(d.Dashes, int(style.I32()))
		}
		r.join(&style)
	}
	d.Brush.read(r)
	d.Rop = r.U16()
	r.U16() // the operation for gaps, which no renderer draws
}

func (d *Draw) readText(r *Reader) {
	text, ok := r.pointer()
	r.require(ok, "string")
	n := int(text.U16())
	switch d.Flags = text.U8(); {
	case d.Flags&GlyphsA1 != 0:
		d.Depth = 1
	case d.Flags&GlyphsA4 != 0:
		d.Depth = 4
	case d.Flags&GlyphsA8 != 0:
		d.Depth = 8
	default:
		text.Fail(Unsupported("glyphs that are not bitmaps"))
	}
	for range text.items(n, 20) {
		at := text.Point().Add(text.Point())
		size := image.Pt(int(text.U16()), int(text.U16()))
		data := text.Bytes((size.X*d.Depth + 7) / 8 * size.Y)
		d.Glyphs = append(d.Glyphs, Glyph{image.Rectangle{Min: at, Max: at.Add(size)}, data})
	}
	r.join(&text)
	d.Back = r.Rect()
	d.Brush.read(r)
	d.BackBrush.read(r)
	r.U32() // two operations, which can only mean "put"
}
