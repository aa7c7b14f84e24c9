package input

import (
	"image"
	"slices"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// Button is a button of the pointer.
type Button uint8

// The buttons.
const (
	Left    Button = wire.ButtonLeft
	Middle  Button = wire.ButtonMiddle
	Right   Button = wire.ButtonRight
	Back    Button = wire.ButtonSide
	Forward Button = wire.ButtonExtra
)

const (
	// buttonGap follows each press and release, so that a polled device shows every one. A
	// triple click still fits in X's 200 ms.
	buttonGap = 15 * time.Millisecond
	// moveGap separates the moves of one gesture, which a polled device would merge.
	moveGap = 10 * time.Millisecond
	// settle lets a guest act on one thing before the next: the keyboard and the pointer are
	// separate devices, and a drop target must first hear of the drag.
	settle = 50 * time.Millisecond
	// packetReach is the furthest that one packet of a PS/2 mouse moves. QEMU queues only a
	// few, and keeps the rest of a long move until the next one.
	packetReach = 127
	// A drag moves dragStride pixels at a time, in at most dragMoves moves between two points:
	// toolkits start one only on a move past a threshold, and follow it on the moves after.
	dragStride = 8
	dragMoves  = 16
)

// Display is the screen that a position is on.
type Display struct {
	ID   uint8
	Size image.Point
}

// Position is a pixel of a display.
type Position struct {
	Display Display
	image.Point
}

// Locator is an inputs channel whose positions do not count from a display's corner.
type Locator interface {
	// Locate returns the monitor and the position to send for a pixel of a display. It must not
	// call the Queue.
	Locate(display uint8, p image.Point) (monitor uint8, at image.Point)
}

func placeStep(at Position) step { return step{op: opPlace, at: at} }

func buttonStep(o op, b Button) step { return step{op: o, control: control{button: b}} }

// MoveTo puts an absolute pointer at a position.
func MoveTo(at Position) Job { return Job{steps: []step{placeStep(at)}} }

// MoveBy moves a mouse by a number of counts, or an absolute pointer by pixels from where it
// was last put.
func MoveBy(by image.Point) Job {
	var steps []step
	var done image.Point
	for _, p := range divide(by, max(1, (reach(by)+packetReach-1)/packetReach)) {
		if len(steps) > 0 {
			steps = append(steps, restStep(moveGap))
		}
		steps = append(steps, step{op: opShift, at: Position{Point: p.Sub(done)}})
		done = p
	}
	return Job{steps: steps, absolute: []step{{op: opShift, at: Position{Point: by}}}}
}

func reach(p image.Point) int { return max(p.X, -p.X, p.Y, -p.Y) }

// divide returns the ends of n equal parts of the way from the origin to p.
func divide(p image.Point, n int) []image.Point {
	ends := make([]image.Point, n)
	for i := range ends {
		ends[i] = p.Mul(i + 1).Div(n)
	}
	return ends
}

// ButtonDown presses a button, which its owner then holds.
func ButtonDown(b Button) Job { return Job{steps: []step{buttonStep(opDown, b)}} }

// ButtonUp releases a button.
func ButtonUp(b Button) Job { return Job{steps: []step{buttonStep(opUp, b)}} }

// Click clicks a button count times, with modifiers held, at a position or else where the
// pointer is.
func Click(at *Position, b Button, count int, modifiers Chord) Job {
	var steps []step
	for range count {
		steps = append(steps, buttonStep(opUpIfHeld, b), buttonStep(opBorrow, b), buttonStep(opReturn, b))
	}
	return gesture(at, modifiers, steps)
}

// Scroll turns the wheel by a number of notches; a positive one is down.
func Scroll(at *Position, notches int, modifiers Chord) Job {
	if notches < 0 {
		return Click(at, wire.ButtonWheelUp, -notches, modifiers)
	}
	return Click(at, wire.ButtonWheelDown, notches, modifiers)
}

// Drag presses a button at the first point of a path, moves through the others, and releases it.
func Drag(on Display, path []image.Point, b Button, modifiers Chord) Job {
	steps := []step{buttonStep(opUpIfHeld, b), buttonStep(opBorrow, b), restStep(settle)}
	for i, from := range path[:len(path)-1] {
		way := path[i+1].Sub(from)
		for _, p := range divide(way, min(max(reach(way)/dragStride, 2), dragMoves)) {
			steps = append(steps, placeStep(Position{on, from.Add(p)}), restStep(moveGap))
		}
	}
	steps = append(steps, restStep(settle), buttonStep(opReturn, b))
	return gesture(&Position{on, path[0]}, modifiers, steps)
}

// gesture puts a move and modifiers around the steps of a button.
func gesture(at *Position, modifiers Chord, body []step) Job {
	var steps []step
	if at != nil {
		steps = append(steps, placeStep(*at), restStep(buttonGap))
	}
	if len(modifiers) == 0 {
		return Job{steps: append(steps, body...)}
	}
	for _, key := range modifiers {
		steps = append(steps, keyStep(opBorrow, key))
	}
	steps = slices.Concat(steps, []step{restStep(settle)}, body, []step{restStep(settle)})
	for _, key := range slices.Backward(modifiers) {
		steps = append(steps, keyStep(opReturn, key))
	}
	return Job{steps: steps}
}

// Pointer returns where an absolute pointer was last put, if it has been.
func (q *Queue) Pointer() (at Position, placed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.dev == nil {
		return Position{}, false
	}
	return q.dev.pointer, q.dev.placed
}
