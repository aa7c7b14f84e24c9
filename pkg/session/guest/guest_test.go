package guest_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/screen"
	"github.com/spicectl/spicectl/pkg/session/target"
)

func start(t *testing.T, url string) *session.Session {
	source, err := target.Parse(url, target.Overrides{})
	lab.Check(t, err)
	s := session.Start(source, session.Options{})
	t.Cleanup(s.Close)
	return s
}

func connect(t *testing.T, o guest.Options) (*guest.Guest, *session.Session) {
	g := guest.New(t, o)
	s := start(t, g.URL())
	lab.Check(t, s.Ready(lab.Context(t)))
	lab.Check(t, g.WaitClient(lab.Context(t)))
	return g, s
}

func expectScreen(t *testing.T, g *guest.Guest, s *session.Session, n int) {
	t.Helper()
	lab.Check(t, g.Display(n).Sync(lab.Context(t)))
	var diff error
	lab.Check(t, s.Screen().View(lab.Context(t), screen.ID{Channel: uint8(n)}, func(v *screen.View) {
		diff = lab.Diff(v.Image, g.Display(n).Picture())
	}))
	lab.Check(t, diff)
}

func do(t *testing.T, s *session.Session, jobs ...input.Job) {
	t.Helper()
	owner := s.Input().NewOwner()
	for _, job := range jobs {
		_, err := owner.Do(lab.Context(t), job)
		lab.Check(t, err)
	}
}

func text(t *testing.T, s string) input.Job {
	job, err := input.Text(keymap.US(), s, 0)
	lab.Check(t, err)
	return job
}

func TestAClientFollowsEveryKindOfDraw(t *testing.T) {
	g, s := connect(t, guest.Options{Displays: 2, Width: 650, Height: 490})
	expectScreen(t, g, s, 0)
	scene(g)
	g.Display(1).Fill(image.Rect(1, 2, 30, 40), color.White)
	expectScreen(t, g, s, 0)
	expectScreen(t, g, s, 1)

	for _, size := range []image.Point{{1280, 800}, {8, 8}, {1, 1}, {9, 33}} {
		lab.Check(t, g.Display(0).Resize(size.X, size.Y))
		scene(g)
		expectScreen(t, g, s, 0)
	}
	if g.Display(0).Resize(0, 5) == nil {
		t.Error("an empty size was accepted")
	}
}

func TestDrawPutsTheImageAtThePoint(t *testing.T) {
	g := guest.New(t, guest.Options{})
	want := g.Display(0).Picture()
	part := noise(50, 50).(*image.RGBA).SubImage(image.Rect(10, 20, 40, 50))
	draw.Draw(want, image.Rect(-5, 700, 25, 730), part, part.Bounds().Min, draw.Src)
	g.Display(0).Draw(image.Pt(-5, 700), part)
	lab.Check(t, lab.Diff(g.Display(0).Picture(), want))
}

func TestANewSurfaceStaysUnpaintedWhileHeld(t *testing.T) {
	g, s := connect(t, guest.Options{PaintDelay: time.Millisecond})
	d := g.Display(0)
	expectScreen(t, g, s, 0)
	d.Sleep(true)
	lab.Check(t, d.Sync(lab.Context(t)))
	if got := s.Screen().Surfaces(); len(got) != 0 {
		t.Errorf("asleep, the client has %v", got)
	}

	release := d.HoldPaint()
	d.Sleep(false)
	g.Print("meanwhile")
	ch, err := g.Channel(lab.Context(t), guest.DisplayChannel(0))
	lab.Check(t, err)
	lab.Check(t, ch.Ping(lab.Context(t)))
	if got := s.Screen().Surfaces(); len(got) != 0 {
		t.Errorf("while held, the client has %v", got)
	}
	release()
	expectScreen(t, g, s, 0)
}

func TestEveryPrintableCharacterIsEchoed(t *testing.T) {
	var all strings.Builder
	for c := ' '; c <= '~'; c++ {
		all.WriteRune(c)
	}
	typed := all.String() + "\tend\n"
	for _, o := range []guest.Options{{}, {FullHeaders: true, Locks: guest.CapsLock}} {
		g, s := connect(t, o)
		do(t, s, text(t, typed))
		if got, err := g.WaitText(lab.Context(t), len(typed)); got != typed {
			t.Fatalf("got %q, %v", got, err)
		}
		printed := guest.New(t, o)
		printed.Print(typed + "> ")
		lab.Check(t, lab.Diff(g.Display(0).Picture(), printed.Display(0).Picture()))
		expectScreen(t, g, s, 0)
	}
}

func TestBackspaceErasesWhatWasTypedAndNotThePrompt(t *testing.T) {
	g, s := connect(t, guest.Options{Width: 32})
	before := g.Display(0).Picture()
	do(t, s, text(t, "wraps"))
	_, err := g.WaitText(lab.Context(t), 5)
	lab.Check(t, err)
	if lab.Diff(g.Display(0).Picture(), before) == nil {
		t.Fatal("typing drew nothing")
	}
	do(t, s, slices.Repeat([]input.Job{input.KeyPress(0x0E)}, 7)...)
	_, err = g.WaitText(lab.Context(t), 12)
	lab.Check(t, err)
	lab.Check(t, lab.Diff(g.Display(0).Picture(), before))
}

func TestTheCursorBlinks(t *testing.T) {
	_, s := connect(t, guest.Options{Blink: time.Millisecond})
	cells := make(chan image.Rectangle, 1)
	defer s.Screen().OnDraw(func(d screen.Draw) {
		if d.Area.Dx() < 100 && len(cells) == 0 {
			cells <- d.Changed
		}
	})()
	for range 2 {
		if got, want := <-cells, image.Rect(16, 32, 24, 48); got != want {
			t.Errorf("%v changed, want %v", got, want)
		}
	}
}

func TestKeysAreRecordedAndReported(t *testing.T) {
	strokes := make(chan string, 4)
	g, s := connect(t, guest.Options{OnKey: func(code uint16, down bool) { strokes <- fmt.Sprintf("%X %v", code, down) }})
	do(t, s, input.KeyPress(0xE04B), input.KeyPress(keymap.CapsLock))
	if got, err := g.WaitKeys(lab.Context(t), 6); fmt.Sprintf("% X", got) != "E0 4B E0 CB 3A BA" || len(g.KeyTimes()) != 6 {
		t.Errorf("got % X, %v", got, err)
	}
	if got := fmt.Sprint([]string{<-strokes, <-strokes, <-strokes, <-strokes}); got != "[E04B true E04B false 3A true 3A false]" {
		t.Errorf("OnKey saw %s", got)
	}
	if g.Forget(); g.Locks() != guest.CapsLock || len(g.Keys()) != 0 {
		t.Errorf("locks %v, keys % X", g.Locks(), g.Keys())
	}
}

func TestClipboardAndResizeThroughTheAgent(t *testing.T) {
	g, s := connect(t, guest.Options{})
	copies := make(chan int, 1)
	defer s.OnCopy(func(n int) { copies <- n })()
	for round := range 2 { // the second agent needs fresh tokens
		g.AttachAgent()
		lab.Check(t, g.WaitAgent(lab.Context(t)))
		long := strings.Repeat(fmt.Sprint("é", round), 100_000)
		lab.Check(t, s.SetClipboard(lab.Context(t), long))
		if got, err := g.Paste(lab.Context(t)); got != long {
			t.Fatalf("the guest pasted %d bytes, %v", len(got), err)
		}
		g.Copy(long + "!")
		<-copies
		if got, _ := s.Clipboard(); got != long+"!" {
			t.Fatalf("the client has %d bytes", len(got))
		}
		g.DetachAgent()
	}
	g.AttachAgent()
	_, err := s.Resize(image.Pt(800, 600))
	lab.Check(t, err)
	if got, err := g.WaitMonitors(lab.Context(t), 1); fmt.Sprint(got) != "[[(0,0)-(800,600)]]" || g.Display(0).Picture().Rect.Dx() != 800 {
		t.Fatalf("got %v, %v", got, err)
	}
	expectScreen(t, g, s, 0)
}

func TestOnlyTheRightTicketEvicts(t *testing.T) {
	g := guest.New(t, guest.Options{Password: "right"})
	first := start(t, g.URL()+"?password=right")
	lab.Check(t, first.Ready(lab.Context(t)))
	if err := start(t, g.URL()+"?password=wrong").Ready(lab.Context(t)); !errors.Is(err, session.ErrTicket) {
		t.Fatalf("a wrong ticket gave %v", err)
	}
	_, err := first.RoundTrip(lab.Context(t))
	lab.Check(t, err)

	g.SetPassword("new")
	second := start(t, g.URL()+"?password=new")
	lab.Check(t, second.Ready(lab.Context(t)))
	<-first.Done()
	if g.SwitchHost(5900); g.Clients() != 2 {
		t.Errorf("%d clients, want 2", g.Clients())
	}
	<-second.Done()
	if reason := second.Status().Reason; !errors.Is(reason, session.ErrMigrated) {
		t.Errorf("it ended with %v", reason)
	}
	lab.Check(t, g.WaitNoClient(lab.Context(t)))
}

func TestCloseEndsWaitsAndTheSession(t *testing.T) {
	g, s := connect(t, guest.Options{Displays: -1})
	go g.Close()
	if _, err := g.WaitKeys(lab.Context(t), 1); !errors.Is(err, guest.ErrClosed) {
		t.Errorf("got %v", err)
	}
	<-s.Done()
}

func TestLightsSetInTheGuestReachTheClient(t *testing.T) {
	g, s := connect(t, guest.Options{})
	g.SetLocks(guest.NumLock | guest.ScrollLock)
	lab.Eventually(t, func() error {
		if got, _ := s.Input().Locks(); got != (input.Locks{Num: true, Scroll: true}) {
			return fmt.Errorf("the lights are %+v", got)
		}
		return nil
	})
}
