package display

import (
	"image"
	"math/rand/v2"

	"github.com/spicectl/spicectl/pkg/session/internal/codec"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// A scene is a sheet of cells. Each cell is a surface of some format, covered with noise, on which
// one kind of command is drawn a few times with random arguments. It keeps to what spice-gtk
// defines: see the comments that start with "Not".
type scene struct {
	*rand.Rand
	messages []wire.Message
	format   int
	spare    uint8 // which spare bytes the cell's blends take for alpha
	lastID   uint64
	kept     map[string]fields // the id and size of a cached image of each use and format
	palettes map[int]uint64
}

const sheetSurface, cellSurface, otherSurface, sheetSide = 1, 2, 3, 16

var (
	cellSize     = image.Pt(48, 40)
	cell         = image.Rectangle{Max: cellSize}
	sceneFormats = []int{wire.SurfaceXRGB, wire.SurfaceARGB, wire.SurfaceXRGB, wire.Surface555, wire.Surface565, wire.SurfaceA8}
	sceneKinds   = []uint16{
		wire.DisplayDrawFill, wire.DisplayDrawOpaque, wire.DisplayDrawCopy, wire.DisplayDrawBlend,
		wire.DisplayCopyBits, wire.DisplayDrawBlackness, wire.DisplayDrawWhiteness, wire.DisplayDrawInvers,
		wire.DisplayDrawRop3, wire.DisplayDrawStroke, wire.DisplayDrawText, wire.DisplayDrawTransparent,
		wire.DisplayDrawAlphaBlend,
	}
)

// sceneCell says where cell i lies and what it holds.
func sceneCell(i int) (at image.Rectangle, kind uint16, format int) {
	at = cell.Add(image.Pt(i%sheetSide*cellSize.X, i/sheetSide*cellSize.Y))
	kind, format = sceneKinds[i%len(sceneKinds)], sceneFormats[i%len(sceneFormats)]
	switch {
	case format == wire.SurfaceA8 && (kind == wire.DisplayDrawRop3 || kind == wire.DisplayDrawTransparent), // Not drawn at that depth.
		format == wire.Surface565 && kind == wire.DisplayDrawText: // Not in the right colour.
		format = wire.SurfaceXRGB
	}
	return at, kind, format
}

// buildScene draws off-screen until its last message, since spicy-screenshot keeps the first draw.
func buildScene(seed uint64, cells int) []wire.Message {
	s := &scene{Rand: rand.New(rand.NewPCG(seed, 0)), kept: map[string]fields{}, palettes: map[int]uint64{}}
	sheet := image.Rect(0, 0, min(cells, sheetSide)*cellSize.X, (cells+sheetSide-1)/sheetSide*cellSize.Y)
	s.add(primary(sheet.Dx(), sheet.Dy()), offScreen(sheetSurface, sheet.Max, wire.SurfaceXRGB), fillRect(sheetSurface, sheet, 0xffffff))
	for i := range cells {
		at, kind, format := sceneCell(i)
		s.format, s.spare = format, 0
		if kind == wire.DisplayDrawAlphaBlend {
			s.spare = uint8(s.IntN(4))
		}
		for _, id := range []int{cellSurface, otherSurface} {
			s.add(offScreen(id, cellSize, format), copyImage(id, cell, s.bitmap(cellSize, s.ownFormat(), 0)))
		}
		for range 3 {
			s.add(s.command(kind))
		}
		// Blending over white converts any format, and makes its alpha visible.
		s.add(message(wire.DisplayDrawAlphaBlend, sheetSurface, at, noClip, s.spare&wire.BlendDestHasAlpha*wire.BlendSourceHasAlpha, uint8(255), surfaceImage(cellSurface), cell),
			message(wire.DisplaySurfaceDestroy, cellSurface), message(wire.DisplaySurfaceDestroy, otherSurface))
	}
	s.add(copyImage(0, sheet, surfaceImage(sheetSurface)), message(wire.DisplayMark))
	return s.messages
}

func (s *scene) add(m ...wire.Message) { s.messages = append(s.messages, m...) }

func (s *scene) oneIn(n int) bool { return s.IntN(n) == 0 }

func (s *scene) point(within image.Point) image.Point {
	return image.Pt(s.IntN(within.X), s.IntN(within.Y))
}

func (s *scene) size(most image.Point) image.Point { return s.point(most).Add(image.Pt(1, 1)) }

func (s *scene) place(size, within image.Point) image.Rectangle {
	return image.Rectangle{Max: size}.Add(s.point(within.Sub(size).Add(image.Pt(1, 1))))
}

func (s *scene) rect() image.Rectangle { return s.place(s.size(cellSize), cellSize) }

// noise is often all ones, so that colour keys match. Not with the spare bit of a 15-bit colour,
// which takes part in that match.
func (s *scene) noise(n int) []byte {
	b, run := make([]byte, n), 0
	for i := range b {
		if b[i] = byte(s.Uint32()); s.oneIn(40) {
			run = 12
		}
		if run--; run > 0 {
			b[i] = 0xff
		}
		if s.format == wire.Surface555 && i%2 == 1 {
			b[i] &= 0x7f
		}
	}
	return b
}

func (s *scene) color() uint32 {
	switch s.format {
	case wire.Surface555, wire.Surface565:
		return s.Uint32() >> 16
	case wire.SurfaceA8:
		return s.Uint32() >> 24
	}
	return s.Uint32()
}

func (s *scene) clip(most int) fields {
	if s.oneIn(2) {
		return noClip
	}
	rects := make([]image.Rectangle, s.IntN(most+1))
	for i := range rects {
		rects[i] = s.rect()
	}
	return clipTo(rects...)
}

func (s *scene) descriptor() uint16 {
	if s.oneIn(4) {
		return put
	}
	return put<<s.IntN(7) | uint16(s.Uint32())&(wire.RopInvertSource|wire.RopInvertBrush|wire.RopInvertDest|wire.RopInvertResult)
}

func (s *scene) ownFormat() codec.Format {
	switch s.format {
	case wire.SurfaceARGB:
		return codec.RGBA
	case wire.SurfaceA8:
		return codec.Alpha8
	}
	return codec.RGB32
}

// anyFormat gives a surface with alpha only images that define it.
func (s *scene) anyFormat() codec.Format {
	switch s.format {
	case wire.SurfaceXRGB, wire.Surface555:
		// Not with a palette and low bits first.
		return []codec.Format{codec.Index1BE, codec.Index4BE, codec.Index8, codec.RGB16, codec.RGB24, codec.RGB32, codec.RGBA}[s.IntN(7)]
	case wire.Surface565:
		return codec.RGB16 + codec.Format(s.IntN(4)) // Not with a palette.
	}
	return s.ownFormat()
}

var formatBits = [...]int{0, 1, 1, 4, 4, 8, 16, 24, 32, 32, 8}

func (s *scene) bitmap(size image.Point, format codec.Format, flags uint8) pointer {
	s.lastID++
	order, palette := uint8(s.IntN(2)*wire.BitmapTopDown), any(pointer(nil))
	if id := s.palettes[s.format]; format <= codec.Index8 && id != 0 && s.oneIn(2) {
		order, palette = order|wire.BitmapPaletteFromCache, id
	} else if format <= codec.Index8 {
		order, palette = order|wire.BitmapCachePalette, pointer{s.lastID, uint16(256), s.noise(4 * 256)}
		defer func(id uint64) { s.palettes[s.format] = id }(s.lastID)
	}
	stride := (size.X*formatBits[format]+31)/32*4 + 4*s.IntN(2)
	return imageOf(wire.ImageBitmap, flags, s.lastID, size, uint8(format), order, size, stride, palette, s.noise(stride*size.Y))
}

// reuse returns a new image, or the last one that was cached for the same use.
func (s *scene) reuse(use string, fresh func(flags uint8) pointer) (pointer, image.Point) {
	use += string(rune(s.format))
	if kept := s.kept[use]; kept != nil && s.oneIn(3) {
		size := kept[1].(image.Point)
		return imageOf(wire.ImageFromCache, 0, kept[0].(uint64), size), size
	}
	flags := uint8(s.IntN(2) * wire.ImageCacheMe)
	m := fresh(flags)
	if flags != 0 {
		s.kept[use] = fields{m[0], m[3]}
	}
	return m, m[3].(image.Point)
}

// source returns an image and an area of it, and may shrink the box to that area's size.
func (s *scene) source(box *image.Rectangle) fields {
	m, size := surfaceImage(otherSurface), cellSize
	if !s.oneIn(4) {
		m, size = s.reuse("source", func(flags uint8) pointer {
			if s.format == wire.SurfaceARGB && s.oneIn(3) {
				return s.bitmap(s.size(cellSize), codec.RGB32, flags|wire.ImageHighBitsSet)
			}
			return s.bitmap(s.size(cellSize), s.anyFormat(), flags)
		})
	}
	if s.oneIn(2) {
		return fields{m, s.place(s.size(size), size)}
	}
	box.Max = box.Min.Add(image.Pt(min(box.Dx(), size.X), min(box.Dy(), size.Y)))
	return fields{m, s.place(box.Size(), size)}
}

// brush returns a colour, or a pattern from an origin no further than the given one.
func (s *scene) brush(origin image.Point, surface bool) fields {
	if s.oneIn(2) {
		return solid(s.color())
	}
	m := surfaceImage(otherSurface)
	if !surface || !s.oneIn(4) {
		m = s.bitmap(s.size(image.Pt(9, 9)), s.anyFormat(), 0)
	}
	return fields{uint8(wire.BrushPattern), m, origin.Sub(s.point(cellSize))}
}

func (s *scene) mask() fields {
	if s.oneIn(2) {
		return noMask
	}
	m, _ := s.reuse("mask", func(flags uint8) pointer {
		s.lastID++
		size := s.size(cellSize).Add(image.Pt(8, 8))
		stride := (size.X + 7) / 8
		return imageOf(wire.ImageBitmap, flags, s.lastID, size, uint8(codec.Index1LE)+uint8(s.IntN(2)),
			uint8(s.IntN(2)*wire.BitmapTopDown), size, stride, pointer(nil), s.noise(stride*size.Y))
	})
	return fields{uint8(s.IntN(2)), s.point(image.Pt(8, 8)), m}
}

func (s *scene) command(kind uint16) wire.Message {
	box, scale, clips := s.rect(), uint8(s.IntN(2)), 6
	var rest fields
	switch kind {
	case wire.DisplayDrawFill:
		rest = fields{s.brush(cellSize, true), s.descriptor(), s.mask()}
	case wire.DisplayDrawOpaque:
		rest = fields{s.source(&box), s.brush(cellSize, true), s.descriptor(), scale, s.mask()}
	case wire.DisplayDrawCopy, wire.DisplayDrawBlend:
		rest = fields{s.source(&box), s.descriptor(), scale, s.mask()}
	case wire.DisplayCopyBits:
		rest = fields{box.Min.Add(s.point(image.Pt(7, 7)).Sub(image.Pt(3, 3)).Mul(1 + s.IntN(4)))}
	case wire.DisplayDrawRop3:
		// Not with a pattern that starts past the box's corner.
		rest = fields{s.source(&box), s.brush(box.Min, true), s.ternary(), scale, s.mask()}
	case wire.DisplayDrawStroke:
		box, rest, clips = cell, s.stroke(), 1 // Not with several rectangles: a span that they split overwrites the next.
	case wire.DisplayDrawText:
		rest = s.text()
	case wire.DisplayDrawTransparent:
		rest = fields{s.source(&box), uint32(0), uint32(0xffffff)}
	case wire.DisplayDrawAlphaBlend:
		rest = fields{s.spare, uint8(min(s.IntN(400), 255)), s.source(&box)}
	default:
		rest = fields{s.mask()}
	}
	return message(kind, cellSurface, box, s.clip(clips), rest)
}

// ternary returns a raster operation. Not one that ignores an input.
func (s *scene) ternary() uint8 {
	for {
		if r := uint8(s.Uint32()); (r>>4^r)&0x0f != 0 && (r>>2^r)&0x33 != 0 && (r>>1^r)&0x55 != 0 {
			return r
		}
	}
}

func (s *scene) stroke() fields {
	segments := 1 + s.IntN(2)
	path, line := pointer{segments}, fields{uint8(0)}
	if s.oneIn(2) {
		dashes := make(pointer, 1+s.IntN(4))
		for i := range dashes {
			dashes[i] = 16 + s.IntN(100)
		}
		line = fields{uint8(wire.LineStyled | s.IntN(2)*wire.LineStartsWithGap), uint8(len(dashes)), dashes}
	}
	for range segments {
		flags, n := uint8(wire.PathBegin|wire.PathEnd|s.IntN(2)*wire.PathClose), 2+s.IntN(4)
		if s.oneIn(3) {
			flags, n = flags|wire.PathBezier, 4
		}
		path = append(path, flags, n)
		var last image.Point
		for i := range n {
			p := s.point(cellSize.Mul(24)).Sub(cellSize.Mul(4))
			if i > 0 && s.oneIn(4) {
				p.X = last.X
			} else if i > 0 && s.oneIn(3) {
				p.Y = last.Y
			}
			path, last = append(path, p), p
		}
	}
	return fields{path, line, s.brush(cellSize, false), s.descriptor(), put} // Not with a surface as the pattern.
}

// text returns glyphs of one or four bits. Not of eight, which are read one row off.
func (s *scene) text() fields {
	flags, depth := uint8(wire.GlyphsA1), 1
	if s.oneIn(2) {
		flags, depth = wire.GlyphsA4, 4
	}
	n := 1 + s.IntN(6)
	glyphs := pointer{uint16(n), flags}
	for i := range n {
		size, at, origin := s.size(image.Pt(19, 14)), s.point(cellSize), s.point(image.Pt(9, 9)).Mul(-1)
		if depth == 4 { // Not overlapping, where every other column takes the later glyph.
			at = image.Pt(i%3*19-3, i/3*14+5).Sub(origin)
		}
		glyphs = append(glyphs, at, origin,
			uint16(size.X), uint16(size.Y), s.noise((size.X*depth+7)/8*size.Y))
	}
	back, backBrush := image.Rectangle{}, fields{uint8(wire.BrushNone)}
	if s.oneIn(2) {
		back, backBrush = s.rect(), solid(s.color())
	}
	return fields{glyphs, back, solid(s.color()), backBrush, put, put}
}
