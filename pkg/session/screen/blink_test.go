package screen

import (
	"image"
	"sync"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

func TestABlinkingBlockIsStill(t *testing.T) {
	for _, period := range []time.Duration{200 * ms, 500 * ms, 800 * ms} {
		onScreen(t, func(t *testing.T, r *rig) {
			before := r.now()
			r.blink(box(80, 32, 8, 16), period)
			_, err := r.WaitStill(t.Context(), all, Stillness{Since: before, Quiet: time.Second})
			lab.Check(t, err)
			r.expectClock(2*period + time.Second)
			r.BeforeInput()
			r.expectNoChange(all, before)

			time.AfterFunc(ms, func() { r.fill(box(80, 32, 8, 16), red) })
			r.expectChange(all, r.now(), box(80, 32, 8, 16))
		})
	}
}

func TestWhatIsNoCursor(t *testing.T) {
	cell := box(80, 32, 8, 16)
	for name, start := range map[string]func(*rig){
		"a large light": func(r *rig) { r.blink(box(0, 0, 100, 20), 300*ms) },
		"a flicker":     func(r *rig) { r.blink(cell, 50*ms) },
		"typing and erasing": func(r *rig) {
			r.every(300*ms, func(n int) {
				r.BeforeInput()
				r.fill(cell, [2]uint32{navy, grey}[n%2])
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			onScreen(t, func(t *testing.T, r *rig) {
				start(r)
				_, err := r.WaitStill(t.Context(), all, Stillness{Since: r.now(), Quiet: 500 * ms})
				lab.ExpectError(t, err, ErrTimeout, "keeps changing")
			})
		})
	}
}

// console is a line of text with an underline cursor, drawn as one box for each update or, like
// QEMU's VGA text, in cells of nine pixels that are cut into strips.
type console struct {
	*rig
	mu          sync.Mutex
	text, caret int
	lit, strips bool
}

func newConsole(r *rig, strips, blinking bool) *console {
	c := &console{rig: r, strips: strips}
	if blinking {
		r.every(200*ms, func(int) { c.update(func() { c.lit = !c.lit }) })
	}
	return c
}

func (c *console) update(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	cell, strip := 8, 128
	if c.strips {
		cell, strip = 9, stripWidth
	}
	for x := 0; x < 128; x += strip {
		c.paint(box(x, 0, strip, 16), func(x, y int) uint32 {
			if x/cell < c.text && y > 3 && y < 12 && (x+y)%2 == 0 || c.lit && x/cell == c.caret && y >= 14 {
				return grey
			}
			return navy
		})
	}
}

func (c *console) write(n int) { c.update(func() { c.text += n; c.caret = c.text }) }

func TestACursorIsKnownWhereverItGoes(t *testing.T) {
	for _, strips := range []bool{false, true} {
		onScreen(t, func(t *testing.T, r *rig) {
			c := newConsole(r, strips, true)
			time.Sleep(1010 * ms) // lit
			for range 8 {
				r.BeforeInput()
				c.write(1)
				r.BeforeInput()
				r.expectNoChange(Watch{Timeout: 2 * time.Second}, r.now())
			}
			for _, by := range []int{-1, 1, -1} {
				since := Since{Frame: r.BeforeInput()}
				c.update(func() { c.caret += by })
				if _, err := r.WaitChange(t.Context(), Watch{}, since); err != nil {
					t.Errorf("a cursor that moves is no change: %v", err)
				}
			}
		})
	}
}

func TestAWaitForAPictureSeesBlinks(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		r.blink(box(8, 8, 8, 16), 200*ms)
		time.Sleep(810 * ms)
		lit := image.NewGray(box(0, 0, 8, 16))
		for i := range lit.Pix {
			lit.Pix[i] = grey & 0xff
		}
		_, err := r.WaitImage(t.Context(), all, needleOf(t, lit))
		lab.Check(t, err)
		r.expectClock(time.Second)
	})
}
