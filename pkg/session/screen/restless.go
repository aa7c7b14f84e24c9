package screen

import (
	"image"
	"slices"
	"time"
)

const (
	settle      = 100 * time.Millisecond  // a pause that ends the reaction to an input
	maxReaction = time.Second             // after which what goes on changing is no reaction
	horizon     = 1250 * time.Millisecond // long enough to see a clock tick
	slowestTick = 5 * time.Second         // changes further apart are not linked
	tickGrowth  = 48                      // pixels by which a tick may outgrow the last, as at 0:59
	maxTickers  = 256
)

// restless learns, from a surface's record, which parts of a region change by themselves. A latency
// probe leaves those out, and presses its key only when nothing else is on its way.
type restless struct {
	region   image.Rectangle
	read     uint64    // the frame that the record has been read to
	calmAt   time.Time // no key before then
	tickers  []ticker
	lastSeen image.Rectangle

	// The first burst of changes after an input is taken for its reaction.
	inputs             uint64
	reacted, lastReact time.Time
}

// A ticker is a box that changed with no input to cause it.
type ticker struct {
	box   image.Rectangle
	at    time.Time
	until time.Time // while it is left out; zero unless it has changed twice
}

func (t *ticker) explains(c *change) bool {
	return !c.at.After(t.until) && c.box.Overlaps(t.box) && c.box.In(t.box.Inset(-tickGrowth))
}

func (t *ticker) tick(c *change) {
	t.at, t.until = c.at, c.at.Add(max(horizon, c.at.Sub(t.at)*3/2))
}

// explains says whether a change is one that the screen makes by itself.
func (r *restless) explains(c *change) bool {
	return c.cause != drawn || slices.ContainsFunc(r.tickers, func(t ticker) bool { return t.explains(c) })
}

func (r *restless) holdOff(until time.Time) {
	if until.After(r.calmAt) {
		r.calmAt = until
	}
}

// catchUp reads what is new in the record.
func (r *restless) catchUp(rec *record) {
	for c := range rec.after(r.read) {
		r.read = c.frame
		if c.cause == drawn && c.box.Overlaps(r.region) {
			r.learn(*c)
		}
	}
}

func (r *restless) learn(c change) {
	c.box = c.box.Intersect(r.region)
	r.tickers = slices.DeleteFunc(r.tickers, func(t ticker) bool { return c.at.Sub(t.at) > slowestTick })
	if i := slices.IndexFunc(r.tickers, func(t ticker) bool { return t.explains(&c) }); i >= 0 {
		r.tickers[i].tick(&c)
		return
	}
	r.lastSeen = c.box
	if c.inputs != r.inputs {
		if c.at.Sub(r.lastReact) > slowestTick { // a key after a rest may wake a cursor, which must be learned first
			r.holdOff(c.at.Add(horizon))
		}
		r.inputs, r.reacted, r.lastReact = c.inputs, c.at, c.at
	}
	if c.at.Sub(r.lastReact) < settle && c.at.Sub(r.reacted) < maxReaction {
		r.lastReact = c.at
		r.holdOff(c.at.Add(settle))
		return
	}

	r.holdOff(c.at.Add(horizon))
	i := slices.IndexFunc(r.tickers, func(t ticker) bool { return t.box.Overlaps(c.box) })
	switch {
	case i < 0 && len(r.tickers) < maxTickers:
		r.tickers = append(r.tickers, ticker{box: c.box, at: c.at})
	case i >= 0:
		t := &r.tickers[i]
		t.box = t.box.Union(c.box)
		t.tick(&c)
		// It may have stopped for good since, as output does. If so it lapses before the key.
		r.holdOff(time.Now().Add(horizon))
	}
}
