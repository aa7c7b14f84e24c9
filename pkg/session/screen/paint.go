package screen

import (
	"image"
	"time"
)

// No message says that a first paint is complete, and QEMU leaves out the parts of it that are
// black. So it counts as complete when it has covered the surface, has paused, or has all but
// stopped reaching new parts.
const (
	paintWait  = 2 * time.Second        // for a first draw; after that the surface really is black
	paintPause = 100 * time.Millisecond // over three ticks of QEMU's refresh timer
	paintRound = time.Second            // in which it must reach paintGain new tiles
	paintGain  = 128
)

// Link is what keeps a slow link from passing for a pause in a display's draws.
type Link struct {
	Busy  func() bool   // a message is on its way in, or is being decoded; must not block
	Delay time.Duration // at least a round trip: how long the server may wait for an acknowledgement
}

// SetLink describes a display's channel, before its first message.
func (s *Screen) SetLink(channel uint8, l Link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.display(channel).link = l
}

type firstPaint struct {
	timer    *time.Timer
	covered  image.Rectangle // a part that it has covered with no gap
	reached  []bool          // tiles; nil before the first draw
	gained   int             // in this round
	roundEnd time.Time
}

func (s *Screen) advanceFirstPaint(f *surface, area image.Rectangle) {
	p, link := &f.paint, s.displays[f.id.Channel].link
	if u := p.covered.Union(area); size(u) == size(p.covered)+size(area)-size(p.covered.Intersect(area)) {
		p.covered = u
	}
	if !f.primary || p.covered == f.img.Bounds() {
		s.finishFirstPaint(f)
		return
	}
	now := time.Now()
	if p.reached == nil {
		p.reached, p.roundEnd = make([]bool, f.record.numTiles()), now.Add(paintRound+link.Delay)
	}
	for i := range f.record.tilesOf(area) {
		if !p.reached[i] {
			p.reached[i] = true
			p.gained++
		}
	}
	if now.After(p.roundEnd) {
		if p.gained < paintGain {
			s.finishFirstPaint(f)
			return
		}
		p.gained, p.roundEnd = 0, now.Add(paintRound+link.Delay)
	}
	p.timer.Reset(paintPause + link.Delay)
}

// checkFirstPaint runs when no draw has come for a while.
func (s *Screen) checkFirstPaint(f *surface) {
	switch busy := s.displays[f.id.Channel].link.Busy; {
	case s.surfaces[f.id] != f || f.painted:
	case f.opening && f.paint.reached == nil: // a server always sends the opening picture
	case busy != nil && busy():
		f.paint.timer.Reset(paintPause)
	default:
		s.finishFirstPaint(f)
	}
}
