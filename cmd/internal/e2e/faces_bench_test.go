package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/httpclient"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

type object = map[string]any

// timedCall is one verb, as params and as a command line.
type timedCall struct {
	name, verb string
	params     object
	args       string
	stdin      string
}

// The longest text would take 22 minutes to type, whatever the interface. So it ends in a character
// for which it is refused, once it has crossed and been checked in full.
const (
	longestText = 1 << 16
	untypable   = "€"
)

// check fails a call that did not end as it should.
func (c timedCall) check(b *testing.B, err error) {
	if !strings.HasSuffix(c.stdin, untypable) {
		lab.Check(b, err)
	} else if !strings.Contains(fmt.Sprint(err), untypable) {
		b.Fatalf("got %v, want a refusal of the last character", err)
	}
}

// timedGuest is a daemon on a 3840×2160 built-in guest that is full of text, and the calls to time.
type timedGuest struct {
	*served
	dir, httpSocket string
	calls           []timedCall
}

func startTimedGuest(b *testing.B) timedGuest {
	g := guest.New(b, guest.Options{Width: 3840, Height: 2160, Agent: true, Unrecorded: true})
	for i := range 130 {
		g.Print(strings.Repeat(fmt.Sprintf("line %d of the screen, %x; ", i, i*i*7919), 12) + "\n")
	}
	sh := newShell(b)
	httpSocket := filepath.Join(sh.dir, "h")
	d := serve(b, g.URL(), "--http-socket", httpSocket)
	client := d.dial(b)
	defer client.Close()
	lab.Check(b, errors.Join(g.WaitAgent(lab.Context(b)), g.WaitAbsolute(lab.Context(b)), g.Display(0).Sync(lab.Context(b))))
	for range 2 { // the first two probes learn what changes by itself
		lab.Must(client.ProbeLatency(b.Context(), control.ProbeLatencyParams{Key: "x"}))(b)
	}
	part := func(name string, r image.Rectangle) timedCall {
		file := lab.PNG(b, g.Display(0).Picture().SubImage(r))
		lab.Check(b, os.WriteFile(filepath.Join(sh.dir, name), file, 0o600))
		return timedCall{"wait_image " + name, "wait_image", object{"png_base64": base64.StdEncoding.EncodeToString(file)}, name, ""}
	}
	large := strings.Repeat("clipboard text\n.", 1<<20)
	longest := strings.Repeat("a", longestText-1) + untypable
	calls := []timedCall{
		{"status", "status", nil, "", ""},
		{"stats", "stats", nil, "", ""},
		{"screenshot 4K", "screenshot", nil, "-o /dev/null", ""},
		{"screenshot 4K RGBA", "screenshot", object{"format": "rgba"}, "--format rgba -o /dev/null", ""},
		{"capture 4K scaled", "capture", object{"max_width": 1280}, "--max-width 1280 -o /dev/null", ""},
		{"capture 4K JPEG", "capture", object{"format": "jpeg"}, "--format jpeg -o /dev/null", ""},
		part("100x40", image.Rect(2000, 1500, 2100, 1540)),
		part("1000x1000", image.Rect(2000, 1000, 3000, 2000)),
		{"wait_still", "wait_still", object{"quiet_ms": 0, "react_ms": 0}, "--quiet-ms 0 --react-ms 0", ""},
		{"wait_change", "wait_change", object{"since": 0}, "--since 0", ""},
		{"probe_latency", "probe_latency", object{"key": "x"}, "x", ""},
		{"clipboard_set small", "clipboard_set", object{"text": "x"}, "x", ""},
		{"clipboard_get small", "clipboard_get", nil, "", ""},
		{"clipboard_set 16 MiB", "clipboard_set", object{"text": large}, "-", large},
		{"clipboard_get 16 MiB", "clipboard_get", nil, "", ""},
		{"release_all", "release_all", nil, "", ""},
		{"mouse_move", "mouse_move", object{"x": 5, "y": 5}, "5 5", ""},
		{"mouse_button", "mouse_button", object{"button": "left", "state": "up"}, "left up", ""},
		{"click", "click", object{}, "", ""},
		{"scroll", "scroll", object{"clicks": 1}, "1", ""},
		{"drag", "drag", object{"path": []object{{"x": 5, "y": 5}, {"x": 50, "y": 50}}}, "5,5 50,50", ""},
		{"press", "press", object{"keys": "shift"}, "shift", ""},
		{"type_text", "type_text", object{"text": "a"}, "a", ""},
		{"paste", "paste", object{"text": "a"}, "a", ""},
		{"type_text longest", "type_text", object{"text": longest}, "-", longest},
		{"paste longest", "paste", object{"text": longest}, "-", longest},
		{"send_key", "send_key", object{"scancode": 42, "state": "up"}, "42 up", ""},
		{"resize", "resize", object{"width": 3840, "height": 2160}, "3840 2160", ""}, // last, as it clears the screen
	}
	return timedGuest{d, sh.dir, httpSocket, calls}
}

// each runs a benchmark for each call whose name does not start with one of skipped.
func (g timedGuest) each(b *testing.B, measure func(*testing.B, timedCall), skipped ...string) {
	for _, c := range g.calls {
		if !slices.ContainsFunc(skipped, func(prefix string) bool { return strings.HasPrefix(c.name, prefix) }) {
			b.Run(c.name, func(b *testing.B) { measure(b, c) })
		}
	}
}

func looped(do func(context.Context, timedCall) error) func(*testing.B, timedCall) {
	return func(b *testing.B, c timedCall) {
		for i := 1; b.Loop(); i++ {
			c.check(b, do(b.Context(), c))
			if c.verb == "send_key" && i%1000 == 0 { // or the input queue would fill
				b.StopTimer()
				lab.Check(b, do(b.Context(), timedCall{verb: "release_all"}))
				b.StartTimer()
			}
		}
	}
}

// BenchmarkFaces times every verb through each interface. Input is paced for the keyboard's
// sake, which is most of its time.
func BenchmarkFaces(b *testing.B) {
	for _, face := range []string{"socket", "http"} {
		b.Run(face, func(b *testing.B) {
			g := startTimedGuest(b)
			dial, path := control.Dial, g.Socket
			if face == "http" {
				dial, path = httpclient.Dial, g.httpSocket
			}
			client := lab.Must(dial(b.Context(), path))(b)
			defer client.Close()
			g.each(b, looped(func(ctx context.Context, c timedCall) error {
				var result struct {
					Data []byte `json:"data_base64"`
					Text string `json:"text"`
				}
				return client.Call(ctx, c.verb, c.params, &result)
			}))
		})
	}
	b.Run("command", func(b *testing.B) {
		g := startTimedGuest(b)
		g.each(b, looped(func(_ context.Context, c timedCall) error {
			cmd := exec.Command(binary, append([]string{c.verb, "--http-socket", g.httpSocket}, strings.Fields(c.args)...)...)
			cmd.Dir, cmd.Stdin = g.dir, strings.NewReader(c.stdin)
			var complaint strings.Builder
			if cmd.Stderr = &complaint; cmd.Run() != nil {
				return errors.New(complaint.String())
			}
			return nil
		}))
	})
	b.Run("mcp", func(b *testing.B) {
		g := startTimedGuest(b)
		transport := &mcp.CommandTransport{Command: exec.Command(binary, "mcp", "--http-socket", g.httpSocket), MaxLineLength: -1}
		agent := lab.Must(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), transport, nil))(b)
		defer agent.Close()
		g.each(b, looped(func(ctx context.Context, c timedCall) error {
			result, err := agent.CallTool(ctx, &mcp.CallToolParams{Name: c.verb, Arguments: c.params})
			if err == nil && result.IsError {
				err = fmt.Errorf("%+v", result.Content[0])
			}
			return err
		}), "screenshot 4K RGBA", "capture", "paste")
	})
	for _, client := range []string{"blocking", "asyncio"} {
		b.Run("python "+client, func(b *testing.B) {
			g := startTimedGuest(b)
			g.each(b, func(b *testing.B, c timedCall) {
				cmd := exec.Command("python3", "tools/time_verb.py", client, g.Socket, c.verb)
				cmd.Dir, cmd.Env, cmd.Stderr = "../../../clients/python", append(os.Environ(), "PYTHONPATH=src"), os.Stderr
				cmd.Stdin = bytes.NewReader(lab.Must(json.Marshal(c.params))(b))
				ns, refusal, _ := strings.Cut(strings.TrimSpace(string(lab.Must(cmd.Output())(b))), " ")
				var err error
				if refusal != "" {
					err = errors.New(refusal)
				}
				c.check(b, err)
				b.ReportMetric(lab.Must(strconv.ParseFloat(ns, 64))(b), "ns/op")
			})
		})
	}
}

// BenchmarkLongestPaste types the longest text at the fastest pace, and checks that QEMU got all of it.
func BenchmarkLongestPaste(b *testing.B) {
	vm := lab.Keys(b, lab.Options{})
	client := drive(b, vm.URL())
	var want []byte
	for b.Loop() {
		lab.Check(b, client.Call(b.Context(), "paste", object{"text": strings.Repeat("as", longestText/2), "char_delay_ms": 0}, nil))
		want = append(want, bytes.Repeat([]byte{0x1E, 0x9E, 0x1F, 0x9F}, longestText/2)...)
	}
	vm.ExpectKeys(b, want...)
}

// BenchmarkManagedCommand times a command from start to exit, against its target's running daemon.
func BenchmarkManagedCommand(b *testing.B) {
	sh := newShell(b, "SPICECTL_TARGET="+lab.Keys(b, lab.Options{}).URL())
	sh.expect(0, "spicectl status")
	for b.Loop() {
		cmd := exec.Command(binary, "status")
		cmd.Env = sh.env
		lab.Check(b, cmd.Run())
	}
}

// BenchmarkIdleDaemon gives the resident memory of a 1024×768 session that has taken a screenshot.
func BenchmarkIdleDaemon(b *testing.B) {
	d := serve(b, lab.Xspice(b, lab.XOptions{}).URL())
	_, err := d.dial(b).Screenshot(b.Context(), control.ScreenshotParams{})
	lab.Check(b, err)
	for b.Loop() {
		time.Sleep(4 * time.Second)
	}
	b.ReportMetric(lab.Must(d.Memory())(b).Resident, "resident-MiB")
}
