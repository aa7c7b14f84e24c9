package digest

import (
	"image"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// finderSize is the side, in modules, of the square patterns in three of a code's corners.
const finderSize = 7

// A place is where a code's first module lies, and how many pixels wide each is.
type place struct {
	origin image.Point
	scale  int
}

func usualPlace(m *pixel.Image) place {
	return place{Corner(m.Bounds().Max).Min.Add(image.Pt(quietZone, quietZone).Mul(moduleSize)), moduleSize}
}

// lit tells a set module from the black ground by its green, which any bright colour has.
func lit(p uint32) bool { return uint8(p>>8) >= 75 }

func (p place) module(m *pixel.Image, x, y int) bool {
	return lit(m.Row(p.origin.Y + y*p.scale + p.scale/2)[p.origin.X+x*p.scale+p.scale/2])
}

// holdsCode reports whether two of the three finder patterns are whole, since a pointer may cover one.
func (p place) holdsCode(m *pixel.Image) bool {
	if p.scale == 0 || !image.Rect(0, 0, modules*p.scale, modules*p.scale).Add(p.origin).In(m.Bounds()) {
		return false
	}
	whole := func(left, top int) bool {
		for i := range finderSize * finderSize {
			x, y := i%finderSize, i/finderSize
			if ring := max(x-3, 3-x, y-3, 3-y); p.module(m, left+x, top+y) != (ring != 2) {
				return false
			}
		}
		return true
	}
	const far = modules - finderSize
	a, b := whole(0, 0), whole(far, 0)
	return a && b || (a || b) && whole(0, far)
}

func (p place) sample(m *pixel.Image) *grid {
	var g grid
	for y := range g {
		for x := range g[y] {
			g[y][x] = p.module(m, x, y)
		}
	}
	return &g
}

// search returns up to limit places whose code starts in rows top to bottom. It looks for the
// top edge of the first finder pattern. Modules are two pixels or more, so odd rows are skipped.
func search(m *pixel.Image, top, bottom, limit int) (found []place) {
	for y := top; y < min(bottom, m.Height); y += 2 {
		row := m.Row(y)
		// No edge is shorter than this step, so each is met.
		for x := 0; x < len(row); x += 2 * finderSize {
			if !lit(row[x]) {
				continue
			}
			start := x
			for start > 0 && lit(row[start-1]) {
				start--
			}
			for x < len(row) && lit(row[x]) {
				x++
			}
			p := place{image.Pt(start, y), (x - start) / finderSize}
			if p.scale < 2 || (x-start)%finderSize != 0 || y > 1 && lit(m.Row(y - 2)[start]) {
				continue
			}
			if y > 0 && lit(m.Row(y - 1)[start]) {
				p.origin.Y--
			}
			if p.holdsCode(m) {
				if found = append(found, p); len(found) == limit {
					return found
				}
			}
		}
	}
	return found
}
