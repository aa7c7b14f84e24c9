package canvas

import (
	"image"
	"math"
	"slices"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// A server draws a styled line as X11 draws a dashed line of width one: each dash is a
// rectangle, corners are mitred, and a pixel is inked once if its centre is inside.

// vec is a position or a direction. Whole numbers are the centres of pixels.
type vec struct{ x, y float64 }

func toVec(p image.Point) vec { return vec{float64(p.X), float64(p.Y)} }

// plus returns v + k·w. The conversions forbid fused arithmetic, which differs among processors.
func (v vec) plus(k float64, w vec) vec { return vec{v.x + float64(k*w.x), v.y + float64(k*w.y)} }

// side returns the direction at right angles to v.
func (v vec) side() vec { return vec{v.y, -v.x} }

func (p *pen) setDashes() error {
	for _, length := range p.line.Dashes {
		p.dashes = append(p.dashes, whole(length))
	}
	if p.dashes == nil {
		return nil
	}
	if slices.Min(p.dashes) < 0 || slices.Max(p.dashes) == 0 {
		return wire.Malformed("dashes of no length")
	}
	if p.line.StartWithGap {
		p.dashes = append(p.dashes[1:], p.dashes[0])
	}
	return nil
}

// dashed draws the points in hand. Even entries of the dash list are ink, and odd ones gaps.
func (p *pen) dashed() {
	points := slices.Compact(p.points)
	entry, left := 0, float64(p.dashes[0])
	next := func() {
		entry = (entry + 1) % len(p.dashes)
		left = float64(p.dashes[entry])
	}
	if p.line.StartWithGap {
		next()
	}
	startsInked, endsInked := entry%2 == 0, false
	var first, last vec
	for i := 1; i < len(points); i++ {
		from, delta := toVec(points[i-1]), toVec(points[i].Sub(points[i-1]))
		length := math.Hypot(delta.x, delta.y)
		along := vec{delta.x / length, delta.y / length}
		if i == 1 {
			first = along
		} else if endsInked && entry%2 == 0 {
			p.mitre(from, last, along)
		}
		for done := 0.0; !p.spent(dashSteps); next() {
			end := min(done+left, length)
			if entry%2 == 0 {
				a, b, side := from.plus(done, along), from.plus(end, along), along.side()
				p.polygon(a.plus(0.5, side), b.plus(0.5, side), b.plus(-0.5, side), a.plus(-0.5, side))
			}
			if end == length {
				left = math.Floor(left - (length - done))
				break
			}
			done = end
		}
		if last = along; left <= 0 {
			next()
		}
		// At the very start of an entry, what counts is the one before, taken to be its opposite.
		endsInked = (entry%2 == 0) != (left == float64(p.dashes[entry]))
	}
	if len(points) > 2 && points[0] == points[len(points)-1] && startsInked && endsInked {
		p.mitre(toVec(points[0]), last, first)
	}
	for _, i := range p.inked {
		p.pix[i] &^= inked
		p.pass(i)
	}
	p.inked = p.inked[:0]
}

// mitre fills the outside of a corner. One sharper than eleven degrees is cut off instead.
func (p *pen) mitre(at, in, out vec) {
	turn := float64(in.x*out.y) - float64(in.y*out.x)
	if math.Abs(turn) < tolerance {
		return
	}
	// Servers also leave it out where one of the two lines has the corner's own pixel, unless
	// the operation inverts.
	forward := func(v vec) bool { return v.x > 0 || v.x == 0 && v.y > 0 }
	inverts := p.line.Rop&^(p.line.Rop>>1)&^RopDest != 0
	if !inverts && (forward(out) || !forward(in)) {
		return
	}
	half := math.Copysign(0.5, turn)
	a, b := at.plus(half, in.side()), at.plus(half, out.side())
	tip := a
	if cos := float64(in.x*out.x) + float64(in.y*out.y); cos > -math.Cos(11*math.Pi/180) {
		tip = a.plus(math.Abs(turn)/(1+cos)/2, in)
	}
	p.polygon(at, a, tip, b)
}

const (
	inked     = 0x80 // marks a pixel of the dashed line in hand
	tolerance = 1e-9 // within which a centre counts as lying on an edge
)

// polygon inks a convex polygon. A centre on a left or top edge is inside.
func (p *pen) polygon(corners ...vec) {
	ceil := func(v float64, lo, hi int) int {
		return int(min(max(math.Ceil(v-tolerance), float64(lo)), float64(hi)))
	}
	top, bottom := math.Inf(1), math.Inf(-1)
	for _, c := range corners {
		top, bottom = min(top, c.y), max(bottom, c.y)
	}
	area := p.area
	for y, end := ceil(top, area.Min.Y, area.Max.Y), ceil(bottom, area.Min.Y, area.Max.Y); y < end; y++ {
		left, right, row := math.Inf(1), math.Inf(-1), float64(y)
		for i, a := range corners {
			b := corners[(i+1)%len(corners)]
			if (a.y-tolerance <= row) != (b.y-tolerance <= row) {
				x := a.x + (row-a.y)*(b.x-a.x)/(b.y-a.y)
				left, right = min(left, x), max(right, x)
			}
		}
		p.steps++
		for x, end := ceil(left, area.Min.X, area.Max.X), ceil(right, area.Min.X, area.Max.X); x < end; x++ {
			p.steps++
			if i := p.index(x, y); p.pix[i]&inked == 0 {
				p.pix[i] |= inked
				p.inked = append(p.inked, i)
			}
		}
	}
}
