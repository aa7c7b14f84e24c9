package latency

import (
	_ "embed" // the page
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
)

//go:embed report.html
var page string

// The plotting area of both charts, in the units of their SVG.
const (
	plotWidth  = 860
	plotHeight = 240
)

// WriteHTML writes a page that needs no other file and runs no script. Its charts are the same
// size for any number of samples.
func (r *Run) WriteHTML(w io.Writer) error {
	t, err := template.New("report").Parse(page)
	if err != nil {
		return err
	}
	data := struct {
		Summary
		Histogram *histogram
		Timeline  *timeline
	}{Summary: r.Summary()}
	all := r.points()
	if data.Overall.Samples > 0 {
		data.Histogram = newHistogram(all, data.Overall.Latency)
	}
	if data.Overall.Samples+data.Overall.Timeouts > 0 {
		data.Timeline = newTimeline(all, r.Took.Seconds())
	}
	return t.Execute(w, data)
}

func answered(lists ...[]point) []Ms {
	return slices.DeleteFunc(values(lists...), func(m Ms) bool { return !m.known() })
}

type histogram struct {
	X, Y  []tick
	Bars  []bar
	Marks []mark
}

type bar struct {
	X, Y, Width, Height float64
	Title               string
}

type mark struct {
	tick
	Y int // of its label, so that close ones do not overlap
}

func newHistogram(p *points, l Percentiles) *histogram {
	all := answered(p.samples, p.prevented)
	counts := make([]int, min(80, max(20, 3*int(math.Sqrt(float64(len(all)))))))
	x := fitAxis(float64(slices.Min(all)), float64(slices.Max(all)), plotWidth)
	width := float64(plotWidth) / float64(len(counts))
	for _, m := range all {
		counts[min(len(counts)-1, int(x.place(float64(m))/width))]++
	}
	y := linearAxis(0, float64(max(5, slices.Max(counts))), -plotHeight)

	h := &histogram{X: x.ticks, Y: y.ticks}
	for i, n := range counts {
		if n > 0 {
			left, height := float64(i)*width, max(2, -y.place(float64(n))) // a lone outlier stays visible
			title := fmt.Sprintf("%v to %v ms: %d", Ms(x.value(left)), Ms(x.value(left+width)), n)
			h.Bars = append(h.Bars, bar{left, -height, width - 1, height, title})
		}
	}
	for i, m := range []Ms{l.P50, l.P90, l.P99} {
		if m.known() {
			h.Marks = append(h.Marks, mark{tick{x.place(float64(m)), [...]string{"p50", "p90", "p99"}[i]}, -plotHeight + 12 + 14*i})
		}
	}
	return h
}

type timeline struct {
	X, Y                                []tick
	Samples, Prevented, Trips, Timeouts string // SVG paths of dots
}

func newTimeline(p *points, seconds float64) *timeline {
	all := answered(p.samples, p.prevented, p.trips)
	if len(all) == 0 {
		all = []Ms{1}
	}
	x, y := linearAxis(0, seconds, plotWidth), fitAxis(float64(slices.Min(all)), float64(slices.Max(all)), -plotHeight)
	if !y.log {
		y = linearAxis(0, y.high, -plotHeight)
	}
	// Dots that would fall on the same spot are drawn once, which loses no outlier.
	dots := func(list []point) string {
		var path strings.Builder
		drawn := map[[2]int]bool{}
		for _, p := range list {
			spot := [2]int{2 * int(x.place(p.at.Seconds())/2), -plotHeight - 14}
			if p.ms.known() {
				spot[1] = 2 * int(math.Round(y.place(float64(p.ms))/2))
			}
			if !drawn[spot] {
				drawn[spot] = true
				fmt.Fprintf(&path, "M%d %dh0", spot[0], spot[1])
			}
		}
		return path.String()
	}
	return &timeline{x.ticks, y.ticks, dots(p.samples), dots(p.prevented), dots(p.trips), dots(p.timeouts)}
}
