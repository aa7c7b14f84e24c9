package search

import (
	"cmp"
	"image"
	"slices"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Candidate is a place where the needle nearly matches.
type Candidate struct {
	At       image.Point
	Matching float64 // the share of the needle's opaque pixels that are within tolerance
	Worst    int     // the tolerance at which all would be
	total    int
}

// Nearest returns a place, of which there must be one, that is most like the needle. It ranks
// every place by a few pixels, and compares the best of them in full.
func (n *Needle) Nearest(h Haystack, places image.Rectangle) Candidate {
	const compared = 1 << 22    // pixels, in all
	slack := [...]int{0, 8, 32} // some probes allow for a change of shade
	type vote struct {
		at    image.Point
		count uint8
	}
	keep := min(max(compared/len(n.img.Pix), 1), 64)
	var best []vote // most votes first
	probes := slices.Concat(n.bold, n.plain)
	counts := make([]uint64, (places.Dx()+1)/2)
	for y := places.Min.Y; y < places.Max.Y; y++ {
		clear(counts)
		h.Lock.Lock()
		for i, p := range probes {
			tally(counts, under(h.Image, p, places.Min.X, y, places.Dx()), newGate(n.at(p), n.tolerance+slack[i%len(slack)]))
		}
		h.Lock.Unlock()
		for x := range places.Dx() {
			count := uint8(counts[x/2] >> (x & 1 * 32))
			if len(best) < keep || count > best[keep-1].count {
				i, _ := slices.BinarySearchFunc(best, count, func(v vote, c uint8) int { return cmp.Or(cmp.Compare(c, v.count), -1) })
				best = slices.Insert(best, i, vote{image.Pt(places.Min.X+x, y), count})
				best = best[:min(len(best), keep)]
			}
		}
	}
	candidates := make([]Candidate, len(best))
	for i, v := range best {
		candidates[i] = n.compare(h, v.at)
	}
	return slices.MinFunc(candidates, func(a, b Candidate) int { return cmp.Compare(a.total, b.total) })
}

// tally counts a vote for each pixel that passes the gate, in one half of a word for each pair.
func tally(counts []uint64, pixels []uint32, g gate) {
	votes := func(pair uint64) uint64 {
		v := g.pass(pair)
		return v & (v >> 8) & (v >> 16) >> 7 & (1<<32 | 1)
	}
	pairs := pixel.Pairs(pixels)
	whole := counts[:len(pairs)]
	for i, pair := range pairs {
		whole[i] += votes(pair)
	}
	if len(pixels)%2 == 1 {
		counts[len(pairs)] += votes(uint64(pixels[len(pixels)-1]))
	}
}

func (n *Needle) compare(h Haystack, place image.Point) Candidate {
	c, matching := Candidate{At: place}, 0
	for y := range n.img.Height {
		got := h.Image.Row(place.Y + y)[place.X:]
		h.Lock.Lock()
		for x, want := range n.img.Row(y) {
			if want == 0 {
				continue
			}
			d := distance(want, got[x])
			c.total, c.Worst = c.total+d, max(c.Worst, d)
			if d <= n.tolerance {
				matching++
			}
		}
		h.Lock.Unlock()
	}
	c.Matching = float64(matching) / float64(n.solid)
	return c
}
