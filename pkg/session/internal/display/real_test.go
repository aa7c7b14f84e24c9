package display

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

type desktopCase struct {
	name    string
	options Options
	server  lab.XOptions
	sends   []string // encodings without which the case would prove nothing
}

var desktopCases = []desktopCase{
	{name: "default", sends: []string{"lz4", "cache", "surface"}},
	{name: "off", options: Options{Compression: wire.CompressionOff}, sends: []string{"bitmap"}},
	{name: "auto-glz", options: Options{Compression: wire.CompressionAutoGLZ}, sends: []string{"glz", "quic"}},
	{name: "auto-lz", options: Options{Compression: wire.CompressionAutoLZ}, sends: []string{"lz", "quic"}},
	{name: "quic", options: Options{Compression: wire.CompressionQUIC}, sends: []string{"quic"}},
	{name: "glz", options: Options{Compression: wire.CompressionGLZ}, sends: []string{"glz"}},
	{name: "lz", options: Options{Compression: wire.CompressionLZ}, sends: []string{"lz"}},
	{name: "lz4", options: Options{Compression: wire.CompressionLZ4}, sends: []string{"lz4"}},
	{
		name: "zlib-glz", options: Options{Compression: wire.CompressionGLZ},
		server: lab.XOptions{Env: []string{"XSPICE_ZLIB_GLZ_WAN_COMPRESSION=always"}}, sends: []string{"zlib_glz"},
	},
	{
		name: "jpeg-alpha", options: Options{Lossy: true},
		server: lab.XOptions{Env: []string{"XSPICE_JPEG_WAN_COMPRESSION=always"}}, sends: []string{"jpeg_alpha"},
	},
}

func (c desktopCase) compare(got, want image.Image) error {
	if c.options.Lossy {
		return resembles(got, want)
	}
	return lab.Diff(got, want)
}

// agree waits until the client shows what the server does, and with -update records how it came to.
func (c desktopCase) agree(t *testing.T, cl *client, server func() (image.Image, error)) {
	lab.Eventually(t, func() error {
		messages := cl.recorded()
		truth, err := server()
		got, ours := cl.picture()
		if err := errors.Join(err, ours); err != nil {
			return err
		}
		if err := c.compare(got, truth); err != nil || !*update || c.name == "" {
			return err
		}
		saveRecording(t, c.name, messages, truth)
		return c.compare(play(t, messages...).shown(t), truth)
	})
	expectImages(t, cl.Set, c.sends...)
}

func TestBusyDesktopEqualsTheXServer(t *testing.T) {
	for _, c := range desktopCases {
		t.Run(c.name, func(t *testing.T) {
			c.server.Size = "640x480"
			x := lab.Xspice(t, c.server)
			cl := attach(t, x.Addr(), c.options)
			keepBusy(t, x, image.Pt(128, 96), 0)
			c.agree(t, cl, x.Picture)
		})
	}
}

var qemuCases = []desktopCase{
	{name: "qemu", sends: []string{"lz4"}},
	{name: "qemu-jpeg", options: Options{Lossy: true, Compression: wire.CompressionQUIC}, sends: []string{"jpeg"}},
}

// This QEMU sends JPEG wherever it may, so the first case also shows that the default forbids it.
func TestQEMUEqualsItsScreendump(t *testing.T) {
	for _, c := range qemuCases {
		t.Run(c.name, func(t *testing.T) {
			vm := lab.Keys(t, lab.Options{Spice: []string{"image-compression=quic", "jpeg-wan-compression=always"}})
			cl := attach(t, vm.Addr(), c.options)
			lab.Check(t, vm.SendKeys("a"))
			vm.ExpectKeys(t, 0x1e, 0x9e)
			c.agree(t, cl, vm.Picture)
		})
	}
}

// Both channels compress against one GLZ window, and the second shows QEMU's own placeholder.
func TestTwoDisplaysOfOneQEMU(t *testing.T) {
	vm := lab.Keys(t, lab.Options{Args: []string{"-device", "secondary-vga,id=second"}})
	cl := attach(t, vm.Addr(), Options{Compression: wire.CompressionGLZ})
	cl.open(wire.ChannelID{Type: wire.ChannelDisplay, ID: 1}, func(ch wire.Channel) error { return cl.Run(1, ch) })
	lab.Check(t, vm.SendKeys("a", "b"))
	vm.ExpectKeys(t, 0x1e, 0x9e, 0x30, 0xb0)
	lab.ExpectPicture(t, vm.Picture, cl.picture)
	lab.ExpectPicture(t, func() (image.Image, error) {
		file := filepath.Join(vm.Dir, "second.png")
		lab.Must(vm.QMP("screendump", map[string]any{"filename": file, "device": "second", "format": "png"}))(t)
		return png.Decode(bytes.NewReader(lab.Must(os.ReadFile(file))(t)))
	}, func() (image.Image, error) { return cl.pixels(screen.ID{Channel: 1}) })
	expectImages(t, cl.Set, "glz")
}

// The lossy client shows that the link is slow enough for the server to give up exactness.
func TestExactOnASlowLink(t *testing.T) {
	for _, c := range []desktopCase{{}, {options: Options{Lossy: true}, sends: []string{"jpeg_alpha"}}} {
		t.Run(fmt.Sprint("lossy=", c.options.Lossy), func(t *testing.T) {
			x := lab.Xspice(t, lab.XOptions{Size: "640x480", NoSurfaces: true, Env: []string{"XSPICE_JPEG_WAN_COMPRESSION=auto"}})
			relay := lab.NewRelay(t, x.Addr(), func(int) (up, down lab.Shape) { return up, lab.Shape{Rate: 6e6 / 8} })
			cl := attach(t, relay.Addr(), c.options)
			keepBusy(t, x, image.Pt(200, 150), 3)
			c.agree(t, cl, x.Picture)
		})
	}
}

// playVideo loops over some frames, and returns them and where they show.
func playVideo(t testing.TB, x *lab.X, size image.Point, grain int) (player *lab.Process, frames []*image.RGBA, at image.Rectangle) {
	arguments := []string{"-title", "video", "-delay", "4", "-borderwidth", "0", "-geometry", "+32+24"}
	for i := range 4 {
		frames = append(frames, photograph(size, i, grain))
		arguments = append(arguments, savePNG(t, x, fmt.Sprint(i), frames[i]))
	}
	hidePointer(t, x)
	return start(t, x, "video", "animate", arguments...), frames, frames[0].Rect.Add(image.Pt(32, 24))
}

var videoServer = lab.XOptions{Size: "640x480", NoSurfaces: true, Env: []string{"XSPICE_STREAMING_VIDEO=all"}}

// A server repaints exactly once a video stops, so the pictures are judged while it plays.
func TestExactWhileVideoPlays(t *testing.T) {
	x := lab.Xspice(t, videoServer)
	cl := attach(t, x.Addr(), Options{})
	player, frames, at := playVideo(t, x, image.Pt(128, 96), 3)
	showing := func() int {
		got := cl.shown(t).Crop(at)
		return slices.IndexFunc(frames, func(f *image.RGBA) bool { return lab.Diff(&got, f) == nil })
	}
	lab.Eventually(t, func() error {
		if showing() < 0 {
			return errors.New("no frame has appeared")
		}
		return nil
	})
	drawn := make(chan struct{}, 1)
	defer cl.screen.OnDraw(func(screen.Draw) {
		select {
		case drawn <- struct{}{}:
		default:
		}
	})()
	for i := range 45 { // a server calls it video after twenty frames
		if <-drawn; showing() < 0 {
			t.Fatalf("picture %d is none of the frames", i)
		}
	}
	lab.Check(t, player.Signal(syscall.SIGSTOP))
	defer player.Kill()
	lab.ExpectPicture(t, x.Picture, cl.picture)
	if stats := cl.Stats(); stats.StreamsCreated != 0 {
		t.Errorf("the server streamed: %+v", stats)
	}
}

// The gateway hides that we have no codec, so the server starts a stream.
func TestExactWhileVideoPlaysBehindAGateway(t *testing.T) {
	x := lab.Xspice(t, videoServer)
	cl := attach(t, lab.NewGateway(t, x.Addr()).Addr(), Options{})
	player, frames, at := playVideo(t, x, image.Pt(128, 96), 3)
	defer player.Kill()
	lab.Eventually(t, func() error {
		before, got := cl.Stats(), cl.shown(t).Crop(at)
		exact := slices.ContainsFunc(frames, func(f *image.RGBA) bool { return lab.Diff(&got, f) == nil })
		if after := cl.Stats(); !exact || len(before.Streams) == 0 || after.StreamsDestroyed != before.StreamsDestroyed {
			return fmt.Errorf("no exact frame while a stream lasts: %+v", after)
		}
		return nil
	})
}

var videoCase = desktopCase{name: "mjpeg", options: Options{Lossy: true}}

func TestLossyVideoIsMJPEG(t *testing.T) {
	x := lab.Xspice(t, videoServer)
	cl := attach(t, x.Addr(), Options{Lossy: true})
	player, _, _ := playVideo(t, x, image.Pt(128, 96), 0)
	defer player.Kill()
	lab.Eventually(t, func() error {
		if stats := cl.Stats(); stats.Frames < 5 || len(stats.Streams) != 1 || stats.Streams[0].Width != 128 {
			return fmt.Errorf("no stream yet: %+v", stats)
		}
		return nil
	})
	lab.Check(t, player.Signal(syscall.SIGSTOP))
	videoCase.agree(t, cl, x.Picture)
	lab.ExpectPicture(t, x.Picture, cl.picture) // the server ends a still stream with exact pixels
	if stats := cl.Stats(); stats.StreamsDestroyed == 0 || stats.FailedFrames != 0 {
		t.Errorf("stats: %+v", stats)
	}
}
