package input

import (
	"image"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

func TestAStallBunchesNoMoreThanTheKeyboardHolds(t *testing.T) {
	for _, delay := range []time.Duration{DefaultPace, 0} {
		online(t, func(r *rig) {
			r.setMode(r.batches)
			trips := make(chan RoundTrip, 99)
			defer r.q.OnRoundTrip(func(trip RoundTrip) { trips <- trip })()
			r.submit(r.text("aaa", delay))
			r.expect("1E 9E 1E 9E 1E 9E")

			r.set(func() { r.mute, r.dropped = true, 0 })
			r.submit(r.text(strings.Repeat("B", 20), delay))
			r.expect(strings.TrimSpace(strings.Repeat("2A 30 B0 AA ", 3))) // and nothing is left down

			var owed int
			r.set(func() { r.mute, owed = false, r.dropped/wire.MotionAckBunch })
			for range owed {
				r.tell(wire.InputsMotionAck, nil)
			}
			r.pass(130 * time.Millisecond)
			r.expectNow("") // the keyboard is taking the bunch
			r.expect(strings.TrimSpace(strings.Repeat("2A 30 B0 AA ", 17)))
			if len(trips) > 0 {
				r.Error("a probe was reported as pointer moves")
			}
		})
	}
}

func TestProbesLeaveEveryFourthMoveItsRoundTrip(t *testing.T) {
	online(t, func(r *rig) {
		trips := make(chan time.Duration, 9)
		defer r.q.OnRoundTrip(func(trip RoundTrip) { trips <- trip.Took })()
		move := MoveBy(image.Pt(1, 0))
		r.submit(move, move, r.text("aaa", DefaultPace))
		r.pass(time.Second)
		r.submit(move, move)
		r.pass(7 * time.Millisecond)
		r.tell(wire.InputsMotionAck, nil)
		if len(trips) != 1 || <-trips != 7*time.Millisecond {
			r.Error("want one round trip, of 7 ms")
		}
	})
}

func TestAServerThatNeverAcknowledgesStillGetsItsKeys(t *testing.T) {
	online(t, func(r *rig) {
		r.set(func() { r.mute = true })
		r.submit(r.text(strings.Repeat("a", 50), DefaultPace))
		r.pass(probePatience + time.Second)
		r.expectNow(strings.TrimSpace(strings.Repeat("1E 9E ", 50)))
	})
}
