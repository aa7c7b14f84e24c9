package httpapi_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/control/httpapi"
	"github.com/spicectl/spicectl/pkg/internal/notify"
)

// rig is a face on an in-memory listener, so that its timers run on synctest's clock.
type rig struct {
	t     *testing.T
	face  *httpapi.Face
	http  *http.Transport
	conns chan net.Conn
	close func()

	draws    notify.Topic[control.SurfaceDrawnEvent]
	pastes   notify.Topic[control.PasteCompletedEvent]
	watchers atomic.Int32
	pictures atomic.Int32
	held     atomic.Int32 // keys
}

func (r *rig) Addr() net.Addr { return &net.UnixAddr{} }
func (r *rig) Close() error   { r.close(); return nil }
func (r *rig) Accept() (net.Conn, error) {
	if conn, ok := <-r.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (r *rig) Open() dispatch.Handler { return &handler{rig: r} }

type handler struct {
	dispatch.Handler
	rig  *rig
	held int32
}

func (h *handler) Leave()                  { h.rig.held.Add(-h.held); h.held = 0 }
func (h *handler) Code(error) control.Code { return control.ErrInternalError }

func (h *handler) Status(context.Context) (control.StatusResult, error) {
	return control.StatusResult{SpiceConnected: true}, nil
}

func (h *handler) SendKey(context.Context, control.SendKeyParams) error {
	h.held++
	h.rig.held.Add(1)
	return nil
}

// TypeText never finishes.
func (h *handler) TypeText(ctx context.Context, _ control.TypeTextParams) (control.TypeTextResult, error) {
	dispatch.CallOf(ctx).Detach()
	<-ctx.Done()
	return control.TypeTextResult{}, ctx.Err()
}

func (h *handler) WatchSurfaceDrawn(emit func(control.SurfaceDrawnEvent)) func() {
	h.rig.watchers.Add(1)
	stop := h.rig.draws.Listen(emit)
	return func() { stop(); h.rig.watchers.Add(-1) }
}

func (h *handler) WatchPasteCompleted(emit func(control.PasteCompletedEvent)) func() {
	return h.rig.pastes.Listen(emit)
}

func withRig(t *testing.T, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, conns: make(chan net.Conn)}
		r.face, r.close = httpapi.New(r), sync.OnceFunc(func() { close(r.conns) })
		r.http = &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			r.conns <- theirs
			return ours, nil
		}}
		ctx, end := context.WithCancel(t.Context())
		var serving sync.WaitGroup
		serving.Go(func() { r.face.Serve(ctx, r) })
		defer serving.Wait()
		defer end()
		test(r)
	})
}

func (r *rig) open(method, path, body string, header ...string) *http.Response {
	req, _ := http.NewRequest(method, "http://x/v1/"+path, strings.NewReader(body))
	if header != nil {
		req.Header.Set(header[0], header[1])
	}
	reply, err := r.http.RoundTrip(req)
	if err != nil {
		r.t.Fatal(err)
	}
	return reply
}

func (r *rig) expect(method, path, body, want string) {
	r.t.Helper()
	reply := r.open(method, path, body)
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	if got := fmt.Sprint(reply.StatusCode, " ", string(text)); !strings.HasPrefix(got, want) {
		r.t.Errorf("%s %s: got %.200s, want %s", method, path, got, want)
	}
}

type stream struct {
	io.Closer
	r      *bufio.Reader
	cursor string
}

func (r *rig) stream(query string, header ...string) *stream {
	r.t.Helper()
	reply := r.open("GET", "events?"+query, "", header...) //nolint:bodyclose // the stream's Close does
	s := &stream{Closer: reply.Body, r: bufio.NewReader(reply.Body)}
	if s.next(); reply.StatusCode != http.StatusOK || s.cursor == "" {
		r.t.Fatalf("%s: status %d", query, reply.StatusCode)
	}
	return s
}

func (s *stream) next() (block string) {
	for {
		line, _ := s.r.ReadString('\n')
		if id, ok := strings.CutPrefix(line, "id: "); ok {
			s.cursor = strings.TrimSpace(id)
		} else if block += line; len(line) <= 1 {
			return block
		}
	}
}

func (r *rig) draw(from, to int) {
	for i := from; i <= to; i++ {
		r.draws.Emit(control.SurfaceDrawnEvent{SurfaceID: uint32(i)})
	}
}

func (r *rig) expectDraw(s *stream, n int) {
	r.t.Helper()
	if got := s.next(); !strings.HasPrefix(got, "event: surface_drawn\ndata: {") || !strings.Contains(got, fmt.Sprintf(`"surface_id":%d,`, n)) {
		r.t.Fatalf("got %q, want draw %d", got, n)
	}
}

const (
	key     = `{"scancode":29,"state":"down"}`
	expired = `410 {"status":410,"code":"cursor_expired"`
)

func TestRoutes(t *testing.T) {
	withRig(t, func(r *rig) {
		r.expect("GET", "hello", "", `200 {"family":"spicectl","protocol":"`+control.Version+`","floor":"1.0","supported_methods":["hello",`)
		r.expect("GET", "openapi.json", "", "200 {\n")
		r.expect("POST", "status", "", `200 {"spice_connected":true`)
		r.expect("POST", "send_key", key+"\n", `200 {}`)
		r.expect("POST", "send_key", `{"scancode":1,"state":"x"}`, `400 {"status":400,"code":"bad_state","message":"params.state`)
		for _, body := range []string{"{", "a=b", "{} {}", "[]"} {
			r.expect("POST", "status", body, `400 {"status":400,"code":"bad_params"`)
		}
		for _, route := range [][2]string{{"POST", "fly"}, {"POST", "subscribe"}, {"GET", "status"}, {"PUT", "x/y"}} {
			r.expect(route[0], route[1], "", `404 {"status":404,"code":"unknown_method"`)
		}
		r.expect("GET", "events", "", `400`)
		r.expect("GET", "events?names=latency,weather", "", `400`)
	})
}

func TestOneDriver(t *testing.T) {
	withRig(t, func(r *rig) {
		r.expect("POST", "send_key", key, "200")
		var typing sync.WaitGroup
		typing.Go(func() {
			r.expect("POST", "type_text", `{"text":"x"}`, `503 {"status":503,"code":"cancelled","message":"a control-socket client took over`)
		})
		time.Sleep(time.Hour)
		if r.held.Load() != 1 {
			t.Error("a key was released while input was under way")
		}
		socket := r.face.SocketBackend().Open()
		typing.Wait()
		if r.held.Load() != 0 {
			t.Error("a key is still held")
		}
		r.expect("POST", "send_key", key, `409 {"status":409,"code":"busy"`)
		r.expect("POST", "status", "", "200")
		socket.Leave()
		r.expect("POST", "send_key", key, "200")
	})
}

func TestIdleRelease(t *testing.T) {
	withRig(t, func(r *rig) {
		for range 2 {
			r.expect("POST", "send_key", key, "200")
			time.Sleep(29 * time.Second)
		}
		r.expect("POST", "status", "", "200") // a watcher does not keep keys down
		before := r.held.Load()
		time.Sleep(2 * time.Second)
		if before != 2 || r.held.Load() != 0 {
			t.Errorf("%d keys were held, then %d", before, r.held.Load())
		}
	})
}

func TestResume(t *testing.T) {
	withRig(t, func(r *rig) {
		const names = "names=surface_drawn"
		s := r.stream(names)
		s.Close()
		r.draw(1, 2)
		time.Sleep(59 * time.Second)
		s = r.stream(names+"&since=stale", "Last-Event-ID", s.cursor)
		r.expectDraw(s, 1)
		s.Close()
		time.Sleep(59 * time.Second)
		s = r.stream(names + "&since=" + s.cursor)
		r.expectDraw(s, 2)
		time.Sleep(time.Hour)
		r.draw(3, 3)
		r.expectDraw(s, 3)
		s.Close()

		r.expect("GET", "events?"+names+",latency&since="+s.cursor, "", expired)
		r.expect("GET", "events?"+names+"&since="+s.cursor+"0", "", expired)
		r.expect("GET", "events?"+names+"&since=EARLIER-3", "", expired)
		time.Sleep(61 * time.Second)
		r.expect("GET", "events?"+names+"&since="+s.cursor, "", expired)
		if r.watchers.Load() != 0 {
			t.Error("an expired feed still watches")
		}
	})
}

func TestHistoryIsBounded(t *testing.T) {
	withRig(t, func(r *rig) {
		const names = "names=surface_drawn,paste_completed"
		slow, gone := r.stream(names), r.stream(names)
		defer slow.Close()
		gone.Close()
		r.draw(1, 1)
		synctest.Wait() // the server is now stuck writing it
		r.pastes.Emit(control.PasteCompletedEvent{RequestID: control.IntID(1)})
		r.draw(2, 5000)
		r.expect("GET", "events?"+names+"&since="+gone.cursor, "", expired)

		r.expectDraw(slow, 1)
		if got := slow.next() + slow.next(); !strings.HasPrefix(got, "event: dropped\ndata: {\"count\":903}\n\nevent: paste_completed") {
			t.Errorf("got %q", got)
		}
		r.expectDraw(slow, 905)

		for range 40 {
			r.stream(names).Close()
		}
		if synctest.Wait(); r.watchers.Load() != 1+16 {
			t.Errorf("%d feeds", r.watchers.Load())
		}
	})
}
