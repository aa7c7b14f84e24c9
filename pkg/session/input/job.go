package input

import (
	"slices"
	"time"
)

// Job is input that goes out whole, with no other input in between.
type Job struct {
	steps    []step
	absolute []step // if not nil, the steps for an absolute pointer
	sweep    sweep
	before   func()
	reserved bool // it only keeps a place

	// For a Text.
	layout *Layout
	chars  []rune
	delay  time.Duration
}

// sweep says whose keys and buttons a job releases.
type sweep uint8

const (
	sweepNone sweep = iota
	sweepOwn
	sweepAll
)

type op uint8

const (
	opDown     op = iota // press a control
	opUp                 // release it
	opUpIfHeld           // release it, if it is down
	opBorrow             // press it for this job, unless it is down already
	opReturn             // release it, if this job pressed it
	opRest               // send nothing for a while
	opPlace              // move the pointer to a position
	opShift              // move the pointer by a distance
)

// control is a key or a button: exactly one field is set.
type control struct {
	key    Key
	button Button
}

type step struct {
	op      op
	control control
	unpaced bool   // the job keeps a pace of its own
	char    bool   // it completes a character
	owner   *Owner // who holds the control after opDown, if not the job's owner
	rest    time.Duration
	at      Position // for opShift, a distance
}

// Before returns the job with f to be called just before its first message is written, once
// any pacing is over. f must not block.
func (j Job) Before(f func()) Job {
	j.before = f
	return j
}

func (s step) presses() bool { return s.op == opDown || s.op == opBorrow }

func keyStep(o op, key Key) step { return step{op: o, control: control{key: key}} }

func restStep(d time.Duration) step { return step{op: opRest, rest: d} }

func (j Job) size() int { return len(j.steps) + len(j.chars) }

// releases reports whether the job lets go of something that another job pressed.
func (j Job) releases() bool {
	return j.sweep != sweepNone || len(j.steps) > 0 && j.steps[0].op == opUp
}

// onlyReleases returns the steps that let go of what is really held.
func onlyReleases(steps []step) []step {
	var kept []step
	for _, s := range steps {
		if s.op == opUp {
			s.op = opUpIfHeld
		}
		if s.op == opUpIfHeld || s.op == opReturn {
			kept = append(kept, s)
		}
	}
	return kept
}

// KeyDown presses a key, which its owner then holds.
func KeyDown(key Key) Job { return Job{steps: []step{keyStep(opDown, key)}} }

// KeyUp releases a key.
func KeyUp(key Key) Job { return Job{steps: []step{keyStep(opUp, key)}} }

// KeyPress presses a key and releases it.
func KeyPress(key Key) Job {
	return Job{steps: []step{keyStep(opDown, key), keyStep(opUp, key)}}
}

// Chords presses each chord in turn, holds it, and releases it in reverse. A modifier that
// was already down stays down.
func Chords(chords []Chord, hold time.Duration) Job {
	var steps []step
	for _, chord := range chords {
		steps = appendChord(steps, chord, hold)
	}
	return Job{steps: steps}
}

func appendChord(steps []step, chord Chord, hold time.Duration) []step {
	for _, key := range chord {
		if !key.IsModifier() {
			// To a guest, a second down is at most a repeat.
			steps = append(steps, keyStep(opUpIfHeld, key))
		}
		steps = append(steps, keyStep(opBorrow, key))
	}
	if hold > 0 {
		steps = append(steps, restStep(hold))
	}
	for _, key := range slices.Backward(chord) {
		steps = append(steps, keyStep(opReturn, key))
	}
	return steps
}
