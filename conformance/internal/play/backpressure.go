package play

import (
	"errors"
	"image"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/client"
)

// The steps that overfill a client's queue.
var (
	_ = define("guest clog", (*stage).clog)
	_ = define("guest draws", func(s *stage) { s.draws(s.number()) })
	_ = define("guest outdraws-reader", (*stage).outdraw)
)

// clog makes the server's writes block, however large its socket's buffer is: it asks for
// screenshots, and reads none, until one does not fit.
func (s *stage) clog() {
	const most = 32 << 20
	size := len(s.display().Picture().Pix) * 4 / 3
	for asked := size; asked < most; asked += size {
		s.request("", "screenshot", map[string]any{"format": "rgba"})
		unread := 0
		s.eventually(func() error {
			before := unread
			time.Sleep(20 * time.Millisecond)
			if unread = s.conn().Unread(asked); unread != before || unread <= asked-size {
				return errors.New("the screenshot is not on its way")
			}
			return nil
		})
		if unread < asked {
			return
		}
	}
	s.failf("the socket holds %d MiB and is not yet full", most>>20)
}

// draws makes so many one-pixel draws, each of which changes its pixel.
func (s *stage) draws(n int) {
	for i := range n {
		s.display().Fill(image.Rect(i%64, 0, i%64+1, 1), rgb(uint32(s.advance("draws", 1))))
	}
}

// outdraw keeps a full queue full, by drawing faster than the client reads, until `dropped`
// comes. The server has a second to write it, and then it must pass through the socket's buffer.
func (s *stage) outdraw() {
	const drawn, read, buffered = 400, 250, 4000
	due := time.Now().Add(1200 * time.Millisecond)
	for late := 0; late < buffered; {
		s.draws(drawn)
		s.synced()
		for range read {
			if s.take("an event", func(*client.Line) bool { return true }).Event == "dropped" {
				return
			}
		}
		if time.Now().After(due) {
			late += read
		}
	}
	s.failf("no dropped has come, though events have been lost for over a second")
}
