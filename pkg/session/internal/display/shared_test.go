package display

import (
	"errors"
	"image"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

// feed is a running display channel that a test hands messages to, one at a time.
type feed struct {
	script
	in    chan wire.Message
	ended chan error
}

func (f *feed) Read() (wire.Message, error) {
	if m, ok := <-f.in; ok {
		f.messages = list(m)
	}
	return f.script.Read()
}

func (f *feed) say(messages ...wire.Message) {
	for _, m := range messages {
		f.in <- m
	}
	synctest.Wait()
}

func twoDisplays(t *testing.T, test func(t *testing.T, s *Set, first, second *feed)) {
	synctest.Test(t, func(t *testing.T) {
		s := newSet(Options{})
		var feeds [2]*feed
		for id := range feeds {
			f := &feed{in: make(chan wire.Message, 16), ended: make(chan error, 1)}
			feeds[id] = f
			go func() { f.ended <- s.Run(uint8(id), f) }()
			defer close(f.in)
			f.say(primary(1, 1), fillRect(0, row(1), 0))
		}
		test(t, s, feeds[0], feeds[1])
	})
}

func waitList(id uint8, serial uint64) fields {
	return fields{uint8(1), uint8(wire.ChannelDisplay), id, serial}
}

func expectSecond(t *testing.T, s *Set, want uint32) {
	t.Helper()
	if got := lab.Must(s.pixels(screen.ID{Channel: 1}))(t).Pix[0]; got != want {
		t.Errorf("the second display shows %06x, want %06x", got, want)
	}
}

var forget7 = message(wire.DisplayInvalList, uint16(1), uint8(wire.ResourcePixmap), uint64(7))

func keep7(color uint32) wire.Message {
	return copyImage(0, row(1), words(wire.ImageCacheMe, 7, color))
}

func TestAnImageMayBeUsedBeforeAnotherChannelHasCachedIt(t *testing.T) {
	twoDisplays(t, func(t *testing.T, s *Set, first, second *feed) {
		second.say(copyImage(0, row(1), cached(7)))
		first.say(keep7(5))
		expectSecond(t, s, 5)
	})
}

func TestTheLosslessFormIsWaitedFor(t *testing.T) {
	twoDisplays(t, func(t *testing.T, s *Set, first, second *feed) {
		first.say(copyImage(0, row(1), lossyImage(t, 7)))
		second.say(copyImage(0, row(1), imageOf(wire.ImageFromCacheLossless, 0, 7, image.Pt(1, 1))))
		first.say(copyImage(0, row(1), words(wire.ImageReplaceMe, 7, 5)))
		expectSecond(t, s, 5)
	})
}

func TestRemovalWaitsForTheChannelThatStillUsesAnImage(t *testing.T) {
	for _, removal := range [][]wire.Message{
		list(message(wire.MsgWaitForChannels, waitList(1, 3)), forget7),
		list(message(wire.DisplayInvalAllPixmaps, waitList(1, 3))),
	} {
		twoDisplays(t, func(t *testing.T, s *Set, first, second *feed) {
			first.say(keep7(5))
			first.say(removal...)
			second.say(copyImage(0, row(1), cached(7)))
			expectSecond(t, s, 5)
			if len(s.shared.pixmaps) != 0 {
				t.Error("the image was never removed")
			}
		})
	}
}

func TestAnImageAddedAgainOutlivesALateRemoval(t *testing.T) {
	twoDisplays(t, func(t *testing.T, s *Set, first, second *feed) {
		first.say(keep7(5))
		second.say(keep7(5), fillRect(0, row(1), 0))
		first.say(forget7)
		second.say(copyImage(0, row(1), cached(7)))
		expectSecond(t, s, 5)
	})
}

func TestAWaitEnds(t *testing.T) {
	for name, end := range map[string]func(*Set){
		"time": func(*Set) { time.Sleep(patience) }, "close": (*Set).Close,
	} {
		twoDisplays(t, func(t *testing.T, s *Set, first, _ *feed) {
			began := time.Now()
			first.say(message(wire.MsgWaitForChannels, waitList(1, 99)))
			end(s)
			err := <-first.ended
			if errors.Is(err, io.EOF) || !strings.Contains(err.Error(), "message 99 of display channel 1 never came") {
				t.Errorf("%s: %v", name, err)
			}
			if waited := time.Since(began); (waited == patience) != (name == "time") {
				t.Errorf("%s: waited %v", name, waited)
			}
			expectSecond(t, s, 0) // one display's failure leaves the other readable
		})
	}
}
