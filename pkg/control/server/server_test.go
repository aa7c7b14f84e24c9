package server_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/server"
)

const (
	status  = `{"id":"status","method":"status"}`
	forever = `{"id":"wait","method":"screenshot","params":{"surface_id":1}}`
)

func TestListen(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	dir := lab.ShortDir(t)
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "s")})
	lab.Check(t, err)
	stale.SetUnlinkOnClose(false)
	stale.Close()

	l, err := server.Listen(filepath.Join(dir, "s"))
	lab.Check(t, err)
	if info, _ := os.Stat(filepath.Join(dir, "s")); info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
	lab.Check(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	for name, want := range map[string]string{
		"s": "another server", "file": "not a socket", "no/s": "does not exist", strings.Repeat("x", 120): "bytes",
	} {
		path := filepath.Join(dir, name)
		if _, err := server.Listen(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	l.Close()
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "file" {
		t.Errorf("left %v", left)
	}
}

func TestOneClient(t *testing.T) {
	b := &backend{}
	path, _ := serve(t, b)
	first := greet(t, path)
	second := connect(t, path)
	second.send(hello)
	second.expect(`{"ok":false,"error":{"code":"busy"`)
	second.expectEnd()
	first.Close()

	for range 10_000 {
		p := greet(t, path)
		if n := b.clients.Load(); n != 1 {
			t.Fatalf("%d clients at once", n)
		}
		p.Close()
	}
}

func TestSilentClientGivesWay(t *testing.T) {
	t.Parallel()
	path, _ := serve(t, &backend{})
	silent := connect(t, path)
	lab.Eventually(t, func() error {
		client, err := control.Dial(t.Context(), path)
		if err == nil {
			client.Close()
		}
		return err
	})
	silent.expect("no_hello_yet", "another client wants")
	silent.expectEnd()
}

func TestClientThatNeverReadsGivesWay(t *testing.T) {
	t.Parallel()
	path, _ := serve(t, &backend{picture: make([]byte, 8<<20)})
	deaf := greet(t, path)
	deaf.send(strings.Repeat(`{"id":1,"method":"screenshot"}`+"\n", 1000))
	_ = deaf.CloseWrite()
	greet(t, path)
}

func TestWaitsHoldUpNothingAndEndWithTheClient(t *testing.T) {
	path, _ := serve(t, &backend{})
	p := greet(t, path)
	p.send(forever, status)
	p.expect(`"id":"status"`)
	_ = p.CloseWrite()
	p.expect(`"id":"wait"`, "cancelled")
	p.expectEnd()
}

func TestSessionEnd(t *testing.T) {
	b := &backend{}
	path, end := serve(t, b)
	p := greet(t, path)
	p.send(forever, `{"id":1,"method":"subscribe","params":{"events":["surface_drawn"]}}`)
	p.expect("subscribed")
	b.draws.Emit(control.SurfaceDrawnEvent{})
	end()
	p.expect("surface_drawn")
	p.expect(`"id":"wait"`, "cancelled", "the session ended")
	p.expectEnd()
	if _, err := os.Stat(path); err == nil {
		t.Error("the socket is still there")
	}
}

func TestBackpressure(t *testing.T) {
	b := &backend{}
	path, _ := serve(t, b)
	p := greet(t, path)
	p.send(`{"id":1,"method":"subscribe","params":{"events":["surface_drawn","paste_completed"]}}`)
	p.expect("subscribed")

	// A burst that fits the socket loses nothing, though it is longer than the queue.
	for range 600 {
		b.draws.Emit(control.SurfaceDrawnEvent{})
	}
	for range 600 {
		p.expect("surface_drawn")
	}

	// Once the client has stopped reading, the oldest go.
	b.picture = make([]byte, 16<<20)
	p.send(`{"id":1,"method":"screenshot"}`)
	_, _ = p.r.Peek(1)
	const produced = 200_000
	for i := range produced {
		b.draws.Emit(control.SurfaceDrawnEvent{SurfaceID: uint32(i + 1)})
		if i%1000 == 0 {
			b.pastes.Emit(control.PasteCompletedEvent{RequestID: control.IntID(1)})
		}
	}
	p.expect("data_base64")
	counts, last := map[string]int{}, 0
	for counts["surface_drawn"]+counts["dropped"] < produced {
		var line struct {
			Event string `json:"event"`
			Data  struct {
				Count   int `json:"count"`
				Surface int `json:"surface_id"`
			} `json:"data"`
		}
		lab.Check(t, json.Unmarshal([]byte(p.expect("event")), &line))
		counts[line.Event] += max(line.Data.Count, 1)
		last = max(last, line.Data.Surface)
	}
	if got := fmt.Sprint(counts, last); got != "map[dropped:199744 paste_completed:200 surface_drawn:256] 200000" {
		t.Errorf("got %s", got)
	}
}
