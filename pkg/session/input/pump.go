package input

import (
	"slices"
	"time"
)

// Flush sends what is due.
func (q *Queue) Flush() {
	q.mu.Lock()
	q.pumpAndUnlock()
}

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
