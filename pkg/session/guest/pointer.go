package guest

import (
	"context"
	"fmt"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// PointerKind is what a pointer event did.
type PointerKind string

// The kinds of pointer event.
const (
	Position PointerKind = "position"
	Motion   PointerKind = "motion"
	Press    PointerKind = "press"
	Release  PointerKind = "release"
)

// PointerEvent is a pointer message that reached the guest. As on a real server, positions are
// dropped in the relative mode and motions in the absolute one.
type PointerEvent struct {
	Kind    PointerKind
	X, Y    int    // of a Position, or the distance of a Motion
	Display uint8  // of a Position
	Button  uint8  // of a Press or Release: 1 left, 2 middle, 3 right, 4 and 5 the wheel up and down, 6 back, 7 forward
	Buttons uint16 // those held afterwards; button n is bit n-1
	At      time.Time
}

// String gives "position 3,4", "motion -1,0", "press 1" or "release 1".
func (e PointerEvent) String() string {
	if e.Kind == Press || e.Kind == Release {
		return fmt.Sprint(e.Kind, " ", e.Button)
	}
	return fmt.Sprintf("%s %d,%d", e.Kind, e.X, e.Y)
}

type mouse struct {
	offered, absolute bool
	unacked           int
	holdAcks          bool
	events            []PointerEvent
}

func (m *mouse) modes() (supported, current uint16) {
	supported, current = wire.MouseServer, wire.MouseServer
	if m.offered {
		supported |= wire.MouseClient
	}
	if m.absolute {
		current = wire.MouseClient
	}
	return supported, current
}

// Pointer returns every pointer event since the start or [Guest.Forget].
func (g *Guest) Pointer() []PointerEvent { return snapshot(g, &g.mouse.events) }

// WaitPointer waits until [Guest.Pointer] has at least n events. It returns them also with an error.
func (g *Guest) WaitPointer(ctx context.Context, n int) ([]PointerEvent, error) {
	return waitFor(ctx, g, "pointer events", &g.mouse.events, n)
}

// OfferAbsolute plugs or unplugs the tablet. The mode turns absolute only when the client asks.
func (g *Guest) OfferAbsolute(offer bool) {
	defer g.change()()
	g.mouse.offered, g.mouse.absolute = offer, offer && g.mouse.absolute
	g.sendMouseMode()
}

// WaitAbsolute waits until the client has asked for the absolute mode and has been told of it.
func (g *Guest) WaitAbsolute(ctx context.Context) error {
	if err := g.wait(ctx, "a request for the absolute pointer", func() bool { return g.mouse.absolute }); err != nil {
		return err
	}
	return g.Ping(ctx)
}

// HoldMotionAcks stops acknowledging motions and positions, or sends what is owed and goes on.
func (g *Guest) HoldMotionAcks(hold bool) {
	defer g.change()()
	g.mouse.holdAcks = hold
	g.ackMotions()
}

func (g *Guest) sendMouseMode() {
	supported, current := g.mouse.modes()
	g.channels[Main].send(wire.MsgMainMouseMode, wire.Body{}.U16(supported).U16(current))
}

func (g *Guest) ackMotions() {
	for ; !g.mouse.holdAcks && g.mouse.unacked >= wire.MotionAckBunch; g.mouse.unacked -= wire.MotionAckBunch {
		g.channels[Inputs].send(wire.InputsMotionAck, nil)
	}
}

func (g *Guest) receivePointer(m Message, r *wire.Reader) {
	var e PointerEvent
	switch m.Type {
	case wire.InputsMouseMotion:
		e = PointerEvent{Kind: Motion, X: int(r.I32()), Y: int(r.I32()), Buttons: r.U16()}
	case wire.InputsMousePosition:
		e = PointerEvent{Kind: Position, X: int(r.U32()), Y: int(r.U32()), Buttons: r.U16(), Display: r.U8()}
	case wire.InputsMousePress:
		e = PointerEvent{Kind: Press, Button: r.U8(), Buttons: r.U16()}
	case wire.InputsMouseRelease:
		e = PointerEvent{Kind: Release, Button: r.U8(), Buttons: r.U16()}
	default:
		return
	}
	if e.Kind == Motion || e.Kind == Position {
		g.mouse.unacked++
		g.ackMotions()
		if (e.Kind == Position) != g.mouse.absolute {
			return
		}
	}
	if e.At = m.At; r.Err() == nil {
		record(g, &g.mouse.events, e)
	}
}
