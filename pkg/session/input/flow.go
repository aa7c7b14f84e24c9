package input

import (
	"context"
	"slices"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// Pacing alone loses keys: after a stall of the network or of QEMU, all that was sent
// meanwhile reaches the keyboard at once. So only as many bytes as it can hold may be on
// their way. The server acknowledges no keys, but it does acknowledge pointer moves, even
// those that it drops as being for the other mouse mode. A bunch of those is a probe.
const (
	windowBytes = 14
	// probeBytes leaves room in the window for a whole burst after the last probe.
	probeBytes = 6
	// probePatience is how long a server has to show that it acknowledges at all.
	probePatience = 5 * time.Second
)

// flow follows what the server has yet to acknowledge.
type flow struct {
	awaited []ack
	moves   int // real ones, unacknowledged

	// Keyboard bytes since the channel came up.
	sent, probed, confirmed int

	answers bool          // the server has acknowledged something
	fastest time.Duration // of the probes' round trips
	blocked bool          // a press is waiting for the window
	drained time.Time     // when the keyboard will have taken what a stall bunched up

	receipt chan struct{} // if not nil, a probe is wanted now, and its answer closes this
}

// ack is an acknowledgement that is due.
type ack struct {
	since    time.Time
	probe    bool
	confirms int           // for a probe, the keyboard bytes before it
	receipt  chan struct{} // if not nil, to be closed
}

func (f *flow) movesFull() bool { return f.moves >= 2*wire.MotionAckBunch }

func (f *flow) addMove(now time.Time) {
	if f.moves++; f.moves%wire.MotionAckBunch == 0 {
		f.awaited = append(f.awaited, ack{since: now})
	}
}

// acknowledge takes an acknowledgement, and returns its round trip if it is for real moves.
func (f *flow) acknowledge(now time.Time) (took time.Duration, moves bool) {
	if len(f.awaited) == 0 {
		return 0, false
	}
	a := f.awaited[0]
	f.awaited, f.answers = slices.Delete(f.awaited, 0, 1), true
	took = max(now.Sub(a.since), 0)
	if !a.probe {
		f.moves -= wire.MotionAckBunch
		return took, true
	}
	if a.receipt != nil {
		close(a.receipt)
	}
	if f.blocked {
		f.drained = now.Add(min(took-f.fastest, windowBytes*byteTime))
	}
	if f.confirmed == 0 || took < f.fastest {
		f.fastest = took
	}
	f.confirmed, f.blocked = a.confirms, false
	return 0, false
}

// silence returns how much longer a server that has never acknowledged is waited for.
func (f *flow) silence(now time.Time) time.Duration {
	if f.answers || len(f.awaited) == 0 {
		return probePatience
	}
	return probePatience - now.Sub(f.awaited[0].since)
}

func (f *flow) probeDue(now time.Time) bool {
	return (f.sent-f.probed >= probeBytes || f.receipt != nil) && f.silence(now) > 0
}

// pressDelay returns how long to wait before asking again for room for n bytes. Only presses
// ask, for their releases too: a late release would make the key repeat.
func (f *flow) pressDelay(n int, now time.Time) time.Duration {
	hopeful := f.probed > f.confirmed || f.probeDue(now)
	if hopeful && f.sent-f.confirmed+n > windowBytes {
		f.blocked = true
		return f.silence(now)
	}
	return f.drained.Sub(now)
}

// awaitReceipt waits until the server has read all that was sent. When the main channel closes,
// a server drops the inputs channel unread, and with it any key that was still on its way.
func (q *Queue) awaitReceipt(ctx context.Context) {
	q.mu.Lock()
	dev, receipt := q.dev, make(chan struct{})
	if dev == nil || !dev.used {
		q.mu.Unlock()
		return
	}
	dev.flow.receipt = receipt
	q.timer.Reset(0)
	q.mu.Unlock()
	select {
	case <-receipt:
	case <-dev.gone:
	case <-ctx.Done():
	}
}

// probe sends a probe if one is due. It drops the lock to write.
func (q *Queue) probe() {
	dev, now := q.dev, time.Now()
	if q.pumping || dev == nil || !dev.flow.probeDue(now) {
		return
	}
	dev.flow.probed = dev.flow.sent
	dev.flow.awaited = append(dev.flow.awaited, ack{since: now, probe: true, confirms: dev.flow.sent, receipt: dev.flow.receipt})
	dev.flow.receipt = nil
	// A move by nothing, or to the corner where a new tablet starts, in case the mode has just changed.
	kind, body := uint16(wire.InputsMouseMotion), wire.Body(q.body[:0]).U32(0).U32(0).U16(dev.buttonMask())
	if !q.absolute {
		kind, body = wire.InputsMousePosition, body.U8(0)
	}
	q.pumping, q.body = true, body
	q.mu.Unlock()
	var err error
	for i := 0; i < wire.MotionAckBunch && err == nil; i++ {
		err = dev.ch.Send(kind, body)
	}
	q.mu.Lock()
	if q.pumping = false; err != nil {
		q.lose(dev, err)
	}
}
