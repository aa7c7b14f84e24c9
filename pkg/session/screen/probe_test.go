package screen

import (
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

// probe presses a key whose reaction comes after a delay.
func (r *rig) probe(w Watch, delay time.Duration, react func()) (Latency, error) {
	return r.Probe(r.t.Context(), w, func(sending func()) error {
		r.BeforeInput()
		sending()
		time.AfterFunc(delay, react)
		return nil
	})
}

func TestProbesAreTrueOnARestlessScreen(t *testing.T) {
	tick := func(period time.Duration) func(*rig) {
		return func(r *rig) {
			r.every(period, func(n int) {
				digits := 1 + (10-n%10)/10 // every tenth tick changes two
				r.fill(box(600-8*digits, 300, 8*digits, 16), uint32(n))
			})
		}
	}
	for name, c := range map[string]struct {
		strips, blinking bool
		start            func(*rig)
	}{
		"still":              {},
		"a cursor":           {blinking: true},
		"a cursor in strips": {blinking: true, strips: true},
		"a clock":            {start: tick(time.Second)},
		"a spinner":          {start: tick(130 * ms), blinking: true},
		"a video":            {start: func(r *rig) { r.every(40*ms, func(n int) { r.fill(box(300, 100, 60, 40), uint32(n)) }) }},
	} {
		t.Run(name, func(t *testing.T) {
			onScreen(t, func(t *testing.T, r *rig) {
				con, rng := newConsole(r, c.strips, c.blinking), rand.New(rand.NewPCG(1, 2))
				con.write(2) // the next cell's cursor is cut in two
				if c.start != nil {
					c.start(r)
				}
				for i := range 60 {
					delay := 100*ms + time.Duration(rng.Int64N(int64(200*ms)))
					got, err := r.probe(all, delay, func() { con.write(1 - i%2*2) })
					if err != nil || got.Took != delay {
						t.Fatalf("probe %d: got %+v, %v; want %v", i, got, err, delay)
					}
					time.Sleep(time.Duration(rng.Int64N(int64(300 * ms))))
				}
				if took := time.Since(r.start); took > 30*time.Second {
					t.Errorf("the probes were held up: %v", took)
				}
				_, err := r.probe(all, 0, func() {})
				lab.ExpectError(t, err, ErrTimeout, "the key changed no pixel")
			})
		})
	}
}

func TestAProbeDoesNotTakeAnEarlierInputsReaction(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		con := newConsole(r, false, false)
		for range 3 {
			r.BeforeInput()
			time.AfterFunc(400*ms, func() { con.write(1) })
			time.Sleep(150 * ms)
			if got, err := r.probe(all, 400*ms, func() { con.write(1) }); err != nil || got.Took != 400*ms {
				t.Fatalf("got %+v, %v", got, err)
			}
		}
	})
}

func TestAProbeJustAfterOutputHasStopped(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		for n := range uint32(30) {
			r.fill(box(0, 0, 100, 100), n)
			time.Sleep(200 * ms)
		}
		if got, err := r.probe(all, 20*ms, func() { r.fill(box(0, 0, 8, 8), red) }); err != nil || got.Took != 20*ms {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func TestAScreenThatIsNeverCalmGetsNoKey(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		r.every(300*ms, func(n int) { r.fill(box(n*4%600, 300, 2, 2), red) })
		_, err := r.probe(all, 0, func() { t.Error("the key was pressed") })
		lab.ExpectError(t, err, ErrTimeout, "give a region")

		top := Watch{Region: box(0, 0, 640, 100), Timeout: time.Second}
		if got, err := r.probe(top, 700*ms, func() { r.fill(box(0, 0, 8, 8), red) }); err != nil || got.Took != 700*ms || got.Box != box(0, 0, 8, 8) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func TestAKeyThatChangesTheMode(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		if got, err := r.probe(all, 80*ms, func() { r.mode(64, 48) }); err != nil || got.Took != 80*ms {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

// Linux's console shows no cursor until its first character.
func TestAKeyThatWakesTheCursorSpoilsNoLaterProbe(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		con := newConsole(r, false, false)
		wake := sync.OnceFunc(func() { r.every(200*ms, func(int) { con.update(func() { con.lit = !con.lit }) }) })
		for i := range 10 {
			if got, err := r.probe(all, 150*ms, func() { con.write(1); wake() }); err != nil || got.Took != 150*ms {
				t.Fatalf("probe %d: got %+v, %v", i, got, err)
			}
		}
	})
}
