// Package display runs the display and cursor channels. It reads their messages, has codec
// decode the images and canvas draw them, and keeps the caches that the server manages.
// It knows no sockets, and nothing of who reads the screen.
package display

import (
	"fmt"
	"image"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/brisk"
	"github.com/spicectl/spicectl/pkg/session/internal/canvas"
	"github.com/spicectl/spicectl/pkg/session/internal/codec"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

// Set is the display and cursor channels of one connection, with all that they share.
type Set struct {
	screen  *screen.Screen
	options Options
	budget  *codec.Budget
	window  codec.Window
	shared  shared
	heads   atomic.Pointer[[]head] // of display 0
	first   *tally                 // of the display with the lowest id; under shared.mu
}

// New returns a Set that draws on scr.
func New(scr *screen.Screen, o Options) *Set {
	s := &Set{screen: scr, options: o, budget: codec.NewBudget(codec.DefaultBudget)}
	s.shared.init(s.budget)
	return s
}

// channel is the state of one display channel.
type channel struct {
	*Set
	id       uint8
	link     wire.Channel
	at       time.Time // when the message in hand arrived
	work     int       // see spend
	decoder  *codec.Decoder
	tally    *tally
	surfaces map[uint32]*surface
	primary  *surface
	palettes map[uint64][]byte
	streams  map[uint32]*stream

	// These are reused by every message.
	message wire.Draw
	images  [3]pixel.Image
	colors  []uint32
	painter canvas.Painter
}

// Run serves display channel id, which has sent its [Options.Greeting], until it ends. After a message
// that cannot be drawn, the picture is no longer the server's, so Run fails that display and returns.
func (s *Set) Run(id uint8, ch wire.Channel) error {
	c := &channel{
		Set: s, id: id, link: ch, decoder: codec.NewDecoder(s.budget, &s.window), tally: s.newTally(id),
		surfaces: map[uint32]*surface{}, palettes: map[uint64][]byte{}, streams: map[uint32]*stream{},
	}
	s.Expect(id)
	defer c.close()
	for {
		m, err := ch.Read()
		if err != nil {
			return err
		}
		c.at = m.At
		c.tally.message(m)
		if err := c.handle(m.Type, wire.NewReader(m.Body)); err != nil {
			err = fmt.Errorf("%s: %w", wire.DisplayName(m.Type), err)
			s.screen.Fail(id, fmt.Errorf("display channel %d: %w", id, err))
			return err
		}
		c.release()
		s.shared.advance(id, m.Serial)
	}
}

// longWork is the pixels of a few milliseconds' drawing.
const longWork = 4 << 20

// spend counts work that is about to begin. A few dozen bytes can ask for much of it, and
// requests must still be answered meanwhile.
func (c *channel) spend(area image.Point) {
	if c.work += area.X * area.Y; c.work >= longWork {
		c.work = 0
		brisk.Rouse()
	}
}

// release lets go of the message in hand, so that an idle channel holds no large buffer.
func (c *channel) release() {
	c.decoder.Release()
	c.message.Reset()
	c.painter.Trim()
	clear(c.images[:])
}

func (c *channel) close() {
	c.decoder.Close()
	c.shared.leave(c.id)
	for _, s := range c.surfaces {
		c.budget.Free(s.Image)
	}
}

// handle acts on one message. Each case reads all its fields and checks r before it acts.
func (c *channel) handle(kind uint16, r *wire.Reader) error {
	switch kind {
	case wire.DisplayCopyBits, wire.DisplayDrawFill, wire.DisplayDrawOpaque, wire.DisplayDrawCopy,
		wire.DisplayDrawBlend, wire.DisplayDrawBlackness, wire.DisplayDrawWhiteness, wire.DisplayDrawInvers,
		wire.DisplayDrawRop3, wire.DisplayDrawStroke, wire.DisplayDrawText, wire.DisplayDrawTransparent,
		wire.DisplayDrawAlphaBlend:
		return c.draw(kind, r)
	case wire.DisplaySurfaceCreate:
		return c.createSurface(r)
	case wire.DisplayMode:
		return c.setMode(r)
	case wire.DisplaySurfaceDestroy:
		if id := r.U32(); r.Err() == nil {
			c.destroy(id)
		}
	case wire.DisplayReset:
		c.reset()
	case wire.DisplayStreamCreate:
		return c.createStream(r)
	case wire.DisplayStreamData, wire.DisplayStreamDataSized:
		return c.showFrame(r, kind == wire.DisplayStreamDataSized)
	case wire.DisplayStreamClip:
		return c.clipStream(r)
	case wire.DisplayStreamDestroy:
		if id := r.U32(); r.Err() == nil {
			c.destroyStream(id)
		}
	case wire.DisplayStreamDestroyAll:
		for id := range uint32(maxStreams) {
			c.destroyStream(id)
		}
	case wire.DisplayInvalList:
		return c.shared.invalidate(r)
	case wire.MsgWaitForChannels:
		return c.shared.waitForChannels(c.id, r)
	case wire.DisplayInvalAllPixmaps:
		if err := c.shared.waitForChannels(c.id, r); err != nil {
			return err
		}
		c.shared.clear()
	case wire.DisplayInvalPalette:
		delete(c.palettes, r.U64())
	case wire.DisplayInvalAllPalettes:
		clear(c.palettes)
	case wire.DisplayMonitorsConfig:
		return c.readHeads(r)
	case wire.DisplayMark, wire.DisplayStreamReport, wire.DisplayQuality:
		// These change no pixel.
	default:
		return wire.Unsupported("this client did not announce that it can handle it")
	}
	return r.Err()
}
