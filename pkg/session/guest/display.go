package guest

import (
	"context"
	"image"
	"image/color"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// Background is the colour of an empty screen. It is not black, which is what a client shows
// for a surface that was never painted.
var Background = color.RGBA{R: 0x14, G: 0x1C, B: 0x2E, A: 0xFF}

// Display is one screen. It keeps its picture, so a client that comes later sees it too.
type Display struct {
	guest  *Guest
	id     uint8
	screen framebuffer
	asleep bool

	surfaces int  // how many have been created, which tells a timer that it is stale
	holds    int  // callers of HoldPaint
	delayed  bool // PaintDelay is running
	painted  bool // the client's surface has had its first draw, and so takes others
}

func newDisplay(g *Guest, id uint8, size image.Point) *Display {
	return &Display{guest: g, id: id, screen: newFramebuffer(size)}
}

// Display returns display n. The first one shows the text screen.
func (g *Guest) Display(n int) *Display { return g.displays[n] }

// Picture returns what a client should be showing once it has read everything.
func (d *Display) Picture() *image.RGBA {
	d.guest.mu.Lock()
	defer d.guest.mu.Unlock()
	return d.screen.picture()
}

// Sync waits for a client, and then until it has read every draw so far.
func (d *Display) Sync(ctx context.Context) error {
	g := d.guest
	if err := g.wait(ctx, "the first paint", func() bool { return d.live() != nil || d.asleep || g.options.Blank }); err != nil {
		return err
	}
	return g.ping(ctx, DisplayChannel(d.id))
}

// Fill paints a rectangle with one DRAW_FILL, which is the cheapest way to make many draws.
func (d *Display) Fill(r image.Rectangle, c color.Color) {
	defer d.guest.change()()
	d.fill(r, word(c))
}

// Draw paints m, with its top left corner at a point, with one DRAW_COPY as QEMU would.
func (d *Display) Draw(at image.Point, m image.Image) {
	defer d.guest.change()()
	d.draw(at, m)
}

// Resize replaces the surface with an empty one, as a mode change does.
func (d *Display) Resize(width, height int) error {
	defer d.guest.change()()
	return d.resize(width, height)
}

// Sleep takes the surface away, as a guest does that blanks its screen, or brings it back.
func (d *Display) Sleep(asleep bool) {
	defer d.guest.change()()
	d.destroy()
	d.asleep = asleep
	d.create()
}

// HoldPaint leaves each new surface unpainted until release is called.
func (d *Display) HoldPaint() (release func()) {
	defer d.guest.change()()
	d.holds++
	return sync.OnceFunc(func() {
		defer d.guest.change()()
		d.holds--
		d.paint()
	})
}

// channel returns the client's channel once it is ready.
func (d *Display) channel() *Channel {
	if ch := d.guest.channels[DisplayChannel(d.id)]; ch != nil && ch.ready {
		return ch
	}
	return nil
}

// shown returns the channel if it has a surface of ours.
func (d *Display) shown() *Channel {
	if d.asleep || d.guest.options.Blank {
		return nil
	}
	return d.channel()
}

// live returns the channel if draws are to be sent on it.
func (d *Display) live() *Channel {
	if !d.painted {
		return nil
	}
	return d.shown()
}

func (d *Display) greet() {
	d.shown().send(wire.DisplayInvalAllPalettes, nil)
	d.create()
}

func (d *Display) create() {
	size := d.screen.bounds.Size()
	d.shown().send(wire.DisplaySurfaceCreate,
		wire.Body{}.U32(0).U32(uint32(size.X)).U32(uint32(size.Y)).U32(wire.SurfaceXRGB).U32(wire.SurfacePrimary))
	d.surfaces++
	d.painted, d.delayed = false, d.guest.options.PaintDelay > 0
	if surface := d.surfaces; d.delayed {
		time.AfterFunc(d.guest.options.PaintDelay, func() {
			defer d.guest.change()()
			d.delayed = d.delayed && d.surfaces != surface
			d.paint()
		})
	}
	d.paint()
}

func (d *Display) destroy() {
	d.shown().send(wire.DisplaySurfaceDestroy, wire.Body{}.U32(0))
	d.painted = false
}

// paint sends the whole picture as a surface's first draw, unless something holds it back.
func (d *Display) paint() {
	ch := d.shown()
	if ch == nil || d.painted || d.delayed || d.holds > 0 {
		return
	}
	d.painted = true
	ch.send(wire.DisplayDrawCopy, d.screen.drawCopy(d.screen.bounds))
	if ch.Has(wire.DisplayCapMonitorsConfig) {
		size := d.screen.bounds.Size()
		head := wire.Body{}.U32(0).U32(0).U32(uint32(size.X)).U32(uint32(size.Y)).U32(0).U32(0).U32(0)
		ch.send(wire.DisplayMonitorsConfig, wire.Body{}.U16(1).U16(1).Bytes(head))
	}
	ch.send(wire.DisplayMark, nil)
}

func (d *Display) resize(width, height int) error {
	if err := wire.CheckSize(width, height); err != nil {
		return err
	}
	d.destroy()
	d.screen = newFramebuffer(image.Pt(width, height))
	if d.id == 0 {
		d.guest.console.reset(d)
	}
	d.create()
	return nil
}

func (d *Display) fill(r image.Rectangle, colour uint32) {
	if r = r.Intersect(d.screen.bounds); !r.Empty() {
		d.screen.fill(r, colour)
		d.live().send(wire.DisplayDrawFill, noMask(drawBase(r).U8(wire.BrushSolid).U32(colour).U16(wire.RopPut)))
	}
}

func (d *Display) draw(at image.Point, m image.Image) {
	r := d.screen.draw(at, m)
	if ch := d.live(); ch != nil && !r.Empty() {
		ch.send(wire.DisplayDrawCopy, d.screen.drawCopy(r))
	}
}

// scroll moves the rows above bottom up, and empties those that this frees.
func (d *Display) scroll(by, bottom int) {
	width := d.screen.bounds.Dx()
	if bottom > by {
		d.screen.scroll(by, bottom)
		d.live().send(wire.DisplayCopyBits, drawBase(image.Rect(0, 0, width, bottom-by)).Point(image.Pt(0, by)))
	}
	d.fill(image.Rect(0, bottom-by, width, bottom), word(Background))
}

func (g *Guest) greetCursor(ch *Channel) {
	const noShape = 1
	if !g.options.Blank {
		// At 0, 0, with no trail, visible.
		ch.send(wire.CursorInit, wire.Body{}.U32(0).U16(0).U16(0).U8(1).U16(noShape))
	}
}
