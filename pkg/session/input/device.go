package input

import (
	"slices"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// device is the guest's keyboard and pointer, as one inputs channel has left them.
type device struct {
	ch      wire.Channel
	batches bool // the server takes several key events in one message
	greeted bool
	pace    pace
	held    []hold // oldest first
	lights  lights
	motions motions

	pointer Position // where an absolute pointer was last put
	placed  bool
}

// hold is a key or button that is down.
type hold struct {
	control
	owner  *Owner
	serial uint64 // of the job that pressed it
}

func (d *device) find(c control) int {
	return slices.IndexFunc(d.held, func(h hold) bool { return h.control == c })
}

func (d *device) holdsFor(o *Owner) bool {
	return slices.ContainsFunc(d.held, func(h hold) bool { return h.owner == o })
}

// set records that a control went down or up.
func (d *device) set(h hold, down bool, now time.Time) {
	switch i := d.find(h.control); {
	case down && i >= 0:
		d.held[i] = h
	case down:
		d.held = append(d.held, h)
		d.lights.press(h.key, now)
	case i >= 0:
		d.held = slices.Delete(d.held, i, i+1)
	}
}

func (d *device) buttonMask() (mask uint16) {
	for _, h := range d.held {
		if h.button != 0 {
			mask |= 1 << (h.button - 1)
		}
	}
	return mask
}

// lightsLag is how long a guest may take to report a lock key's effect.
const lightsLag = time.Second

// lights follows the lock lights. Reports lag behind our own lock keys, and can be for the
// press before the last, so for a while after one we trust our own count.
type lights struct {
	reported uint16
	counted  uint16
	mask     uint16 // the lights that counted speaks for
	until    time.Time
}

func (l *lights) at(now time.Time) uint16 {
	if now.After(l.until) {
		l.mask = 0
	}
	return l.reported&^l.mask | l.counted&l.mask
}

func (l *lights) press(key keymap.Code, now time.Time) {
	var light uint16
	switch key {
	case keymap.CapsLock:
		light = wire.LockCaps
	case keymap.NumLock:
		light = wire.LockNum
	case keymap.ScrollLock:
		light = wire.LockScroll
	default:
		return
	}
	l.counted = l.at(now) ^ light
	l.reported = l.reported&^light | l.counted&light
	l.mask |= light
	l.until = now.Add(lightsLag)
}

// motions counts the pointer messages that the server has yet to acknowledge.
type motions struct {
	open    int
	fourths []time.Time // when each message that earns an acknowledgement was sent
}

func (m *motions) full() bool { return m.open >= 2*wire.MotionAckBunch }

func (m *motions) add(now time.Time) {
	if m.open++; m.open%wire.MotionAckBunch == 0 {
		m.fourths = append(m.fourths, now)
	}
}

func (m *motions) acknowledge() (sentAt time.Time, ok bool) {
	if len(m.fourths) == 0 {
		return time.Time{}, false
	}
	sentAt = m.fourths[0]
	m.fourths = slices.Delete(m.fourths, 0, 1)
	m.open -= wire.MotionAckBunch
	return sentAt, true
}
