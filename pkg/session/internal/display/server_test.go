package display

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// client is a Set on a real server, which records display 0.
type client struct {
	*Set
	open  func(wire.ChannelID, func(wire.Channel) error)
	leave func()

	mu       sync.Mutex
	messages []wire.Message
}

type recorder struct {
	wire.Channel
	to *client
}

func (r recorder) Read() (wire.Message, error) {
	m, err := r.Channel.Read()
	if err == nil {
		r.to.mu.Lock()
		defer r.to.mu.Unlock()
		r.to.messages = append(r.to.messages, wire.Message{Type: m.Type, Body: slices.Clone(m.Body)})
	}
	return m, err
}

func (c *client) recorded() []wire.Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.messages)
}

func attach(t testing.TB, addr string, o Options) *client {
	c := &client{Set: newSet(o)}
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(t.Context())
	c.leave = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(c.leave)
	var session uint32
	dial := func(id wire.ChannelID) *link.Channel {
		options := link.Options{Channel: id, Session: session}
		if id.Type == wire.ChannelDisplay {
			options.Caps, options.Greeting, options.Eager = Caps(o), o.Greeting, true
		}
		ch := lab.Must(link.Open(ctx, lab.Must(net.Dial("tcp", addr))(t), options))(t)
		context.AfterFunc(ctx, func() { ch.Close() })
		return ch
	}
	c.open = func(id wire.ChannelID, run func(wire.Channel) error) {
		ch := dial(id)
		running.Go(func() {
			if err := run(ch); ctx.Err() == nil {
				t.Errorf("%v: %v", id, err)
			}
		})
	}

	// By the time that it lists the channels, the server has measured the link.
	main := dial(wire.ChannelID{Type: wire.ChannelMain})
	session = wire.NewReader(lab.Must(main.Read())(t).Body).U32()
	lab.Check(t, main.Send(wire.MsgcMainAttachChannels, nil))
	for lab.Must(main.Read())(t).Type != wire.MsgMainChannelsList {
		continue
	}
	running.Go(func() { // a server drops a client that stops answering its pings
		for err := error(nil); err == nil; {
			_, err = main.Read()
		}
	})
	c.open(wire.ChannelID{Type: wire.ChannelDisplay}, func(ch wire.Channel) error { return c.Run(0, recorder{ch, c}) })
	return c
}

// photograph makes a picture that a server takes for one: smooth, with a little grain.
func photograph(size image.Point, seed, grain int) *image.RGBA {
	m, random := image.NewRGBA(image.Rectangle{Max: size}), rand.New(rand.NewPCG(uint64(seed), 0))
	for y := range size.Y {
		for x := range size.X {
			wave := func(a, b float64) uint8 {
				return uint8(120 + 100*math.Sin(float64(x)/a+float64(y)/b+float64(seed)) + float64(random.IntN(grain+1)))
			}
			m.SetRGBA(x, y, color.RGBA{wave(23, 61), wave(-47, 19), wave(31, -37), 255})
		}
	}
	return m
}

func savePNG(t testing.TB, x *lab.X, name string, m image.Image) string {
	path := filepath.Join(x.Dir, name+".png")
	lab.Check(t, os.WriteFile(path, lab.PNG(t, m), 0o600))
	return path
}

func start(t testing.TB, x *lab.X, title, name string, arguments ...string) *lab.Process {
	p := lab.Must(x.Start(name, arguments...))(t)
	lab.Check(t, x.WaitWindow(title))
	return p
}

// scroll opens a terminal, and waits until it has scrolled through some lines.
func scroll(t testing.TB, x *lab.X, geometry string, lines int) {
	script := fmt.Sprintf(`for i in $(seq %d); do printf '\033[3%%dm%%d squared is %%d, or %%x\n' $((i%%7)) $i $((i*i)) $((i*i)); done
		printf '\033]2;scrolled %[1]d\007'; exec sleep 600`, lines)
	start(t, x, fmt.Sprint("scrolled ", lines), "xterm", "+j", "-geometry", geometry, "-e", "sh", "-c", script)
}

// keepBusy shows text, shapes and a photograph, and moves the windows over one another.
func keepBusy(t testing.TB, x *lab.X, photo image.Point, grain int) {
	lab.Must(x.Run("xsetroot", "-mod", "13", "7", "-fg", "#336699", "-bg", "#102030"))(t)
	start(t, x, "photo", "display", "-title", "photo", "-geometry", "+300+40", savePNG(t, x, "photo", photograph(photo, 1, grain)))
	start(t, x, "xeyes", "xeyes", "-fg", "orange", "-geometry", "120x120+60+260")
	scroll(t, x, "44x14+10+10", 60)
	for step := range 3 {
		lab.Must(x.Run("xdotool",
			"search", "--name", "^scrolled", "windowmove", fmt.Sprint(30+70*step), fmt.Sprint(150-45*step),
			"search", "--name", "^xeyes$", "windowmove", fmt.Sprint(350-90*step), fmt.Sprint(90+30*step), "windowraise"))(t)
	}
	hidePointer(t, x)
}

// hidePointer is needed since Xspice paints the pointer into what it sends, and not into its truth.
func hidePointer(t testing.TB, x *lab.X) {
	blank := filepath.Join(x.Dir, "blank.xbm")
	const bitmap = "#define b_width 1\n#define b_height 1\n#define b_x_hot 0\n#define b_y_hot 0\nstatic char b_bits[] = {\n0x00};\n"
	lab.Check(t, os.WriteFile(blank, []byte(bitmap), 0o644))
	lab.Must(x.Run("xsetroot", "-cursor", blank, blank))(t)
	lab.Check(t, x.ParkPointer())
}
