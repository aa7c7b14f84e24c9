package input

import (
	"image"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

var second = Display{ID: 1, Size: image.Pt(640, 480)}

func at(x, y int) *Position { return &Position{second, image.Pt(x, y)} }

func TestGestures(t *testing.T) {
	for want, job := range map[string]Job{
		"to(3,4)/0@1":                           MoveTo(*at(3, 4)),
		"+6/32":                                 ButtonDown(Back),
		"+3/4 -3/0":                             Click(nil, Right, 1, nil),
		"to(3,4)/0@1 1D +1/1 -1/0 +1/1 -1/0 9D": Click(at(3, 4), Left, 2, keymap.Chord{keymap.LeftCtrl}),
		"+5/16 -5/0 +5/16 -5/0":                 Scroll(nil, 2, nil),
		"to(3,4)/0@1 +4/8 -4/0":                 Scroll(at(3, 4), -1, nil),
		"to(0,9)/0@1 +2/2 to(8,6)/2@1 to(16,3)/2@1 to(24,0)/2@1 -2/0": Drag(second, []image.Point{{0, 9}, {24, 0}}, Middle, nil),
	} {
		online(t, func(r *rig) {
			r.setMode(true)
			r.submit(job)
			r.expect(want)
		})
	}
}

func TestATripleClickIsSpacedYetQuick(t *testing.T) {
	online(t, func(r *rig) {
		r.submit(Click(nil, Left, 3, nil))
		times := r.expect("+1/1 -1/0 +1/1 -1/0 +1/1 -1/0")
		if times[1].Sub(times[0]) < 10*time.Millisecond || times[5].Sub(times[0]) > 200*time.Millisecond {
			r.Errorf("buttons at %v", times)
		}
	})
}

func TestAMouseRefusesPositionsAndSplitsLongMoves(t *testing.T) {
	online(t, func(r *rig) {
		r.expectEnd(r.submit(Click(at(1, 1), Left, 1, keymap.Chord{keymap.LeftCtrl})), ErrRelativePointer)
		r.submit(MoveBy(image.Pt(-301, 10)))
		r.expect("by(-100,3)/0 by(-100,3)/0 by(-101,4)/0")
	})
}

func TestADragThatLosesItsTabletLetsGo(t *testing.T) {
	online(t, func(r *rig) {
		r.setMode(true)
		drag := r.submit(Drag(second, []image.Point{{0, 0}, {99, 0}}, Left, keymap.Chord{keymap.LeftShift}))
		r.pass(100 * time.Millisecond)
		r.setMode(false)
		r.expectEnd(drag, ErrRelativePointer)
		r.expect("to(0,0)/0@1 2A +1/1 -1/0 AA")
	})
}

func TestATabletMovesByADistanceOncePlaced(t *testing.T) {
	online(t, func(r *rig) {
		r.setMode(true)
		r.expectEnd(r.submit(MoveBy(image.Pt(1, 1))), ErrNoPosition)
		r.submit(MoveTo(*at(630, 10)), MoveBy(image.Pt(5, 5)), MoveBy(image.Pt(500, -50)))
		r.expect("to(630,10)/0@1 to(635,15)/0@1 to(639,0)/0@1")
		if got, placed := r.q.Pointer(); !placed || got != *at(639, 0) {
			r.Errorf("the pointer is at %v", got)
		}
	})
}

func TestEightMotionsWaitForAnAcknowledgement(t *testing.T) {
	online(t, func(r *rig) {
		trips := make(chan time.Duration, 9)
		defer r.q.OnRoundTrip(func(trip RoundTrip) { trips <- trip.Took })()
		r.tell(wire.InputsMotionAck, nil) // unasked
		for range 14 {
			r.submit(MoveBy(image.Pt(1, 0)))
			r.pass(time.Millisecond)
		}
		r.expectNow(strings.TrimSpace(strings.Repeat("by(1,0)/0 ", 8)))
		r.tell(wire.InputsMotionAck, nil)
		r.expect(strings.TrimSpace(strings.Repeat("by(1,0)/0 ", 4)))
		if len(trips) != 1 || <-trips != 11*time.Millisecond {
			r.Error("want one round trip, of the 11 ms since the fourth motion")
		}
	})
}
