package input

import (
	"image"
	"slices"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// pumpAndUnlock sends all that is due and reports the jobs that have ended. One goroutine
// pumps at a time, and drops the lock to write and to call back.
func (q *Queue) pumpAndUnlock() {
	defer q.mu.Unlock()
	if q.pumping {
		// The pump may be stuck in a write, and jobs that have failed need not wait for it.
		q.report()
		return
	}
	q.pumping = true
	for more := true; more; {
		more = q.report() || q.advance()
	}
	q.pumping = false
	if q.dev != nil && q.dev.flow.probeDue(time.Now()) {
		q.timer.Reset(0) // the caller need not wait for it
	}
}

// report tells of ended jobs and passed barriers, and returns whether it dropped the lock.
func (q *Queue) report() bool {
	for len(q.barriers) > 0 && (len(q.tickets) == 0 || q.tickets[0].serial > q.barriers[0].serial) {
		close(q.barriers[0].passed)
		q.barriers = q.barriers[1:]
	}
	ended := q.ended
	if len(ended) == 0 {
		return false
	}
	q.ended = nil
	q.mu.Unlock()
	defer q.mu.Lock()
	for _, t := range ended {
		if t.callback != nil {
			t.callback(t.sent, t.err)
		}
		close(t.done)
	}
	return true
}

// advance sends one message or ends one job, and returns false if neither is due.
func (q *Queue) advance() bool {
	if len(q.tickets) == 0 || q.dev == nil || q.tickets[0].job.reserved {
		return false
	}
	t, dev, now := q.tickets[0], q.dev, time.Now()
	if !t.started {
		t.start(dev, q.absolute, now)
	}
	q.body = q.body[:0]
	kind, wait := q.compose(t, now)
	switch {
	case kind != 0:
		q.send(t, kind)
	case len(t.steps) == 0:
		q.tickets[0] = nil
		q.tickets = q.tickets[1:]
		q.retire(t)
	default:
		if wait > 0 {
			q.timer.Reset(wait)
		}
		return false
	}
	return true
}

func (t *Ticket) start(dev *device, absolute bool, now time.Time) {
	t.started, t.steps = true, t.job.steps
	switch job := t.job; {
	case job.layout != nil:
		t.typist = &typist{layout: job.layout, chars: job.chars, delay: job.delay}
		t.steps = t.typist.begin(dev, now)
	case job.sweep != sweepNone:
		for _, h := range slices.Backward(dev.held) {
			if job.sweep == sweepAll || h.owner == t.owner {
				t.steps = append(t.steps, step{op: opUp, control: h.control})
			}
		}
	case absolute && job.absolute != nil:
		t.steps = job.absolute
	case !absolute && slices.ContainsFunc(job.steps, func(s step) bool { return s.op == opPlace }):
		t.fail(ErrRelativePointer)
	}
}

// fail stops a job that cannot go on. Input queued behind it is not affected.
func (t *Ticket) fail(err error) {
	t.err = err
	t.windDown()
}

func (q *Queue) send(t *Ticket, kind uint16) {
	dev, sent := q.dev, t.sent
	dev.used = true
	q.mu.Unlock()
	if sent.At.IsZero() {
		sent.Serial, sent.Frame = t.serial, q.frame()
		if t.job.before != nil {
			t.job.before()
		}
		sent.At = time.Now()
	}
	err := dev.ch.Send(kind, q.body)
	sent.End = time.Now()
	q.mu.Lock()
	if !t.ended {
		t.sent = sent
	}
	if !t.owner.background && t.job.sweep != sweepOwn {
		q.last = sent
	}
	if err != nil {
		q.lose(dev, err)
	}
}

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
