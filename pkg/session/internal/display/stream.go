package display

import (
	"image"
	"math"

	"github.com/spicectl/spicectl/pkg/session/internal/canvas"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// A server keeps 50 streams for a display. Their clips are held, so they have a limit too.
const (
	maxStreams    = 64
	maxStreamClip = 16384
)

// stream is a rectangle of video. Each frame is shown as it arrives, whatever its time stamp,
// since there is no sound to keep in step with.
type stream struct {
	surface uint32
	topDown bool
	box     image.Rectangle
	clip    wire.Clip
}

func (s *stream) readClip(r *wire.Reader) error {
	if s.clip.Read(r); len(s.clip.Rects) > maxStreamClip {
		return wire.Unsupported("a stream's clip of more than %d rectangles", maxStreamClip)
	}
	return r.Err()
}

func (c *channel) createStream(r *wire.Reader) error {
	s := &stream{surface: r.U32()}
	id, flags, format := r.U32(), r.U8(), r.U8()
	r.U64() // a stamp
	width, height := r.U32(), r.U32()
	r.U64() // the size before the server scaled it
	s.topDown, s.box = flags&wire.StreamTopDown != 0, r.Rect()
	switch err := s.readClip(r); {
	case err != nil:
		return err
	case format != wire.VideoMJPEG:
		return wire.Unsupported("video codec %d; only MJPEG is decoded", format)
	case id >= maxStreams:
		return wire.Unsupported("stream %d; the limit is %d streams", id, maxStreams)
	}
	c.destroyStream(id)
	c.streams[id] = s
	c.tally.opened(StreamStats{ID: id, Surface: s.surface, Width: width, Height: height, Created: c.at})
	if !c.options.Lossy && c.link.PeerHas(wire.DisplayCapStreamReport) {
		// A proxy hid our capabilities. A report of no frames and the most drops says that we
		// cannot decode this stream, and the server goes back to exact images.
		report := wire.Body{}.U32(id).U32(0).U64(0).U32(0).U32(math.MaxUint32).U64(0)
		_ = c.link.Send(wire.DisplayReportStream, report) // the next Read reports a broken socket
	}
	return nil
}

// destroyStream ignores an unknown stream: a server destroys those that it found no codec for, too.
func (c *channel) destroyStream(id uint32) {
	if c.streams[id] != nil {
		delete(c.streams, id)
		c.tally.closed(id, c.at)
	}
}

// clipStream ignores an unknown stream, as destroyStream does.
func (c *channel) clipStream(r *wire.Reader) error {
	if s := c.streams[r.U32()]; s != nil {
		return s.readClip(r)
	}
	return r.Err()
}

func (c *channel) showFrame(r *wire.Reader, sized bool) error {
	id, _ := r.U32(), r.U32()
	s := c.streams[id]
	if s == nil {
		c.tally.count(func(s *Stats) { s.OrphanFrames++ })
		r.Fail(wire.Malformed("stream %d does not exist", id))
		return r.Err()
	}
	box := s.box
	if sized {
		r.Bytes(2 * 4) // the frame's size, which its data repeats
		box = r.Rect()
	}
	data := r.Bytes(int(r.U32()))
	if r.Err() != nil {
		return r.Err()
	}
	dst, err := c.surface(s.surface)
	if err != nil {
		return err
	}
	c.spend(box.Intersect(dst.Bounds()).Size())
	frame := &c.images[0]
	*frame, err = c.decoder.MJPEG(data)
	if c.tally.frame(id, err); err != nil {
		return err
	}
	c.paint(dst, &canvas.Op{
		Box: box, Clip: s.clip, Rop: canvas.RopSource,
		Source: canvas.Source{Image: frame, Area: frame.Bounds(), Flip: !s.topDown},
	})
	return nil
}
