package input

import "time"

const (
	// QEMU's keyboards queue 16 bytes or events, and its USB one is polled about every 8 ms.
	burstBytes = 8
	byteTime   = 10 * time.Millisecond
	// fastestByte is the floor under an explicit delay, which PS/2 and virtio can take.
	fastestByte = time.Millisecond
)

// pace decides when the next input may go out.
type pace struct {
	drained time.Time // when the keyboard will have taken every byte sent so far
	rested  time.Time // the end of the latest rest
}

// keyDelay returns how long n more bytes must wait for room in the keyboard.
func (p *pace) keyDelay(n int, now time.Time) time.Duration {
	if p.drained.Before(now) {
		return 0
	}
	return p.drained.Sub(now) - time.Duration(burstBytes-n)*byteTime
}

// spend records n bytes. Those sent at a faster pace use up the burst, and no more.
func (p *pace) spend(n int, now time.Time) {
	backlog := max(p.drained.Sub(now), 0) + time.Duration(n)*byteTime
	p.drained = now.Add(min(backlog, burstBytes*byteTime))
}

// cutRest ends a rest early, when the job that asked for it stops.
func (p *pace) cutRest() {
	if soon := time.Now().Add(byteTime); p.rested.After(soon) {
		p.rested = soon
	}
}
