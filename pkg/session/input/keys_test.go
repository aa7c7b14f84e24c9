package input

import (
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

func TestALoneKeyIsWrittenBeforeSubmitReturns(t *testing.T) {
	online(t, func(r *rig) {
		r.submit(KeyPress(keyLeft))
		r.expectNow("E0 4B E0 CB")
		if want := map[bool]int{true: 1, false: 2}[r.batches]; r.messages != want {
			r.Errorf("%d messages, want %d", r.messages, want)
		}
	})
}

func TestKeysGetABurstOfEightAndThenOneByteEveryTenMilliseconds(t *testing.T) {
	online(t, func(r *rig) {
		r.submit(KeyPress(keyA), r.text("aaaaaa", DefaultPace), Chords([]keymap.Chord{{keyA}, {keyA}}, 0), KeyPress(keyA))
		times := r.expect(strings.TrimSpace(strings.Repeat("1E 9E ", 10)))
		for i, at := range times {
			if got, want := at.Sub(times[0]), time.Duration(max(i-7, 0))*10*time.Millisecond; got != want {
				r.Errorf("byte %d came after %v, want %v", i, got, want)
			}
		}
	})
}

func TestAnExplicitDelayFallsAfterTheRelease(t *testing.T) {
	online(t, func(r *rig) {
		start := time.Now()
		sent := r.expectEnd(r.submit(r.text("aB", 600*time.Millisecond)), nil)
		if took := time.Since(start); took != 600*time.Millisecond || sent.Chars != 2 {
			r.Errorf("%d characters in %v", sent.Chars, took)
		}
		times := r.expect("1E 9E 2A 30 B0 AA")
		if times[1] != times[0] || times[2].Sub(times[1]) != 600*time.Millisecond || times[5] != times[2] {
			r.Errorf("bytes at %v", times)
		}
	})
}

func TestNoDelayIsRaisedEvenAcrossJobs(t *testing.T) {
	online(t, func(r *rig) {
		r.submit(r.text(strings.Repeat("a", 20), 0), r.text("a", 0), r.text("a", 0))
		times := r.expect(strings.TrimSpace(strings.Repeat("1E 9E ", 22)))
		for i := 2; i < len(times); i += 2 {
			if gap := times[i].Sub(times[i-1]); gap < 2*time.Millisecond || i < 40 && gap > 2*time.Millisecond {
				r.Errorf("character %d came %v after the last", i/2, gap)
			}
		}
	})
}

func TestLineEndsAreEachOneEnter(t *testing.T) {
	online(t, func(r *rig) {
		if sent := r.expectEnd(r.submit(r.text("\r\n\r\t\n", DefaultPace)), nil); sent.Chars != 4 {
			r.Errorf("%d characters", sent.Chars)
		}
		r.expect("1C 9C 1C 9C 0F 8F 1C 9C")
	})
}

func TestTextPutsHeldKeysAside(t *testing.T) {
	online(t, func(r *rig) {
		r.submit(KeyDown(keymap.LeftCtrl), KeyDown(keymap.LeftShift), KeyDown(keyA))
		r.expect("1D 2A 1E")
		typer := r.q.NewOwner()
		if _, err := typer.Do(r.Context(), r.text("aB", DefaultPace)); err != nil {
			r.Fatal(err)
		}
		_ = typer.Leave(r.Context())
		r.expect("AA 9D 9E 1E 9E 2A 30 B0 AA 1D 2A")
		r.leave() // they are the first owner's again
		r.expect("AA 9D")
	})
}

func TestTextPutsCapsLockAside(t *testing.T) {
	offline(t, func(r *rig) {
		r.submit(r.text("aB", DefaultPace))
		r.connect(true, wire.LockCaps|wire.LockNum)
		r.pass(100 * time.Millisecond)
		r.expectNow("3A BA 1E 9E 2A 30 B0 AA 3A BA")

		// The guest's report of the first press arrives after the second.
		r.tell(wire.InputsKeyModifiers, wire.Body{}.U16(wire.LockNum))
		r.submit(r.text("a", DefaultPace))
		r.tell(wire.InputsKeyModifiers, wire.Body{}.U16(wire.LockCaps|wire.LockNum))
		r.expect("3A BA 1E 9E 3A BA")
		if locks, known := r.q.Locks(); !known || locks != (Locks{Caps: true, Num: true}) {
			r.Errorf("lights %+v", locks)
		}

		r.submit(KeyPress(keymap.CapsLock), r.text("a", DefaultPace))
		r.expect("3A BA 1E 9E")
		r.tell(wire.InputsKeyModifiers, wire.Body{}.U16(wire.LockCaps))
		r.submit(r.text("", DefaultPace), r.text("a", DefaultPace))
		r.expect("3A BA 1E 9E 3A BA")
	})
}

func TestAChordGoesOutWholeAndKeepsAHeldModifier(t *testing.T) {
	online(t, func(r *rig) {
		chord := []keymap.Chord{{keymap.LeftCtrl, keymap.LeftAlt, 0x3C}}
		r.submit(Chords(chord, time.Second))
		if _, err := r.q.NewBackgroundOwner().Submit(KeyPress(keymap.Space), nil); err != nil {
			r.Fatal(err)
		}
		if times := r.expect("1D 38 3C BC B8 9D 39 B9"); times[3].Sub(times[2]) != time.Second {
			r.Errorf("held for %v", times[3].Sub(times[2]))
		}
		r.submit(KeyDown(keymap.LeftCtrl), Chords(chord, 0))
		r.expect("1D 38 3C BC B8")
	})
}

func BenchmarkLoneKey(b *testing.B) {
	q := New(func() uint64 { return 0 })
	q.dev = &device{ch: sink{}, batches: true}
	o := q.NewOwner()
	b.ReportAllocs()
	for b.Loop() {
		q.mu.Lock()
		q.dev.pace, q.dev.flow = pace{}, flow{}
		q.mu.Unlock()
		if _, err := o.Submit(KeyPress(keyA), nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCheckLongestText(b *testing.B) {
	text := strings.Repeat("Sixteen letters\n", 4096)
	for b.Loop() {
		if _, err := Text(keymap.US(), text, DefaultPace); err != nil {
			b.Fatal(err)
		}
	}
}

type sink struct{ wire.Channel }

func (sink) Send(uint16, []byte) error { return nil }
