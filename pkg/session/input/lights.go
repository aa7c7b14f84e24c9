package input

import (
	"time"

	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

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

// Locks is the keyboard's lock lights.
type Locks struct{ Caps, Num, Scroll bool }

// Locks returns the lock lights, and whether the channel is up to tell them.
func (q *Queue) Locks() (locks Locks, known bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.dev == nil {
		return Locks{}, false
	}
	on := q.dev.lights.at(time.Now())
	return Locks{Caps: on&wire.LockCaps != 0, Num: on&wire.LockNum != 0, Scroll: on&wire.LockScroll != 0}, true
}
