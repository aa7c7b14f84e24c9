package driver

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/internal/notify"
	"github.com/spicectl/spicectl/pkg/internal/search"
	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

// The most that may wait on a session's screen at once.
const (
	maxWaits      = 64
	maxWaitPixels = 2 * search.MaxPixels // in the pictures that they look for
)

// waits is what the waits of all clients share: each shell command is a client of its own.
type waits struct {
	answered atomic.Uint64 // the serial of the last input that has had its wait

	mu            sync.Mutex
	count, pixels int
}

// admit counts a request as waiting until its reply is written, when it also runs done.
func (w *waits) admit(ctx context.Context, pixels int, done func()) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.count == maxWaits || w.pixels+pixels > maxWaitPixels {
		return control.Errorf(control.ErrQueueFull, "at most %d requests may wait on the screen at once, for pictures of %d pixels in all", maxWaits, maxWaitPixels)
	}
	w.count, w.pixels = w.count+1, w.pixels+pixels
	dispatch.CallOf(ctx).AfterReply(func() {
		if done != nil {
			done()
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.count, w.pixels = w.count-1, w.pixels-pixels
	})
	return nil
}

// A start is where a wait stands among the inputs.
type start struct {
	since    screen.Since
	reacting input.Sent // the input whose reaction it may see; zero if none
	answers  uint64     // the input that has had its wait once this one ends, if its client sends none
}

// beginWait lets later requests go ahead, and returns once earlier input has been sent. If there is
// none to send, the wait's start is fixed before any later input.
func (c *client) beginWait(ctx context.Context, since *uint64, pixels int) (start, error) {
	if now := c.session.Screen().Frame(); since != nil && *since > now {
		return start{}, control.Errorf(control.ErrBadParams, "params.since: frame %d has not come yet; it is now frame %d", *since, now)
	}
	if err := c.waits.admit(ctx, pixels, nil); err != nil {
		return start{}, err
	}
	call := dispatch.CallOf(ctx)
	defer call.Detach()
	// Read now, so that waits sent together all count from the same input.
	answered, sent := c.waits.answered.Load(), c.session.Input().Barrier()
	if c.owner.Used() {
		answered = c.answered.Load()
	}
	if !notify.Closed(sent) {
		call.Detach()
		if err := await(ctx, sent); err != nil {
			return start{}, err
		}
	}
	switch now, last := c.session.Screen().Frame(), c.session.Input().Last(); {
	case since != nil && last.Frame >= *since:
		return start{since: screen.Since{Frame: *since}, reacting: last}, nil
	case since != nil:
		return start{since: screen.Since{Frame: *since}}, nil
	case last.Serial > answered:
		return start{screen.Since{Frame: last.Frame}, last, last.Serial}, nil
	default:
		return start{since: screen.Since{Frame: now, Idle: true}}, nil
	}
}

// endWait notes that the inputs so far have had their wait, unless nobody was left to hear of it.
// A client that sends no input is a shell command or an onlooker. Only the first kind waits for
// an input's reaction, so only a wait that began as that counts.
func (c *client) endWait(ctx context.Context, from start) {
	if ctx.Err() != nil {
		return
	}
	if c.owner.Used() {
		from.answers = c.session.Input().Last().Serial
	}
	c.waits.mu.Lock()
	defer c.waits.mu.Unlock()
	c.waits.answered.Store(max(c.waits.answered.Load(), from.answers))
	c.answered.Store(max(c.answered.Load(), from.answers))
}

func (c *client) WaitChange(ctx context.Context, p control.WaitChangeParams) (control.WaitChangeResult, error) {
	from, err := c.beginWait(ctx, p.Since, 0)
	if err != nil {
		return control.WaitChangeResult{}, err
	}
	defer c.endWait(ctx, from)
	out, err := c.session.Screen().WaitChange(ctx, watch(p.GetChannelID(), p.Region, p.Ignore, p.GetTimeoutMs()), from.since)
	return control.WaitChangeResult{Frame: out.Frame, Region: toRegion(out.Box)}, err
}

func (c *client) WaitStill(ctx context.Context, p control.WaitStillParams) (control.WaitStillResult, error) {
	from, err := c.beginWait(ctx, p.Since, 0)
	if err != nil {
		return control.WaitStillResult{}, err
	}
	defer c.endWait(ctx, from)
	out, err := c.session.Screen().WaitStill(ctx, watch(p.GetChannelID(), p.Region, p.Ignore, p.GetTimeoutMs()), screen.Stillness{
		Since: from.since, Quiet: fromMs(p.GetQuietMs()), ReactBy: cmp.Or(from.reacting.End, from.reacting.At).Add(fromMs(p.GetReactMs())),
	})
	return control.WaitStillResult{Changed: !out.Box.Empty(), Frame: out.Frame, Region: toRegion(out.Box)}, err
}

func (c *client) WaitImage(ctx context.Context, p control.WaitImageParams) (control.WaitImageResult, error) {
	size, err := search.Measure(p.PNG)
	if err != nil {
		return control.WaitImageResult{}, badPicture(err)
	}
	if r := p.Region; r != nil && (size.X > r.Width || size.Y > r.Height) {
		return control.WaitImageResult{}, control.Errorf(control.ErrBadParams, "params.region: it is %dx%d, so a picture of %dx%d can never be inside it", r.Width, r.Height, size.X, size.Y)
	}
	from, err := c.beginWait(ctx, nil, size.X*size.Y)
	if err != nil {
		return control.WaitImageResult{}, err
	}
	// Decoding a large picture takes long, so it comes once later requests are free to start.
	needle, err := search.Decode(p.PNG, p.GetTolerance())
	if err != nil {
		return control.WaitImageResult{}, badPicture(err)
	}
	defer c.endWait(ctx, from)
	out, err := c.session.Screen().WaitImage(ctx, watch(p.GetChannelID(), p.Region, nil, p.GetTimeoutMs()), needle)
	return control.WaitImageResult{X: out.Box.Min.X, Y: out.Box.Min.Y, Width: size.X, Height: size.Y, Frame: out.Frame}, err
}

func badPicture(err error) error {
	return control.Errorf(control.ErrBadParams, "params.png_base64: %v", err)
}

func (c *client) ProbeLatency(ctx context.Context, p control.ProbeLatencyParams) (control.ProbeLatencyResult, error) {
	chords, err := c.options.chords(p.Key, p.Layout)
	if err != nil {
		return control.ProbeLatencyResult{}, err
	}
	if len(chords) != 1 {
		return control.ProbeLatencyResult{}, control.Errorf(control.ErrBadParams, "params.key: give one key or chord, not %d", len(chords))
	}
	from, err := c.beginWait(ctx, nil, 0)
	if err != nil {
		return control.ProbeLatencyResult{}, err
	}
	defer c.endWait(ctx, from)
	out, err := c.session.Screen().Probe(ctx, watch(p.GetChannelID(), p.Region, nil, p.GetTimeoutMs()), func(sending func()) error {
		_, err := c.send(ctx, input.Chords(chords, 0).Before(sending))
		return err
	})
	return control.ProbeLatencyResult{LatencyMs: milliseconds(out.Took), Frame: out.Frame, Region: toRegion(out.Box)}, err
}

func watch(channel uint8, region *control.Region, ignore []control.Region, timeoutMs int) screen.Watch {
	w := screen.Watch{Channel: channel, Region: fromRegion(region), Timeout: fromMs(timeoutMs)}
	for _, r := range ignore {
		w.Ignore = append(w.Ignore, fromRegion(&r))
	}
	return w
}
