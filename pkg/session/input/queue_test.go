package input

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/internal/notify"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

func TestInputWaitsForTheChannel(t *testing.T) {
	offline(t, func(r *rig) {
		r.submit(KeyPress(keyA), r.text("b", DefaultPace))
		r.pass(time.Minute)
		if _, known := r.q.Locks(); known {
			r.Error("the lights are known without a channel")
		}
		r.connect(false, 0)
		r.expect("1E 9E 30 B0")
	})
}

func TestAFullQueueRefusesAndRecovers(t *testing.T) {
	for name, fill := range map[string]func(*rig){
		"jobs": func(r *rig) {
			for range maxJobs {
				r.submit(KeyDown(keyA))
			}
		},
		"items": func(r *rig) { r.submit(r.text(strings.Repeat("a", maxItems), DefaultPace)) },
	} {
		offline(t, func(r *rig) {
			fill(r)
			if _, err := r.o.Submit(KeyDown(keyB), func(Sent, error) { r.Error("a refused job was reported") }); !errors.Is(err, ErrFull) {
				r.Errorf("full of %s: %v", name, err)
			}
			r.q.Suspend(errGone)
			r.q.Resume()
			fill(r)
		})
	}
}

func TestABarrierWaitsForEarlierInputOnly(t *testing.T) {
	online(t, func(r *rig) {
		if !notify.Closed(r.q.Barrier()) {
			r.Error("the barrier of an empty queue is shut")
		}
		r.submit(r.text("aa", time.Second))
		dropped := r.submit(KeyPress(keyB))
		barrier := r.q.Barrier()
		_ = r.cancel(dropped)
		r.submit(r.text("bb", time.Minute))
		if r.pass(999 * time.Millisecond); notify.Closed(barrier) {
			r.Error("passed during earlier typing")
		}
		if r.pass(time.Millisecond); !notify.Closed(barrier) {
			r.Error("held up by later typing")
		}
	})
}

func TestSentHasTheFrameFromJustBeforeTheFirstMessage(t *testing.T) {
	online(t, func(r *rig) {
		r.frame.Store(1)
		r.submit(r.text("aa", time.Second))
		var hooked time.Time
		second := r.submit(r.text("bb", time.Second).Before(func() { hooked = time.Now() }))
		r.frame.Store(2)
		r.pass(1500 * time.Millisecond)
		r.frame.Store(3)
		sent := r.expectEnd(second, nil)
		times := r.expect("1E 9E 1E 9E 30 B0 30 B0")
		if sent.Frame != 2 || sent.At != times[4] || hooked != times[4] || sent.End != times[7] || r.q.Last() != sent {
			r.Errorf("sent %+v, last %+v, hook at %v, bytes at %v", sent, r.q.Last(), hooked, times)
		}

		r.submit(KeyDown(keyA))
		last := r.q.Last()
		r.pass(time.Second)
		r.leave()
		_, _ = r.q.NewBackgroundOwner().Do(r.Context(), KeyPress(keymap.Space))
		if last.Serial <= sent.Serial || r.q.Last() != last {
			r.Errorf("the last input is %+v, want %+v", r.q.Last(), last)
		}
	})
}

func TestCloseReleasesEverything(t *testing.T) {
	offline(t, func(r *rig) {
		r.connect(true, wire.LockCaps)
		r.submit(KeyDown(keymap.LeftCtrl), KeyDown(keyB))
		typing, enter := r.submit(r.text("aa", time.Minute)), r.submit(KeyPress(keymap.Enter))
		r.q.Close(errGone)
		r.expectNow("1D 30 9D 3A BA 1E 9E 3A BA B0")
		r.expectEnd(typing, errGone)
		r.expectEnd(enter, errGone)
		r.q.Resume()
		if _, err := r.o.Submit(KeyPress(keyA), nil); !errors.Is(err, errGone) {
			r.Errorf("input after Close: %v", err)
		}
	})
}

func TestAStalledServerHoldsUpNeitherReadersNorClose(t *testing.T) {
	online(t, func(r *rig) {
		typing := r.submit(r.text("aaa", time.Second))
		stall := make(chan struct{})
		defer close(stall)
		r.set(func() { r.stall = stall })
		r.pass(time.Minute)
		r.submit(KeyPress(keyB))
		r.tell(wire.InputsKeyModifiers, wire.Body{}.U16(wire.LockNum))
		if locks, _ := r.q.Locks(); !locks.Num {
			r.Error("the report was not read")
		}
		r.q.Close(errGone)
		r.expectEnd(typing, errGone)
	})
}

func TestAButtonThatWasLeftDownIsReleasedOnTheNextConnection(t *testing.T) {
	online(t, func(r *rig) {
		r.submit(ButtonDown(Right))
		r.expect("+3/4")
		for _, want := range []string{"-3/0 1E 9E", "1E 9E"} {
			for range 2 { // the first attempt gets no inputs channel
				r.q.Suspend(errGone)
				r.q.Resume()
			}
			r.submit(KeyPress(keyA))
			r.connect(true, 0)
			r.expect(want)
		}
	})
}

func TestNothingCarriesOverToTheNextConnection(t *testing.T) {
	online(t, func(r *rig) {
		r.submit(KeyDown(keyB))
		typing := r.submit(r.text("aaa", time.Minute))
		r.q.Suspend(errGone)
		r.expectEnd(typing, errGone)
		if _, err := r.o.Submit(KeyPress(keyA), nil); !errors.Is(err, errGone) {
			r.Errorf("input between connections: %v", err)
		}
		r.q.Resume()
		r.submit(KeyPress(keyLeft))
		r.connect(true, 0)
		r.leave()
		r.expectNow("E0 4B E0 CB")
	})
}

func TestAFailedWriteFailsTheJobAndWhatIsBehindIt(t *testing.T) {
	online(t, func(r *rig) {
		typing, enter := r.submit(r.text("aaa", time.Second)), r.submit(KeyPress(keymap.Enter))
		r.set(func() { r.fault = io.ErrClosedPipe })
		r.expectEnd(typing, io.ErrClosedPipe)
		r.expectEnd(enter, io.ErrClosedPipe)
	})
}

// FuzzRun feeds the channel messages of any type and length.
func FuzzRun(f *testing.F) {
	f.Add([]byte{wire.InputsInit, 2, 4, 0, wire.InputsMotionAck, 0, wire.InputsInit, 2, 0, 0})
	f.Add([]byte{wire.InputsKeyModifiers, 1, 7})
	f.Fuzz(func(t *testing.T, script []byte) {
		s := &server{in: make(chan wire.Message, len(script))}
		want := io.EOF
		for len(script) >= 2 {
			kind, n := uint16(script[0]), min(int(script[1]), len(script)-2)
			if n < 2 && (kind == wire.InputsInit || kind == wire.InputsKeyModifiers) {
				want = wire.ErrMalformed
			}
			s.in <- wire.Message{Type: kind, Body: script[2 : 2+n]}
			script = script[2+n:]
		}
		close(s.in)
		if err := New(func() uint64 { return 0 }).Run(s); !errors.Is(err, want) {
			t.Errorf("Run ended with %v, want %v", err, want)
		}
	})
}

func TestNothingPassesAReservedPlace(t *testing.T) {
	online(t, func(r *rig) {
		first, _ := r.o.Reserve()
		second, _ := r.o.Reserve()
		r.submit(KeyPress(keyB))
		second.Fill(Job{})
		r.expect("")
		first.Fill(KeyPress(keyA))
		r.expectNow("1E 9E 30 B0")

		cancelled, _ := r.o.Reserve()
		_ = r.cancel(cancelled)
		cancelled.Fill(KeyPress(keyA))
		r.expect("")
	})
}
