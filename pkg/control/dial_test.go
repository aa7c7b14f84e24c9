package control_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/httpclient"
)

// scripted is a server that answers each line with the next of replies, then stays silent.
func scripted(t *testing.T, replies ...string) string {
	path := lab.SocketPath(t)
	l, err := net.Listen("unix", path)
	lab.Check(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		r := bufio.NewReader(conn)
		for _, reply := range replies {
			_, _ = r.ReadString('\n')
			_, _ = io.WriteString(conn, reply+"\n")
		}
		_, _ = io.Copy(io.Discard, r)
	}()
	return path
}

func TestDialErrors(t *testing.T) {
	for _, dial := range []func(context.Context, string) (*control.Client, error){control.Dial, httpclient.Dial} {
		_, err := dial(t.Context(), lab.SocketPath(t))
		want(t, err, control.ErrSocketAbsent)
		brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err = dial(brief, scripted(t))
		want(t, err, control.ErrConnectTimeout)
		cancel()
	}
	_, err := control.Dial(t.Context(), scripted(t, `{"ok":false,"error":{"code":"busy","message":"no"}}`))
	want(t, err, control.ErrBusy)
	_, err = control.Dial(t.Context(), scripted(t, `SSH-2.0`))
	want(t, err, control.ErrClosed)

	for _, reply := range []string{
		`{"id":1,"ok":false,"error":{"code":"protocol_version_mismatch","message":"I speak 2.0"}}`,
		`{"id":1,"ok":true,"result":{"protocol_version":"2.0"}}`,
	} {
		_, err := control.Dial(t.Context(), scripted(t, reply))
		if refused, ok := errors.AsType[*control.VersionError](err); !ok || refused.Client != control.Version || !strings.Contains(refused.Server, "2.0") {
			t.Errorf("%s: got %v", reply, err)
		}
	}
}

func TestLaterServer(t *testing.T) {
	c, err := control.Dial(t.Context(), scripted(t,
		`{"id":1,"ok":true,"result":{"protocol_version":"1.9","supported_events":["rain"],"new":1}}`,
		`{"id":2,"ok":true,"result":{}}`+"\n"+`{"event":"rain","data":{"mm":3}}`,
		`{"id":3,"ok":false,"error":{"code":"flooded","message":"too wet"}}`,
		`{"id":4,"ok":true,"result":{"data_base64":"\/w=="}}`))
	lab.Check(t, err)
	defer c.Close()
	stream, err := c.Subscribe(t.Context(), "rain")
	lab.Check(t, err)
	defer stream.Close()
	event, err := stream.Next(t.Context())
	lab.Check(t, err)
	if data, _ := json.Marshal(event); event.EventName() != "rain" || string(data) != `{"mm":3}` {
		t.Errorf("got %+v as %s", event, data)
	}
	_, err = c.Status(t.Context())
	want(t, err, control.Code("flooded"))
	if shot, err := c.Screenshot(t.Context(), control.ScreenshotParams{}); string(shot.Data) != "\xff" {
		t.Errorf("got %q, %v", shot.Data, err)
	}
}
