package display

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// Stats counts what one display channel has received since it was linked.
type Stats struct {
	Channel uint8
	// Bytes and Messages leave out pings and acknowledgements.
	Bytes, Messages, Marks uint64
	Images                 map[string]uint64 // by encoding

	StreamsCreated, StreamsDestroyed uint64
	Frames, FailedFrames             uint64
	OrphanFrames                     uint64        // for a stream that is not open
	Streams                          []StreamStats // the open ones, by id
	Destroyed                        []StreamStats // the latest ones, oldest first
}

// StreamStats describes one MJPEG stream.
type StreamStats struct {
	ID, Surface, Width, Height uint32
	Frames, FailedFrames       uint64
	Created, Destroyed         time.Time // Destroyed is zero while it is open
}

const keptStreams = 16

var imageNames = map[uint8]string{
	wire.ImageBitmap: "bitmap", wire.ImageQUIC: "quic", wire.ImageLZPalette: "lz", wire.ImageLZ: "lz",
	wire.ImageGLZ: "glz", wire.ImageZlibGLZ: "zlib_glz", wire.ImageLZ4: "lz4", wire.ImageJPEG: "jpeg",
	wire.ImageJPEGAlpha: "jpeg_alpha", wire.ImageFromCache: "cache", wire.ImageFromCacheLossless: "cache",
	wire.ImageSurface: "surface",
}

// tally is a channel's counters. They stay readable after the channel has ended.
type tally struct {
	mu      sync.Mutex
	totals  Stats
	images  [256]uint64
	streams map[uint32]*StreamStats
}

// Stats returns the counters of the display with the lowest id, so that differences between
// calls make sense. They are zero until a display channel runs.
func (s *Set) Stats() Stats {
	s.shared.mu.Lock()
	t := s.first
	s.shared.mu.Unlock()
	if t == nil {
		return Stats{}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	out := t.totals
	out.Destroyed, out.Images = slices.Clone(out.Destroyed), map[string]uint64{}
	for kind, name := range imageNames {
		if n := t.images[kind]; n > 0 {
			out.Images[name] += n
		}
	}
	for _, stream := range t.streams {
		out.Streams = append(out.Streams, *stream)
	}
	slices.SortFunc(out.Streams, func(a, b StreamStats) int { return cmp.Compare(a.ID, b.ID) })
	return out
}

func (s *Set) newTally(id uint8) *tally {
	t := &tally{totals: Stats{Channel: id}, streams: map[uint32]*StreamStats{}}
	s.shared.update(func() {
		if s.first == nil || id <= s.first.totals.Channel {
			s.first = t
		}
	})
	return t
}

func (t *tally) count(change func(*Stats)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.totals)
}

func (t *tally) message(m wire.Message) {
	t.count(func(s *Stats) {
		s.Messages++
		s.Bytes += uint64(wire.MiniHeaderSize + len(m.Body))
		if m.Type == wire.DisplayMark {
			s.Marks++
		}
	})
}

func (t *tally) image(kind uint8) { t.count(func(*Stats) { t.images[kind]++ }) }

func (t *tally) opened(stream StreamStats) {
	t.count(func(s *Stats) {
		s.StreamsCreated++
		t.streams[stream.ID] = &stream
	})
}

func (t *tally) frame(id uint32, err error) {
	t.count(func(s *Stats) {
		s.Frames++
		t.streams[id].Frames++
		if err != nil {
			s.FailedFrames++
			t.streams[id].FailedFrames++
		}
	})
}

func (t *tally) closed(id uint32, at time.Time) {
	t.count(func(s *Stats) {
		s.StreamsDestroyed++
		t.streams[id].Destroyed = at
		s.Destroyed = append(s.Destroyed, *t.streams[id])
		s.Destroyed = s.Destroyed[max(len(s.Destroyed)-keptStreams, 0):]
		delete(t.streams, id)
	})
}
