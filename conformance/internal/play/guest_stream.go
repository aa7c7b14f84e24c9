package play

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"

	"github.com/spicectl/spicectl/pkg/session/guest"
)

// SPICE's numbers for the messages of a video stream.
const streamCreate, streamData, streamDestroy = 122, 123, 125

// Every stream is MJPEG, top row first, in the corner of the primary surface.
const streamWidth, streamHeight = 32, 16

var (
	// guest stream-open ID creates a video stream.
	_ = define("guest stream-open", func(s *stage) {
		const topDown, mjpeg, noClip = uint8(1), uint8(1), uint8(0)
		size, box := [2]uint32{streamWidth, streamHeight}, [4]uint32{0, 0, streamHeight, streamWidth}
		s.tellDisplay(streamCreate, uint32(0), uint32(s.number()), topDown, mjpeg, uint64(0), size, size, box, noClip)
	})

	// guest stream-frame ID sends it a black frame.
	_ = define("guest stream-frame", func(s *stage) {
		var frame bytes.Buffer
		s.check(jpeg.Encode(&frame, image.NewRGBA(image.Rect(0, 0, streamWidth, streamHeight)), nil))
		s.tellDisplay(streamData, uint32(s.number()), uint32(1), uint32(frame.Len()), frame.Bytes())
	})

	// guest stream-close ID destroys it.
	_ = define("guest stream-close", func(s *stage) { s.tellDisplay(streamDestroy, uint32(s.number())) })
)

func (s *stage) tellDisplay(kind uint16, fields ...any) {
	var body bytes.Buffer
	for _, field := range fields {
		s.check(binary.Write(&body, binary.LittleEndian, field))
	}
	s.channel(guest.DisplayChannel(uint8(s.displayID()))).Send(kind, body.Bytes())
}
