package play

import (
	"image"

	"github.com/spicectl/spicectl/pkg/session/guest"
)

var (
	// guest digest FRAME [KIND FIELD...] paints a digest whose hash is 4000000000 + FRAME.
	// Its event, if it has one, is at 1200 ms.
	_ = define("guest digest", func(s *stage) {
		d := guest.Digest{Frame: uint32(s.number())}
		d.Hash = 4000000000 + d.Frame
		if s.more() {
			e := guest.DigestEvent{Kind: guest.DigestKind(s.number()), TimestampMs: 1200}
			for i := 0; i < len(e.Fields) && s.more(); i++ {
				e.Fields[i] = uint32(s.number())
			}
			d.Events = append(d.Events, e)
		}
		s.check(s.display().PaintDigest(d))
	})

	// guest spoil-digest blacks out the middle of the code, as if it were half painted.
	_ = define("guest spoil-digest", func(s *stage) {
		s.display().Fill(image.Rect(-180, -150, -30, -90).Add(s.display().Picture().Bounds().Max), rgb(0))
	})
)
