package display

import (
	"errors"
	"image"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// workloads record a real server afresh, so that nothing can be tuned to their bytes.
var workloads = []struct {
	name   string
	record func(*testing.B, Options) []wire.Message
}{
	{"desktop", func(b *testing.B, o Options) []wire.Message {
		x := lab.Xspice(b, lab.XOptions{Size: "1920x1080"})
		defer x.Stop()
		cl := attach(b, x.Addr(), o)
		defer cl.leave()
		keepBusy(b, x, image.Pt(1024, 768), 6)
		scroll(b, x, "160x60+200+100", 1500)
		lab.ExpectPicture(b, x.Picture, cl.picture)
		return cl.recorded()
	}},
	{"video", func(b *testing.B, o Options) []wire.Message {
		x := lab.Xspice(b, lab.XOptions{NoSurfaces: true})
		defer x.Stop()
		cl := attach(b, x.Addr(), o)
		defer cl.leave()
		playVideo(b, x, image.Pt(640, 480), 6)
		time.Sleep(5 * time.Second)
		return cl.recorded()
	}},
	{"console", func(b *testing.B, o Options) []wire.Message {
		vm := lab.Linux(b, lab.Options{VGA: "std"})
		defer vm.Stop()
		cl := attach(b, vm.Addr(), o)
		defer cl.leave()
		lab.Check(b, vm.SendKeys("s", "e", "q", "spc", "9", "9", "9", "9", "9", "ret"))
		time.Sleep(3 * time.Second)
		return cl.recorded()
	}},
}

// BenchmarkAgainstSpiceGTK replays one recording over TCP to spicectl and to spice-gtk in turn.
// It reports the median CPU time of each whole process, from the first message to the last.
// The floor is spicectl receiving the same bytes as messages that it ignores.
func BenchmarkAgainstSpiceGTK(b *testing.B) {
	lab.Need(b, "spicy-stats")
	program := filepath.Join(b.TempDir(), "spicectl")
	lab.Check(b, lab.Build(filepath.Dir(program), "../../../../cmd/spicectl"))
	for _, w := range workloads {
		for _, name := range []string{"lz4", "lz", "glz", "quic", "off"} {
			b.Run(w.name+"/"+name, func(b *testing.B) {
				compareCPU(b, program, w.record(b, Options{Compression: lab.Must(ParseCompression(name))(b)}))
			})
		}
	}
}

func compareCPU(b *testing.B, program string, messages []wire.Message) {
	spicectl := func(g *guest.Guest) *exec.Cmd {
		return exec.Command(program, "--direct", g.Addr(), "--headless", "--control-socket", lab.SocketPath(b))
	}
	spiceGTK := func(g *guest.Guest) *exec.Cmd { return exec.Command("spicy-stats", "--uri", g.URL()) }
	ignored := slices.Clone(messages)
	for i := range ignored {
		ignored[i].Type = wire.DisplayQuality
	}
	var ours, theirs, floor []float64
	for b.Loop() {
		ours = append(ours, replayTo(b, messages, spicectl))
		theirs = append(theirs, replayTo(b, messages, spiceGTK))
		floor = append(floor, replayTo(b, ignored, spicectl))
	}
	median := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(messages)), "messages")
	b.ReportMetric(median(ours), "spicectl-ms")
	b.ReportMetric(median(theirs), "spice-gtk-ms")
	b.ReportMetric(median(ours)/median(theirs), "ratio")
	b.ReportMetric(median(floor), "floor-ms")
}

func replayTo(b *testing.B, messages []wire.Message, client func(*guest.Guest) *exec.Cmd) (milliseconds float64) {
	g := guest.New(b, guest.Options{Blank: true})
	defer g.Close()
	p := lab.Spawn(b, client(g))
	defer p.Kill()
	lab.Check(b, g.WaitClient(b.Context()))
	ch := lab.Must(g.Channel(b.Context(), guest.DisplayChannel(0)))(b)
	lab.Check(b, ch.Ping(b.Context()))
	before := lab.Must(p.CPUTime())(b)
	for _, m := range messages {
		ch.Send(m.Type, m.Body)
	}
	lab.Check(b, ch.Ping(b.Context()))
	return (lab.Must(p.CPUTime())(b) - before).Seconds() * 1000
}

// BenchmarkRecordings is decoding and drawing alone, for profiles.
func BenchmarkRecordings(b *testing.B) {
	for _, c := range slices.Concat(desktopCases, qemuCases, []desktopCase{videoCase}) {
		b.Run(c.name, func(b *testing.B) {
			messages, _ := loadRecording(b, c.name)
			b.ReportAllocs()
			for b.Loop() {
				play(b, messages...)
			}
		})
	}
}

// repeater says a start once and then a loop of messages, and calls lap before each round.
type repeater struct {
	script
	loop []wire.Message
	lap  func() bool
}

func (r *repeater) Read() (wire.Message, error) {
	if len(r.messages) == 0 && r.lap() {
		r.messages = r.loop
	}
	return r.script.Read()
}

func TestScrollingAllocatesNothing(t *testing.T) {
	box := image.Rect(0, 0, 64, 64)
	ch := &repeater{loop: list(
		message(wire.DisplayCopyBits, 0, box, clipTo(box.Inset(9), box.Add(image.Pt(30, 0))), image.Pt(0, 16)),
		fillRect(0, box.Inset(20), 7), copyImage(0, row(2), words(0, 0, 1, 2)), copyImage(0, row(1), cached(7)),
		message(wire.DisplayDrawAlphaBlend, 0, row(1), noClip, uint8(0), uint8(99), cached(7), row(1)),
	)}
	ch.messages = slices.Concat(list(primary(64, 64), keep7(5)), ch.loop)
	// Counts are the whole process's, and the race detector makes pools forget, so some rounds
	// do allocate. An allocation in a draw would leave no round free.
	var laps, free int
	var before, after runtime.MemStats
	ch.lap = func() bool {
		if runtime.ReadMemStats(&after); after.Mallocs == before.Mallocs {
			free++
		}
		before, laps = after, laps+1
		return laps <= 100
	}
	if err := newSet(Options{}).Run(0, ch); !errors.Is(err, io.EOF) || free == 0 {
		t.Errorf("%d of %d rounds allocated nothing, and the channel ended with %v", free, laps, err)
	}
}
