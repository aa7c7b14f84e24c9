package input

import (
	"slices"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// DefaultPace is the delay of a Text that types at the pace that every keyboard can take.
const DefaultPace time.Duration = -1

// Text types text on a guest that is set to the layout. The text is checked whole: the only
// error is an *UntypableError. Held modifiers and Caps Lock are put aside meanwhile.
// A delay other than DefaultPace falls between a character's release and the next one's
// press, and is raised to what a PS/2 keyboard can take.
func Text(layout *Layout, text string, delay time.Duration) (Job, error) {
	chars, err := layout.Check(text)
	if err != nil {
		return Job{}, err
	}
	return Job{layout: layout, chars: chars, delay: delay}, nil
}

// typist makes the steps of a Text a character at a time, so that a long one stays small.
type typist struct {
	layout  *Layout
	chars   []rune
	delay   time.Duration
	lifted  []hold // modifiers to press again afterwards
	relock  bool   // Caps Lock is to go on again afterwards
	unbegun bool   // the latest steps are a character of which nothing has been sent
	scratch []step
}

// begin returns the steps that clear the keyboard for typing.
func (y *typist) begin(dev *device, now time.Time) []step {
	if len(y.chars) == 0 {
		return nil
	}
	var steps []step
	for _, h := range dev.held {
		if h.key.IsModifier() {
			y.lifted = append(y.lifted, h)
		}
	}
	for _, h := range slices.Backward(y.lifted) {
		steps = append(steps, keyStep(opUp, h.key))
	}
	// Inverting Shift instead would not do: with Caps Lock on, no French key types é.
	if y.relock = dev.lights.at(now)&wire.LockCaps != 0; y.relock {
		steps = appendChord(steps, y.layout.CapsLock(), 0)
	}
	return steps
}

// next returns the steps of the next character, then those that undo begin, then none.
func (y *typist) next() []step {
	if len(y.chars) == 0 {
		return y.finish()
	}
	steps, bytes := y.scratch[:0], 0
	for _, chord := range y.layout.Keys(y.chars[0]) {
		if bytes > 0 && y.delay != DefaultPace {
			// A dead key and its letter together could fill a PS/2 keyboard.
			steps, bytes = append(steps, restStep(time.Duration(bytes)*fastestByte)), 0
		}
		steps = appendChord(steps, chord, 0)
		for _, key := range chord {
			bytes += 2 * key.Len()
		}
	}
	steps[len(steps)-1].char = true
	y.chars = y.chars[1:]
	if y.delay != DefaultPace {
		// The first press keeps its place behind other jobs' keys.
		for i := range steps {
			steps[i].unpaced = y.scratch != nil || i > 1
		}
		rest := time.Duration(bytes) * fastestByte
		if len(y.chars) > 0 {
			rest = max(rest, y.delay)
		}
		steps = append(steps, restStep(rest))
	}
	y.scratch, y.unbegun = steps, true
	return steps
}

func (y *typist) finish() []step {
	var steps []step
	if y.relock {
		steps = appendChord(steps, y.layout.CapsLock(), 0)
	}
	for _, h := range y.lifted {
		if !h.owner.left && !h.owner.q.closed {
			steps = append(steps, step{op: opDown, control: h.control, owner: h.owner})
		}
	}
	y.relock, y.lifted = false, nil
	return steps
}
