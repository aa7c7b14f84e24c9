package e2e

import (
	"bufio"
	"bytes"
	"encoding/base64"
	bin "encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

// capped is a daemon that is killed if it asks for more than 512 MiB, and a raw client.
type capped struct {
	*served
	guest *guest.Guest
	conn  net.Conn
	r     *bufio.Reader
}

func startCapped(t testing.TB, o guest.Options) *capped {
	c := &capped{served: &served{Socket: lab.SocketPath(t)}, guest: guest.New(t, o)}
	c.Process = lab.Spawn(t, newShell(t).command("ulimit -d 524288; exec spicectl "+c.guest.URL()+" --control-socket "+c.Socket))
	c.connect(t)
	return c
}

func (c *capped) connect(t testing.TB) {
	c.dial(t).Close()
	conn, err := net.Dial("unix", c.Socket)
	lab.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	c.conn, c.r = conn, bufio.NewReader(conn)
	c.await(t, call("hello", `{"client_name":"","protocol_version":"1.0"}`), `"ok":true`)
}

// await sends lines, and reads until a reply holds want.
func (c *capped) await(t testing.TB, lines, want string) {
	t.Helper()
	_ = c.conn.SetDeadline(time.Now().Add(lab.Patience))
	go io.WriteString(c.conn, lines) //nolint:errcheck // a refusal may close the socket first
	for last := ""; !strings.Contains(last, want); {
		line, err := c.r.ReadString('\n')
		if err != nil {
			t.Fatalf("no %q after %.200q: %v\n%s", want, last, err, c.Output())
		}
		last = line
	}
}

func call(method, params string) string {
	return `{"id":1,"method":"` + method + `","params":` + params + "}\n"
}

func withText(method string, n int) string {
	return call(method, `{"text":"`+strings.Repeat("a", n)+`"}`)
}

// claimingPNG is a tiny PNG whose header claims a size.
func claimingPNG(side uint32) string {
	var b bytes.Buffer
	_ = png.Encode(&b, image.NewGray(image.Rect(0, 0, 1, 1)))
	data := b.Bytes()
	bin.BigEndian.PutUint32(data[16:], side)
	bin.BigEndian.PutUint32(data[20:], side)
	bin.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return base64.StdEncoding.EncodeToString(data)
}

// pastLimits gives for each limit the lines that pass it, and a part of the refusal.
var pastLimits = map[string]func() (lines, want string){
	"line":    func() (string, string) { return strings.Repeat("x", 101<<20), "longer than" },
	"nesting": func() (string, string) { return call("status", `{"x":`+strings.Repeat("[", 50<<20)), "max depth" },
	"number": func() (string, string) {
		return call("resize", `{"width":`+strings.Repeat("9", 50<<20)+`}`), "params.width"
	},
	"list": func() (string, string) {
		return call("subscribe", `{"events":[`+strings.Repeat(`"",`, 16<<20)+`""]}`), "at most"
	},
	"paste":     func() (string, string) { return withText("paste", 50<<20), "at most 65536" },
	"clipboard": func() (string, string) { return withText("clipboard_set", 50<<20), "bad_params" },
	"picture": func() (string, string) {
		return call("wait_image", `{"png_base64":"`+claimingPNG(100_000)+`"}`), "bad_params"
	},
	"queue": func() (string, string) { return strings.Repeat(withText("paste", 65536), 5), "queue_full" },
	"waits": func() (string, string) {
		return strings.Repeat(call("wait_still", `{"quiet_ms":20000}`), 2000), "queue_full"
	},
}

func TestRefusalsUnderAMemoryCap(t *testing.T) {
	c := startCapped(t, guest.Options{})
	for name, past := range pastLimits {
		t.Log(name)
		lines, want := past()
		c.await(t, lines, want)
		c.conn.Close()
		c.connect(t)
	}

	const surfaceCreate = 314 // id, width, height, format, flags
	display, err := c.guest.Channel(lab.Context(t), guest.DisplayChannel(0))
	lab.Check(t, err)
	body, _ := bin.Append(nil, bin.LittleEndian, []uint32{1, 16384, 16384, 32, 0})
	display.Send(surfaceCreate, body)
	lab.Eventually(t, func() error {
		if !strings.Contains(c.Output(), "the limit is") {
			return fmt.Errorf("the log has %q", c.Output())
		}
		return nil
	})
	c.await(t, call("screenshot", "{}"), "SURFACE_CREATE")
}

// BenchmarkRefusal times each refusal, from the first byte sent, and gives the daemon's peak memory.
func BenchmarkRefusal(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(pastLimits)) {
		b.Run(name, func(b *testing.B) {
			c := startCapped(b, guest.Options{})
			lines, want := pastLimits[name]()
			for b.Loop() {
				c.await(b, lines, want)
				b.StopTimer()
				c.conn.Close()
				c.connect(b)
				b.StartTimer()
			}
			b.ReportMetric(lab.Must(c.Memory())(b).Peak, "peak-MiB")
		})
	}
}

// BenchmarkGrowth runs each job at a usual size and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	const done = `{"id":"done","method":"status"}` + "\n"
	for _, job := range []struct {
		name  string
		lines func(times int) string
	}{
		{"clipboard of 1 MiB", func(n int) string { return withText("clipboard_set", n<<20) }},
		{"unknown field of 1 MiB", func(n int) string { return call("status", `{"x":[`+strings.Repeat("0,", n<<19)+"0]}") }},
		{"paste of 6,000, checked and dropped", func(n int) string { return withText("paste", n*6000) + call("release_all", "{}") }},
		{"1,000 requests", func(n int) string { return strings.Repeat(call("status", "{}"), n*1000) }},
		{"RGBA of 1024x768", func(int) string { return call("screenshot", `{"format":"rgba"}`) }},
	} {
		for times, size := range map[int]image.Point{1: {1024, 768}, 10: {3240, 2430}} {
			b.Run(fmt.Sprintf("%s/x%d", job.name, times), func(b *testing.B) {
				if !strings.HasPrefix(job.name, "RGBA") {
					size = image.Pt(1024, 768)
				}
				c := startCapped(b, guest.Options{Width: size.X, Height: size.Y, Unrecorded: true})
				lines, last := job.lines(times)+done, `"id":"done"`
				if strings.HasPrefix(job.name, "RGBA") { // a later request may overtake it
					lines, last = job.lines(times), "data_base64"
				}
				for b.Loop() {
					c.await(b, lines, last)
				}
				b.ReportMetric(lab.Must(c.Memory())(b).Peak, "peak-MiB")
			})
		}
	}
}
