package server_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/control/server"
	"github.com/spicectl/spicectl/pkg/internal/notify"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// backend is a session with no SPICE behind it.
type backend struct {
	dispatch.Handler
	picture []byte
	keys    notify.Topic[control.SendKeyParams]
	draws   notify.Topic[control.SurfaceDrawnEvent]
	pastes  notify.Topic[control.PasteCompletedEvent]
	clients atomic.Int32
}

func (b *backend) Open() dispatch.Handler  { b.clients.Add(1); return b }
func (b *backend) Leave()                  { b.clients.Add(-1) }
func (b *backend) Code(error) control.Code { return control.ErrInternalError }

func (b *backend) Status(context.Context) (control.StatusResult, error) {
	return control.StatusResult{SpiceConnected: true}, nil
}

func (b *backend) SendKey(ctx context.Context, p control.SendKeyParams) error {
	dispatch.CallOf(ctx).Postpone(func() { b.keys.Emit(p) })
	return nil
}

// Screenshot streams the picture in uneven pieces. Surface 1 waits for ever.
func (b *backend) Screenshot(ctx context.Context, p control.ScreenshotParams) (control.ScreenshotResult, error) {
	if p.GetSurfaceID() == 1 {
		dispatch.CallOf(ctx).Detach()
		<-ctx.Done()
		return control.ScreenshotResult{}, ctx.Err()
	}
	head, tail := b.picture[:len(b.picture)/3], b.picture[len(b.picture)/3:]
	pieces := io.MultiReader(iotest.HalfReader(bytes.NewReader(head)), bytes.NewReader(nil), bytes.NewReader(tail))
	dispatch.CallOf(ctx).Stream(len(b.picture), pieces.(io.WriterTo))
	return control.ScreenshotResult{Format: p.GetFormat()}, nil
}

func (b *backend) WatchSurfaceDrawn(emit func(control.SurfaceDrawnEvent)) func() {
	return b.draws.Listen(emit)
}

func (b *backend) WatchPasteCompleted(emit func(control.PasteCompletedEvent)) func() {
	return b.pastes.Listen(emit)
}

// serve starts a server, and returns its path and a function that ends its session.
func serve(t testing.TB, b *backend) (path string, end func()) {
	path = lab.SocketPath(t)
	l, err := server.Listen(path)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		server.Serve(ctx, l, b, slog.New(slog.DiscardHandler))
	}()
	end = func() {
		cancel(errors.New("the session ended"))
		<-done
	}
	t.Cleanup(end)
	return path, end
}

// peer is a client that writes and reads raw lines.
type peer struct {
	*net.UnixConn
	t testing.TB
	r *bufio.Reader
}

const hello = `{"id":0,"method":"hello","params":{"client_name":"test","protocol_version":"1.0"}}`

func connect(t testing.TB, path string) *peer {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(lab.Patience))
	return &peer{conn, t, bufio.NewReader(conn)}
}

func greet(t testing.TB, path string) *peer {
	p := connect(t, path)
	p.send(hello)
	p.expect(`"ok":true`)
	return p
}

func (p *peer) send(lines ...string) {
	p.t.Helper()
	if _, err := io.WriteString(p, strings.Join(lines, "\n")+"\n"); err != nil {
		p.t.Fatal(err)
	}
}

func (p *peer) expect(parts ...string) string {
	p.t.Helper()
	line, err := p.r.ReadString('\n')
	for _, part := range parts {
		if !strings.Contains(line, part) {
			p.t.Fatalf("got %.300q (%v), want %q in it", line, err, part)
		}
	}
	return line
}

func (p *peer) expectEnd() {
	p.t.Helper()
	if line, err := p.r.ReadString('\n'); line != "" || !errors.Is(err, io.EOF) {
		p.t.Fatalf("got %.300q (%v), want the end", line, err)
	}
}
