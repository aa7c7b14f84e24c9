package canvas

import (
	"cmp"
	"image"
	"slices"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// span is the columns from x0 up to x1.
type span struct{ x0, x1 int }

// edge is where a clip rectangle starts or stops covering its columns.
type edge struct {
	row  int // counted in the direction of the walk
	span span
	by   int32
}

// region turns clip rectangles, which may overlap, into spans that do not. It sweeps over their
// edges, so its cost is the area plus the sorted list, however the rectangles lie.
type region struct {
	edges []edge
	steps []int32 // for each column, the change in the number of rectangles that cover it
	spans []span
}

// walk calls visit with the spans of each row that has any, from the top or else upward.
func (g *region) walk(area image.Rectangle, clip wire.Clip, upward bool, visit func(y int, spans []span)) {
	g.edges, g.spans = g.edges[:0], g.spans[:0]
	switch {
	case clip.On && len(clip.Rects) == 1:
		area = area.Intersect(clip.Rects[0])
		fallthrough
	case !clip.On:
		g.spans = append(g.spans, span{area.Min.X, area.Max.X})
	default:
		g.findEdges(area, clip.Rects, upward)
	}
	edges := g.edges
	for row := range area.Dy() {
		if len(edges) > 0 && edges[0].row == row {
			for ; len(edges) > 0 && edges[0].row == row; edges = edges[1:] {
				e := edges[0]
				g.steps[e.span.x0-area.Min.X] += e.by
				g.steps[e.span.x1-area.Min.X] -= e.by
			}
			g.findSpans(area.Min.X)
		}
		switch {
		case len(g.spans) == 0:
		case upward:
			visit(area.Max.Y-1-row, g.spans)
		default:
			visit(area.Min.Y+row, g.spans)
		}
	}
}

func (g *region) findEdges(area image.Rectangle, rects []image.Rectangle, upward bool) {
	for _, r := range rects {
		if r = r.Intersect(area); r.Empty() {
			continue
		}
		start := r.Min.Y - area.Min.Y
		if upward {
			start = area.Max.Y - r.Max.Y
		}
		columns := span{r.Min.X, r.Max.X}
		g.edges = append(g.edges, edge{start, columns, 1}, edge{start + r.Dy(), columns, -1})
	}
	slices.SortFunc(g.edges, func(a, b edge) int { return cmp.Compare(a.row, b.row) })
	g.steps = zeros(g.steps, area.Dx()+1)
}

// zeros returns n zero values, in the memory of old if they fit.
func zeros[T any](old []T, n int) []T {
	old = slices.Grow(old[:0], n)[:n]
	clear(old)
	return old
}

func (g *region) findSpans(left int) {
	g.spans = g.spans[:0]
	depth := int32(0)
	for i, step := range g.steps {
		if step == 0 {
			continue
		}
		if depth == 0 {
			g.spans = append(g.spans, span{x0: left + i})
		}
		if depth += step; depth == 0 {
			g.spans[len(g.spans)-1].x1 = left + i
		}
	}
}
