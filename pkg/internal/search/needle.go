// Package search finds a small picture in a large one. It knows only pixels.
package search

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/png"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// The largest picture that can be searched for. A 4K screen fits.
const (
	MaxPixels = 9 << 20
	maxSide   = 16384
)

const (
	opaque    = 0xff << 24
	numProbes = 24
)

// Needle is a picture to search for. It never changes.
type Needle struct {
	img       *pixel.Image // a pixel that matches anything is 0
	solid     int          // how many are not
	tolerance int
	// Pixels that are likely to rule a place out: four that every place is tried on,
	// some that stand out from the rest, and some that are spread evenly.
	anchors     [4]image.Point
	bold, plain []image.Point
}

// Measure returns the size of a PNG from its header, or why it is no PNG or too large.
func Measure(file []byte) (image.Point, error) {
	c, err := png.DecodeConfig(bytes.NewReader(file))
	switch {
	case err != nil:
		return image.Point{}, fmt.Errorf("not a readable PNG: %w", err)
	case c.Width > maxSide || c.Height > maxSide || c.Width*c.Height > MaxPixels:
		return image.Point{}, fmt.Errorf("the picture is %dx%d; the most is %d pixels, and %d a side", c.Width, c.Height, MaxPixels, maxSide)
	}
	return image.Pt(c.Width, c.Height), nil
}

// Decode reads a PNG. A pixel matches when no colour channel is off by more than tolerance; one
// that is not fully opaque matches anything, since what shows through it is unknown.
func Decode(file []byte, tolerance uint8) (*Needle, error) {
	size, err := Measure(file)
	if err != nil {
		return nil, err
	}
	src, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("not a readable PNG: %w", err)
	}
	n := &Needle{img: pixel.New(size.X, size.Y), tolerance: int(tolerance)}
	draw.Draw(&image.RGBA{Pix: pixel.Bytes(n.img.Pix), Stride: 4 * size.X, Rect: n.img.Bounds()}, n.img.Bounds(), src, image.Point{}, draw.Src)
	for i, p := range n.img.Pix {
		n.img.Pix[i] = 0
		if p >= opaque {
			n.img.Pix[i] = p&0xff00ff00 | p&0xff<<16 | p>>16&0xff
			n.solid++
		}
	}
	if n.solid == 0 {
		return nil, errors.New("the picture has no opaque pixel, so it would match anywhere")
	}
	n.chooseProbes()
	return n, nil
}

// Size returns the needle's width and height.
func (n *Needle) Size() image.Point { return n.img.Bounds().Max }

func (n *Needle) at(p image.Point) uint32 { return n.img.Pix[p.Y*n.img.Width+p.X] }

func (n *Needle) chooseProbes() {
	var r, g, b int
	for _, p := range n.img.Pix {
		r, g, b = r+int(p>>16&0xff), g+int(p>>8&0xff), b+int(p&0xff)
	}
	mean := uint32(r/n.solid<<16 | g/n.solid<<8 | b/n.solid)

	share := (n.solid + numProbes - 1) / numProbes
	left, furthest := 0, 0
	for i, p := range n.img.Pix {
		if p == 0 {
			continue
		}
		if left == 0 {
			left, furthest = share, -1
			n.bold = append(n.bold, image.Point{})
		}
		// The offset varies, so that the plain probes do not fall in one column.
		if left == 1+len(n.bold)*37%share {
			n.plain = append(n.plain, image.Pt(i%n.img.Width, i/n.img.Width))
		}
		if d := distance(p, mean); d > furthest {
			furthest, n.bold[len(n.bold)-1] = d, image.Pt(i%n.img.Width, i/n.img.Width)
		}
		left--
	}

	// Anchors of unlike colours cannot all match a flat background, whatever its colour.
	all := append(append([]image.Point(nil), n.plain...), n.bold...)
	half := len(n.bold) / 2
	n.anchors[0] = n.furthest(n.bold[:half+1], mean)
	n.anchors[1] = n.furthest(all, n.at(n.anchors[0]))
	n.anchors[2] = n.furthest(n.bold[half:], mean)
	n.anchors[3] = n.furthest(all[len(n.plain)/2:], n.at(n.anchors[2]))
}

func (n *Needle) furthest(points []image.Point, from uint32) image.Point {
	best := points[0]
	for _, p := range points {
		if distance(n.at(p), from) > distance(n.at(best), from) {
			best = p
		}
	}
	return best
}

// distance is the greatest difference in any colour channel.
func distance(a, b uint32) int {
	dr, dg, db := int(a>>16&0xff)-int(b>>16&0xff), int(a>>8&0xff)-int(b>>8&0xff), int(a&0xff)-int(b&0xff)
	return max(dr, -dr, dg, -dg, db, -db)
}
