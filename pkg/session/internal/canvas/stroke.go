package canvas

import (
	"image"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// A few bytes of path can ask for any amount of work, so one stroke has limits.
const (
	maxStrokePoints = 1 << 18 // in one line, once its curves are straightened
	maxStrokeSteps  = 1 << 24 // pixels and rows
	dashSteps       = 32      // what a dash counts as, even one that is out of sight
	maxCurveDepth   = 12
)

// Line is a path and its style. Lengths are in sixteenths of a pixel.
type Line struct {
	Path         []wire.Segment
	Dashes       []int // none for a solid line
	StartWithGap bool
	Rop          Rop // what it will be painted with, on which the corners of dashes depend
}

// pen draws a path into a Shape.
type pen struct {
	*Shape
	line   Line
	dashes []int // in pixels
	points []image.Point
	inked  []int // pixels of the dashed line in hand
	steps  int
}

// Stroke returns the part of a line that is within a rectangle, to be painted with [Raster].
// Lines are one pixel wide and leave out their last point.
func (p *Painter) Stroke(within image.Rectangle, line Line) (*Shape, error) {
	p.shape.reset(within)
	return &p.shape, (&pen{Shape: &p.shape, line: line}).draw()
}

func (p *pen) draw() error {
	if err := p.setDashes(); err != nil {
		return err
	}
	for _, segment := range p.line.Path {
		if err := p.follow(segment); err != nil {
			return err
		}
	}
	p.finish()
	if p.spent(0) {
		return wire.Unsupported("a stroke of more than %d steps, or of more than %d points in a line",
			maxStrokeSteps, maxStrokePoints)
	}
	return nil
}

// spent counts steps, and reports whether the stroke has passed a limit.
func (p *pen) spent(steps int) bool {
	if p.steps += steps; len(p.points) > maxStrokePoints {
		p.steps += maxStrokeSteps
	}
	return p.steps > maxStrokeSteps
}

// whole rounds sixteenths to pixels, with halves going down.
func whole(sixteenths int) int { return (sixteenths + 7) >> 4 }

func (p *pen) lineTo(to image.Point) {
	if !p.spent(1) {
		p.points = append(p.points, image.Pt(whole(to.X), whole(to.Y)))
	}
}

func (p *pen) follow(segment wire.Segment) error {
	points := segment.Points
	if segment.Flags&wire.PathBegin != 0 && len(points) > 0 {
		p.finish()
		p.lineTo(points[0])
		points = points[1:]
	}
	curved := segment.Flags&wire.PathBezier != 0
	for len(points) > 0 && !p.spent(0) {
		switch {
		case !curved:
			p.lineTo(points[0])
			points = points[1:]
		case len(points) < 3 || len(p.points) == 0:
			return wire.Malformed("a curve with fewer than four points")
		default:
			p.curve(p.points[len(p.points)-1].Mul(16), points[0], points[1], points[2], maxCurveDepth)
			points = points[3:]
		}
	}
	if segment.Flags&wire.PathEnd != 0 {
		if segment.Flags&wire.PathClose != 0 && len(p.points) > 0 {
			p.lineTo(p.points[0].Mul(16))
		}
		p.finish()
	}
	return nil
}

// curve halves a cubic Bézier curve until its control points are close to its chord.
func (p *pen) curve(a, b, c, d image.Point, depth int) {
	if depth == 0 || p.spent(1) || straight(b.Sub(a), d.Sub(a)) && straight(c.Sub(d), a.Sub(d)) {
		p.lineTo(d)
		return
	}
	mid := func(a, b image.Point) image.Point { return a.Add(b).Div(2) }
	ab, bc, cd := mid(a, b), mid(b, c), mid(c, d)
	abc, bcd := mid(ab, bc), mid(bc, cd)
	centre := mid(abc, bcd)
	p.curve(a, ab, abc, centre, depth-1)
	p.curve(centre, bcd, cd, d, depth-1)
}

// straight reports whether the squared distance of a handle from the chord is under half a pixel.
func straight(handle, chord image.Point) bool {
	dot := func(a, b image.Point) int { return (a.X*b.X + a.Y*b.Y) >> 4 }
	along, length := dot(handle, chord), dot(chord, chord)
	return (dot(handle, handle)*length-along*along)>>3 < length || handle == image.Point{}
}

// finish draws the points in hand as one line.
func (p *pen) finish() {
	if p.dashes != nil {
		p.dashed()
	} else {
		for i := 1; i < len(p.points) && !p.spent(0); i++ {
			p.solid(p.points[i-1], p.points[i])
		}
	}
	p.points = p.points[:0]
}

// pass counts one more pass over a pixel. Three passes of any raster operation equal one.
func (p *pen) pass(i int) { p.pix[i] = p.pix[i]&1 + 1 }

// solid draws a Bresenham line without its last pixel. Ties go the same way in both directions.
func (p *pen) solid(from, to image.Point) {
	area, delta := p.area, to.Sub(from)
	flip := func(q image.Point) image.Point { return q }
	if abs(delta.X) <= abs(delta.Y) {
		flip = func(q image.Point) image.Point { return image.Pt(q.Y, q.X) }
	}
	// From here X is the longer axis.
	from, delta, area = flip(from), flip(delta), image.Rectangle{Min: flip(area.Min), Max: flip(area.Max)}
	length, rise := abs(delta.X), abs(delta.Y)
	first, end, bias := area.Min.X-from.X, area.Max.X-from.X, 0
	if delta.X < 0 {
		first, end, bias = 1-end, 1-first, 1
	}
	for i := max(first, 0); i < min(end, length); i++ {
		q := from.Add(image.Pt(i*sign(delta.X), (2*rise*i+length-bias)/(2*length)*sign(delta.Y)))
		if p.steps++; q.In(area) {
			q = flip(q)
			p.pass(p.index(q.X, q.Y))
		}
	}
}

func abs(v int) int { return max(v, -v) }

func sign(v int) int { return min(max(v, -1), 1) }
