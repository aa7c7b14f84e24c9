package driver

import (
	"context"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/session"
)

// The only video codec that a session opens streams for.
const (
	mjpegName   = "mjpeg"
	mjpegNumber = 1
)

func (c *client) Stats(context.Context) (control.StatsResult, error) {
	s := c.session.Stats()
	d := control.DisplayStats{
		ChannelID: s.Channel, BytesIn: s.Bytes, MessagesReceived: s.Messages, MarksReceived: s.Marks, Images: s.Images,
		StreamsActive: uint64(len(s.Streams)), StreamsCreatedTotal: s.StreamsCreated,
		StreamsDestroyedTotal: s.StreamsDestroyed, StreamDataOrphanCount: s.OrphanFrames,
		Streams: c.videoStreams(s.Streams), StreamsRecentlyDestroyed: c.videoStreams(s.Destroyed),
	}
	if s.Frames > 0 {
		d.Decodes = map[string]control.CodecStats{mjpegName: {DecodesTotal: s.Frames, DecodeFailuresTotal: s.FailedFrames}}
	}
	return control.StatsResult{Display: d}, nil
}

func (d *Driver) videoStreams(streams []session.StreamStats) []control.VideoStream {
	out := make([]control.VideoStream, len(streams))
	for i, s := range streams {
		out[i] = control.VideoStream{
			StreamID: s.ID, SurfaceID: s.Surface, Codec: mjpegName, CodecType: mjpegNumber, Width: s.Width, Height: s.Height,
			FramesReceived: s.Frames, FramesDecodedOk: s.Frames - s.FailedFrames, FramesDecodeFailed: s.FailedFrames,
			CreatedAtSecs: d.uptime(s.Created),
		}
		if !s.Destroyed.IsZero() {
			out[i].DestroyedAtSecs = new(d.uptime(s.Destroyed))
		}
	}
	return out
}
