package canvas

import (
	"image"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// Shape is a byte for each pixel of an area: the coverage of text, or the passes of a line.
// It lasts until its Painter makes another.
type Shape struct {
	area image.Rectangle
	pix  []uint8
}

func (s *Shape) reset(area image.Rectangle) {
	s.area = area
	s.pix = zeros(s.pix, area.Dx()*area.Dy())
}

func (s *Shape) index(x, y int) int { return (y-s.area.Min.Y)*s.area.Dx() + x - s.area.Min.X }

func (s *Shape) row(y int, of span) []uint8 { return s.pix[s.index(of.x0, y):s.index(of.x1, y)] }

// Text returns the part of some glyphs that is within a rectangle, to be painted with [Over].
// Where glyphs overlap, the greater coverage wins.
func (p *Painter) Text(within image.Rectangle, glyphs []wire.Glyph, depth int, topDown bool) *Shape {
	s := &p.shape
	var area image.Rectangle
	for _, g := range glyphs {
		area = area.Union(g.Box.Intersect(within))
	}
	s.reset(area)
	for _, g := range glyphs {
		r, stride := g.Box.Intersect(area), (g.Box.Dx()*depth+7)/8
		for y := r.Min.Y; y < r.Max.Y; y++ {
			line := g.Box.Max.Y - 1 - y
			if topDown {
				line = y - g.Box.Min.Y
			}
			bits, row := g.Data[line*stride:], s.row(y, span{r.Min.X, r.Max.X})
			for i := range row {
				bit := (r.Min.X - g.Box.Min.X + i) * depth
				coverage := bits[bit/8] << (bit % 8) & (0xff << (8 - depth))
				if depth == 1 && coverage != 0 {
					coverage = 0xff
				}
				row[i] = max(row[i], coverage)
			}
		}
	}
	return s
}
