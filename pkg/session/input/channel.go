package input

import (
	"errors"
	"fmt"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// Run serves the inputs channel until it fails.
func (q *Queue) Run(ch wire.Channel) error {
	dev := &device{ch: ch, batches: ch.PeerHas(wire.InputsCapKeyScancode), gone: make(chan struct{})}
	defer close(dev.gone)
	for {
		m, err := ch.Read()
		if err == nil {
			err = q.receive(dev, m)
		}
		if err != nil {
			q.mu.Lock()
			q.lose(dev, err)
			q.pumpAndUnlock()
			return err
		}
	}
}

func (q *Queue) receive(dev *device, m wire.Message) error {
	switch m.Type {
	case wire.InputsInit, wire.InputsKeyModifiers:
		r := wire.NewReader(m.Body)
		lights := r.U16()
		if r.Err() != nil {
			return fmt.Errorf("lock lights: %w", r.Err())
		}
		q.mu.Lock()
		defer q.mu.Unlock()
		dev.lights.reported = lights
		// Typing waits for the first report, since it depends on Caps Lock.
		if !dev.greeted && !q.closed {
			dev.greeted = true
			q.lose(q.dev, errors.New("the inputs channel was replaced"))
			q.dev, q.stuck = dev, nil
			q.wake()
		}
	case wire.InputsMotionAck:
		q.mu.Lock()
		took, moves := dev.flow.acknowledge(m.At)
		q.wake()
		q.mu.Unlock()
		if moves {
			q.rtt.Emit(RoundTrip{Took: took, At: m.At})
		}
	}
	return nil
}

// forgetDevice drops the channel. The server then releases its keys, but not its buttons.
func (q *Queue) forgetDevice() {
	if q.dev == nil {
		return
	}
	for _, h := range q.dev.held {
		if h.button != 0 {
			q.stuck = append(q.stuck, buttonStep(opUp, h.button))
		}
	}
	q.dev = nil
}

// lose forgets a channel that has failed. The job that was under way fails, and takes its
// owner's later input with it.
func (q *Queue) lose(dev *device, err error) {
	if dev == nil || q.dev != dev {
		return
	}
	q.forgetDevice()
	if len(q.tickets) > 0 && q.tickets[0].started {
		owner := q.tickets[0].owner
		q.drop(err, func(t *Ticket) bool { return t.owner == owner })
	}
}

// SetMouseMode records whether the server takes positions (its client mode) or motions.
func (q *Queue) SetMouseMode(absolute bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.absolute != absolute && q.dev != nil {
		q.dev.placed = false
	}
	q.absolute = absolute
}

// RoundTrip is the time from a fourth pointer message to its acknowledgement.
type RoundTrip struct {
	Took time.Duration
	At   time.Time // when the acknowledgement arrived
}

// OnRoundTrip calls f for each acknowledgement of pointer messages. f must not block.
func (q *Queue) OnRoundTrip(f func(RoundTrip)) (stop func()) { return q.rtt.Listen(f) }
