package driver

import (
	"context"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/internal/digest"
)

func (c *client) WatchDigestUpdated(emit func(control.DigestUpdatedEvent)) func() {
	return background(func(ctx context.Context) {
		digest.Watch(ctx, c.session.Screen(), func(d digest.Digest) {
			event := control.DigestUpdatedEvent{FrameCounter: d.Frame, FramebufferHash: d.Hash, WallclockUs: wallclock(time.Now())}
			for _, e := range d.Events {
				event.Events = append(event.Events, digestRecord(e))
			}
			emit(event)
		})
	})
}

func digestRecord(e digest.Event) (r control.DigestRecord) {
	f, at := e.Fields, e.TimestampMs
	phase := func(i uint32) control.DigestPhase { return control.DigestPhase(digest.Phases[i]) }
	switch e.Kind {
	case digest.Keypress:
		r.Keypress = &control.DigestKeypress{Unicode: string(rune(f[0])), Scancode: uint16(f[1]), TimestampMs: at}
	case digest.LineRendered:
		r.LineRendered = &control.DigestLineRendered{Row: uint16(f[0]), TimestampMs: at}
	case digest.SceneTransition:
		r.SceneTransition = &control.DigestSceneTransition{From: phase(f[0]), To: phase(f[1]), TimestampMs: at}
	case digest.BootloaderDecision:
		r.BootloaderDecision = &control.DigestBootloaderDecision{
			Choice: control.DigestChoice(digest.Choices[f[0]]), Attempt: f[1], TimestampMs: at,
		}
	case digest.PasteReceived:
		r.PasteReceived = &control.DigestPasteReceived{Len: uint16(f[0]), Correct: f[1] != 0, TimestampMs: at}
	case digest.BootloaderTimeout:
		r.BootloaderTimeout = &control.DigestBootloaderTimeout{TimestampMs: at}
	case digest.ModeSwitch:
		r.ModeSwitch = &control.DigestModeSwitch{
			RequestedW: uint16(f[0]), RequestedH: uint16(f[1]), AppliedW: uint16(f[2]), AppliedH: uint16(f[3]), TimestampMs: at,
		}
	case digest.ModeCycle:
		r.ModeCycle = &control.DigestModeCycle{Count: f[0], Interrupted: f[1] != 0, TimestampMs: at}
	}
	return r
}
