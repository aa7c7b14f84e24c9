package search

import (
	"context"
	"image"
	"sync"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Haystack is a picture that may be drawn on whenever Lock is not held. A search holds it only
// for a moment at a time.
type Haystack struct {
	Image *pixel.Image
	Lock  sync.Locker
}

// Places returns where the needle's top left corner can be, if it is to lie inside within and to
// overlap changed.
func (n *Needle) Places(within, changed image.Rectangle) image.Rectangle {
	if changed.Empty() {
		return image.Rectangle{}
	}
	reach := n.Size().Sub(image.Pt(1, 1))
	within.Max, changed.Min = within.Max.Sub(reach), changed.Min.Sub(reach)
	return within.Intersect(changed)
}

// A gate tests two neighbouring pixels at once, on the top seven bits of each channel. It lets
// through all that are within tolerance, and few others.
type gate struct{ low, high uint64 }

const (
	gateBits  = 0x808080
	sevenBits = 0x7f7f7f7f7f7f7f7f
)

func newGate(colour uint32, tolerance int) (g gate) {
	for shift := 0; shift < 32; shift += 8 {
		c := int(colour >> shift & 0xff)
		g.low |= uint64(0x80-max(c-tolerance, 0)>>1) << shift
		g.high |= uint64(0x80+min(c+tolerance, 255)>>1) << shift
	}
	return gate{g.low<<32 | g.low, g.high<<32 | g.high}
}

// pass sets the top bit of each byte of two pixels that is in range.
func (g gate) pass(pair uint64) uint64 {
	v := pair >> 1 & sevenBits
	return (v + g.low) & (g.high - v)
}

// under returns the pixels that lie under one pixel of the needle, along a row of places.
func under(img *pixel.Image, probe image.Point, x, y, places int) []uint32 {
	return img.Row(y + probe.Y)[x+probe.X:][:places]
}

// Find returns the first of places, in reading order, where the needle matches. It gives up when
// ctx ends.
func (n *Needle) Find(ctx context.Context, h Haystack, places image.Rectangle) (image.Point, bool) {
	s := scan{Needle: n, hay: h, obstacles: make([]image.Point, places.Dx())}
	for i, a := range n.anchors {
		s.gates[i] = newGate(n.at(a), n.tolerance)
	}
	for y := places.Min.Y; y < places.Max.Y && ctx.Err() == nil; y++ {
		if x, ok := s.row(ctx, places.Min.X, y); ok {
			return image.Pt(x, y), true
		}
	}
	return image.Point{}, false
}

type scan struct {
	*Needle
	hay   Haystack
	gates [4]gate
	// A haystack pixel that ruled out one place often rules out the next ones, across and down.
	// That keeps a plain needle from being compared at length at every place.
	obstacle  image.Point
	obstacles []image.Point
	compared  int
}

func (s *scan) row(ctx context.Context, x0, y int) (int, bool) {
	const comparedPerHold = 1 << 17
	s.hay.Lock.Lock()
	defer s.hay.Lock.Unlock()
	var rows [4][]uint32
	for i, a := range s.anchors {
		rows[i] = under(s.hay.Image, a, x0, y, len(s.obstacles))
	}
	for i := 0; i < len(s.obstacles); {
		i = skip(&s.gates, &rows, i)
		if i == len(s.obstacles) {
			break
		}
		place := image.Pt(x0+i, y)
		if s.matches(place, &s.obstacles[i]) {
			return place.X, true
		}
		i += s.blocked(s.obstacle.Sub(place))
		if s.compared > comparedPerHold {
			s.compared = 0
			s.hay.Lock.Unlock()
			s.hay.Lock.Lock()
			if ctx.Err() != nil {
				break
			}
		}
	}
	return 0, false
}

// blocked returns how many places in a row an obstacle under pixel p of the needle rules out:
// as many as the needle has that colour, from there leftwards.
func (s *scan) blocked(p image.Point) int {
	row := s.img.Row(p.Y)[:p.X+1]
	x := p.X
	for x > 0 && row[x-1] == row[p.X] {
		x--
	}
	return p.X - x + 1
}

// skip passes over places that the anchors rule out, two at a time.
func skip(g *[4]gate, rows *[4][]uint32, place int) int {
	a := pixel.Pairs(rows[0][place:])
	b, c, d := pixel.Pairs(rows[1][place:])[:len(a)], pixel.Pairs(rows[2][place:])[:len(a)], pixel.Pairs(rows[3][place:])[:len(a)]
	for i := range a {
		// The two bold anchors rule out most places by themselves.
		failed := ^(g[0].pass(a[i]) & g[2].pass(c[i]))
		if failed&gateBits != 0 && failed>>32&gateBits != 0 {
			continue
		}
		failed |= ^(g[1].pass(b[i]) & g[3].pass(d[i]))
		if failed&gateBits == 0 {
			return place + 2*i
		}
		if failed>>32&gateBits == 0 {
			return place + 2*i + 1
		}
	}
	return place + 2*len(a)
}

// matches leaves the reason for a mismatch in s.obstacle.
func (s *scan) matches(place image.Point, above *image.Point) bool {
	if s.rulesOut(place, s.obstacle.Sub(place)) {
		*above = s.obstacle
		return false
	}
	if s.rulesOut(place, above.Sub(place)) {
		s.obstacle = *above
		return false
	}
	for _, p := range s.bold {
		if s.rulesOut(place, p) {
			s.obstacle = place.Add(p)
			return false
		}
	}
	// From the bottom right, since an obstacle there stays in the way for longest.
	for y := s.img.Height - 1; y >= 0; y-- {
		want := s.img.Row(y)
		got := s.hay.Image.Row(place.Y + y)[place.X:][:len(want)]
		s.compared += len(want)
		for x := len(want) - 1; x >= 0; x-- {
			if s.differs(want[x], got[x]) {
				s.obstacle = place.Add(image.Pt(x, y))
				*above = s.obstacle
				return false
			}
		}
	}
	return true
}

// rulesOut compares one pixel of the needle, if p is one.
func (s *scan) rulesOut(place, p image.Point) bool {
	hay := s.hay.Image
	return uint(p.X) < uint(s.img.Width) && uint(p.Y) < uint(s.img.Height) &&
		s.differs(s.at(p), hay.Pix[(place.Y+p.Y)*hay.Stride+place.X+p.X])
}

func (n *Needle) differs(want, got uint32) bool {
	return (want^got)&pixel.RGB != 0 && want != 0 && (n.tolerance == 0 || distance(want, got) > n.tolerance)
}
