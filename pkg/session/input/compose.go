package input

import (
	"image"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// compose takes the job's steps that are due, up to one message's worth, into q.body. If
// there is no message, either the job is over or it must wait: for the time returned, or
// with none, for an acknowledgement.
func (q *Queue) compose(t *Ticket, now time.Time) (kind uint16, wait time.Duration) {
	dev := q.dev
	for {
		if len(t.steps) == 0 && t.typist != nil {
			t.steps = t.typist.next()
		}
		if len(t.steps) == 0 {
			return kind, 0
		}
		s := t.steps[0]
		if kind != 0 && (kind != wire.InputsKeyScancode || s.control.key == 0) {
			return kind, 0
		}
		switch {
		case s.op == opRest:
			dev.pace.rested = now.Add(s.rest)
		case !dev.needs(s, t):
		case dev.pace.rested.After(now):
			return kind, dev.pace.rested.Sub(now)
		case s.control.key != 0:
			if wait := dev.keyDelay(s, now); wait > 0 {
				return kind, wait
			}
			kind = q.composeKey(s, t, now)
		case s.control.button != 0:
			kind = q.composeButton(s, t, now)
		case dev.flow.movesFull():
			return 0, 0
		default:
			var err error
			if kind, err = q.composeMove(s, now); err != nil {
				t.fail(err)
				continue
			}
		}
		if t.steps = t.steps[1:]; s.char {
			t.sent.Chars++
		}
	}
}

// needs reports whether a step has anything to do, given what is held.
func (d *device) needs(s step, t *Ticket) bool {
	i := d.find(s.control)
	switch s.op {
	case opUpIfHeld:
		return i >= 0
	case opBorrow:
		return i < 0
	case opReturn:
		return i >= 0 && d.held[i].serial == t.serial
	}
	return true
}

// apply records a key's or button's step, and returns whether it is a press.
func (d *device) apply(s step, t *Ticket, now time.Time) (down bool) {
	h := hold{control: s.control, owner: s.owner, serial: t.serial}
	if h.owner == nil {
		h.owner = t.owner
	}
	down = s.presses()
	d.set(h, down, now)
	return down
}

func (q *Queue) composeKey(s step, t *Ticket, now time.Time) uint16 {
	dev, key := q.dev, s.control.key
	down := dev.apply(s, t, now)
	dev.pace.spend(key.Len(), now)
	dev.flow.sent += key.Len()
	if t.typist != nil {
		t.typist.unbegun = false
	}
	q.body = key.Append(q.body, down)
	if dev.batches {
		return wire.InputsKeyScancode
	}
	q.body = append(q.body, 0, 0, 0)[:4]
	if down {
		return wire.InputsKeyDown
	}
	return wire.InputsKeyUp
}

func (q *Queue) composeButton(s step, t *Ticket, now time.Time) uint16 {
	down := q.dev.apply(s, t, now)
	q.dev.pace.rested = now.Add(buttonGap)
	q.body = wire.Body(q.body).U8(uint8(s.control.button)).U16(q.dev.buttonMask())
	if down {
		return wire.InputsMousePress
	}
	return wire.InputsMouseRelease
}

// composeMove moves the pointer in the server's mode, since it drops the other kind unseen.
func (q *Queue) composeMove(s step, now time.Time) (uint16, error) {
	dev := q.dev
	switch {
	case s.op == opPlace && !q.absolute:
		return 0, ErrRelativePointer
	case s.op == opPlace:
		dev.placed, dev.pointer = true, s.at
	case !q.absolute:
		dev.flow.addMove(now)
		q.body = wire.Body(q.body).I32(int32(s.at.X)).I32(int32(s.at.Y)).U16(dev.buttonMask())
		return wire.InputsMouseMotion, nil
	case !dev.placed:
		return 0, ErrNoPosition
	default:
		// Like a real mouse, it stops at the edge.
		p, size := dev.pointer.Add(s.at.Point), dev.pointer.Display.Size
		dev.pointer.Point = image.Pt(max(min(p.X, size.X-1), 0), max(min(p.Y, size.Y-1), 0))
	}
	dev.flow.addMove(now)
	monitor, at := dev.pointer.Display.ID, dev.pointer.Point
	if heads, ok := dev.ch.(Locator); ok {
		monitor, at = heads.Locate(monitor, at)
	}
	q.body = wire.Body(q.body).U32(uint32(at.X)).U32(uint32(at.Y)).U16(dev.buttonMask()).U8(monitor)
	return wire.InputsMousePosition, nil
}
