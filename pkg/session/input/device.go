package input

import (
	"slices"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// device is the guest's keyboard and pointer, as one inputs channel has left them.
type device struct {
	ch      wire.Channel
	batches bool // the server takes several key events in one message
	greeted bool
	used    bool          // something has been sent
	gone    chan struct{} // closed once the channel has failed
	pace    pace
	held    []hold // oldest first
	lights  lights
	flow    flow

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

// keyDelay returns how long a key's step must wait.
func (d *device) keyDelay(s step, now time.Time) (wait time.Duration) {
	n := s.control.key.Len()
	if !s.unpaced {
		wait = d.pace.keyDelay(n, now)
	}
	if wait > 0 || !s.presses() {
		return wait
	}
	room := 2 * n
	if s.control.key.IsModifier() {
		room += 2 // for the key that it modifies, so that a stall seldom splits a chord
	}
	for _, h := range d.held {
		room += h.key.Len()
	}
	return d.flow.pressDelay(room, now)
}

func (d *device) buttonMask() (mask uint16) {
	for _, h := range d.held {
		if h.button != 0 {
			mask |= 1 << (h.button - 1)
		}
	}
	return mask
}
