package input

import (
	"context"
	"errors"
	"image"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

func (r *rig) cancel(t *Ticket) error {
	ctx, cancel := context.WithCancel(r.Context())
	cancel()
	_, err := t.Wait(ctx)
	return err
}

func TestLeavingDeliversKeysAndThenReleasesItsOwn(t *testing.T) {
	online(t, func(r *rig) {
		if _, err := r.q.NewOwner().Submit(KeyDown(keymap.LeftAlt), nil); err != nil {
			r.Fatal(err)
		}
		r.submit(KeyDown(keymap.LeftCtrl), ButtonDown(Left), KeyPress(keyLeft), KeyPress(keyLeft), KeyPress(keyLeft))
		r.leave()
		r.expectNow("38 1D +1/1" + strings.Repeat(" E0 4B E0 CB", 3) + " -1/0 9D")
		if _, err := r.o.Submit(KeyPress(keyA), nil); !errors.Is(err, ErrStopped) {
			r.Errorf("input after leaving: %v", err)
		}
	})
}

func TestLeavingStopsTypingAndWhatIsBehindIt(t *testing.T) {
	online(t, func(r *rig) {
		r.submit(KeyDown(keymap.LeftMeta))
		typing := r.submit(r.text("abababab", time.Minute))
		enter := r.submit(KeyPress(keymap.Enter))
		other, _ := r.q.NewOwner().Submit(KeyPress(keymap.Space), nil)
		r.pass(90 * time.Second)
		start := time.Now()
		r.leave()
		if took := time.Since(start); took > 100*time.Millisecond {
			r.Errorf("leaving took %v", took)
		}
		if sent := r.expectEnd(typing, ErrStopped); sent.Chars != 2 {
			r.Errorf("%d characters", sent.Chars)
		}
		r.expectEnd(enter, ErrStopped)
		r.expectEnd(other, nil)
		r.expect("E0 5B E0 DB 1E 9E 30 B0 39 B9")
	})
}

func TestLeavingBeforeTheChannelIsUpDoesNotWait(t *testing.T) {
	offline(t, func(r *rig) {
		r.submit(KeyDown(keymap.LeftCtrl), KeyPress(keyA), r.text("b", DefaultPace), KeyPress(keymap.Enter))
		r.leave()
		r.o = r.q.NewOwner()
		r.submit(KeyPress(keyB))
		r.connect(true, 0)
		r.expect("1D 1E 9E 9D 30 B0")
	})
}

func TestCancellingFinishesTheCharacterAndRestoresTheKeyboard(t *testing.T) {
	offline(t, func(r *rig) {
		r.connect(true, wire.LockCaps)
		german, _ := LayoutNamed("de")
		job, err := Text(german, "ÊÊÊ", DefaultPace)
		if err != nil {
			r.Fatal(err)
		}
		r.submit(KeyDown(keymap.LeftCtrl))
		if err := r.cancel(r.submit(job)); !errors.Is(err, ErrStopped) {
			r.Fatal(err)
		}
		r.expect("1D 9D 3A BA 29 A9 2A 12 92 AA 3A BA 1D")
	})
}

func TestCancellingKeepsOnlyTheReleasesBehindIt(t *testing.T) {
	online(t, func(r *rig) {
		r.submit(KeyDown(keymap.LeftCtrl))
		held := r.submit(Chords([]keymap.Chord{{keymap.LeftAlt, keyA}, {keyB}}, time.Minute))
		r.submit(KeyPress(keymap.Enter), KeyDown(keyB), KeyUp(keyB), KeyUp(keymap.LeftCtrl))
		_ = r.cancel(held)
		r.pass(time.Second)
		r.expectNow("1D 38 1E 9E B8 9D")
		r.submit(KeyPress(keyB))
		r.expect("30 B0")
	})
}

func TestCancellingAfterTheEndChangesNothing(t *testing.T) {
	online(t, func(r *rig) {
		first := r.submit(KeyPress(keyA))
		r.submit(r.text("bb", time.Second))
		if err := r.cancel(first); err != nil {
			r.Error(err)
		}
		r.expect("1E 9E 30 B0 30 B0")
	})
}

func TestReleaseAllStopsEveryOwner(t *testing.T) {
	online(t, func(r *rig) {
		r.submit(KeyDown(keymap.LeftCtrl), KeyDown(keyB), ButtonDown(Right))
		typing := r.submit(r.text("aaa", time.Minute))
		for range maxJobs - 1 {
			r.pass(time.Millisecond)
			r.submit(KeyUp(keyLeft))
		}
		release, err := r.q.NewOwner().ReleaseAll()
		if err != nil {
			r.Fatal(err)
		}
		r.expectEnd(release, nil)
		r.expectNow("1D 30 +3/4 9D 1E 9E -3/0 B0")
		r.expectEnd(typing, ErrStopped)
	})
}

// Whatever owners do, and whenever they stop, nothing is down once they have all left, Caps
// Lock is as it was, and every job has been reported once.
func TestNothingStaysDown(t *testing.T) {
	for seed := range uint64(200) {
		offline(t, func(r *rig) {
			rng := rand.New(rand.NewPCG(seed, 0))
			r.connect(seed%2 == 0, wire.LockCaps)
			r.setMode(true)
			keys := []keymap.Code{keymap.LeftCtrl, keymap.LeftShift, keyA, keyB}
			owners := []*Owner{r.o, r.q.NewOwner(), r.q.NewOwner()}
			var tickets []*Ticket
			reports := make(chan struct{}, 100)
			for range 40 {
				key, i := keys[rng.IntN(len(keys))], rng.IntN(len(owners))
				jobs := []Job{
					KeyDown(key), KeyUp(key), KeyPress(key), r.text("aB:", DefaultPace), r.text("AbA", 0), ButtonDown(Left),
					Chords([]keymap.Chord{{keymap.LeftAlt, key}}, time.Second/10),
					Click(nil, Right, 2, keymap.Chord{keymap.LeftShift}), MoveBy(image.Pt(1, 1)),
				}
				switch n := rng.IntN(len(jobs) + 4); {
				case n < len(jobs):
					ticket, _ := owners[i].Submit(jobs[n], func(Sent, error) { reports <- struct{}{} })
					tickets = append(tickets, ticket)
				case n == len(jobs):
					leaver := owners[i]
					owners[i] = r.q.NewOwner()
					go func() { _ = leaver.Leave(r.Context()) }()
				case n == len(jobs)+1:
					_, _ = owners[i].ReleaseAll()
				case len(tickets) > 0:
					_ = r.cancel(tickets[rng.IntN(len(tickets))])
				}
				r.pass(time.Duration(rng.IntN(60)) * time.Millisecond)
			}
			for _, r.o = range owners {
				r.leave()
			}
			r.pass(time.Hour)
			log, _ := r.take()
			for down, up := range map[string]string{"1D": "9D", "2A": "AA", "38": "B8", "1E": "9E", "30": "B0", "27": "A7", "3A": "BA", "+1": "-1", "+3": "-3"} {
				if strings.LastIndex(log, down) > strings.LastIndex(log, up) {
					r.Errorf("seed %d leaves %s down: %s", seed, down, log)
				}
			}
			if strings.Count(log, "3A")%2 != 0 || len(reports) != len(tickets) || r.q.items != 0 {
				r.Errorf("seed %d: %d reports of %d jobs, %d items left: %s", seed, len(reports), len(tickets), r.q.items, log)
			}
		})
	}
}
