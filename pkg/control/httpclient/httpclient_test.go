package httpclient

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

// scripted gives each request the next raw reply and a close. It reports their cursors.
func scripted(t *testing.T, replies ...string) (path string, cursors chan string) {
	path, cursors = lab.SocketPath(t), make(chan string, len(replies))
	l, err := net.Listen("unix", path)
	lab.Check(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		for _, reply := range replies {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			if req, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
				cursors <- req.Header.Get("Last-Event-ID")
				_, _ = io.WriteString(conn, reply)
			}
			conn.Close()
		}
	}()
	return path, cursors
}

const ok = "HTTP/1.1 200 OK\r\nConnection: close\r\n"

func greeting(family, protocol, floor string) string {
	return fmt.Sprintf(`{"family":%q,"protocol":%q,"floor":%q,"supported_events":["dropped"]}`, family, protocol, floor)
}

func TestReplies(t *testing.T) {
	body := greeting("spicectl", "1.12", "1.0")
	length := fmt.Sprintf("Content-Length: %d\r\n", len(body))
	for _, c := range []struct{ reply, want string }{
		{ok + length + "\r\n" + body, "<nil>"},
		{ok + "\r\n" + body, "<nil>"},
		{ok + fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n%x\r\n%s\r\n0\r\n\r\n", len(body)-1, body[1:]), "<nil>"},
		{ok + length + "Content-Length: 3\r\n\r\n" + body, "multiple Content-Length"},
		{ok + length + "\r\n" + body[:9], "unexpected EOF"},
		{ok + "X: " + strings.Repeat("x", 64<<10) + "\r\n\r\n" + body, "exceeded 65536 bytes"},
		{"HTTP/1.1 404 Not Found\r\n\r\n<html>", "answered 404"},
		{ok + "\r\n" + greeting("podman", "1.5", "1.0"), "the client speaks spicectl " + control.Version + ", for peers from 1.0; the server: podman"},
		{ok + "\r\n" + greeting("spicectl", "0.9", "0.1"), "the server: spicectl 0.9"},
		{ok + "\r\n" + greeting("spicectl", "1.12", "1.10"), "for peers from 1.10"},
		{ok + "\r\n" + greeting("spicectl", "", ""), "version refused"},
	} {
		path, _ := scripted(t, c.reply)
		client, err := Dial(t.Context(), path)
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%.120q: got %v, want %s", c.reply, err, c.want)
		}
		if err == nil {
			client.Close()
		}
	}
}

func TestStreamResumesUntilItsCursorExpires(t *testing.T) {
	path, cursors := scripted(t,
		ok+"\r\n"+greeting("spicectl", "1.5", "1.0"),
		ok+"\r\nretry: 1\nid: a\nevent: dropped\ndata: {\"count\":1}\n\nid: b\nevent: dropped\ndata: {",
		ok+"\r\nid: b\nevent: dropped\ndata: {\"count\":\ndata: 2}\n\n",
		"HTTP/1.1 410 Gone\r\n\r\n"+`{"status":410,"code":"cursor_expired","message":"gone"}`)
	client, err := Dial(t.Context(), path)
	lab.Check(t, err)
	defer client.Close()
	stream, err := client.Subscribe(t.Context(), control.EventDropped)
	lab.Check(t, err)
	defer stream.Close()
	for _, count := range []uint32{1, 2} {
		if event, err := stream.Next(t.Context()); event != (control.DroppedEvent{Count: count}) {
			t.Fatalf("got %v, %v", event, err)
		}
	}
	if _, err := stream.Next(t.Context()); !errors.Is(err, control.ErrCursorExpired) {
		t.Errorf("got %v", err)
	}
	if got := []string{<-cursors, <-cursors, <-cursors, <-cursors}; !slices.Equal(got, []string{"", "", "a", "b"}) {
		t.Errorf("the cursors were %q", got)
	}
}

func describe(r io.Reader) (text string) {
	var s eventStream
	err := s.read(r, func(name string, data []byte) error {
		text += fmt.Sprintf("%s=%q ", name, data)
		return nil
	})
	return fmt.Sprintf("%scursor=%s retry=%v: %v", text, s.cursor, s.retry, err)
}

var streams = map[string]string{
	"\ufeffdata: a\n\n": `message="a" cursor= retry=0s`,
	": note\r\nevent:x\r\ndata:a\r\ndata\r\ndata:  b\r\n\r\n": `x="a\n\n b" cursor= retry=0s`,
	"id: 1\rretry: 20\r\rretry: soon\rid: 2\x00\r\rid: 3\r":   `cursor=1 retry=20ms`,
	"event: x\n\ndata:\nother: 1\n\ndata: cut":                `message="" cursor= retry=0s`,
}

func TestEventStream(t *testing.T) {
	for text, want := range streams {
		if got := describe(strings.NewReader(text)); got != want+": "+errDropped.Error() {
			t.Errorf("%q: got %s", text, got)
		}
	}
	for _, text := range []string{strings.Repeat("x", maxEvent+2), strings.Repeat("data: 1234567\n", maxEvent/8+1)} {
		if got := describe(strings.NewReader(text)); !strings.HasSuffix(got, errEventTooLong.Error()) {
			t.Errorf("%.20q: got %.100s", text, got)
		}
	}
}

// FuzzEventStream checks that how a stream is split into reads changes nothing.
func FuzzEventStream(f *testing.F) {
	for text := range streams {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		whole, trickled := describe(strings.NewReader(text)), describe(iotest.OneByteReader(strings.NewReader(text)))
		if whole != trickled {
			t.Errorf("%s\n%s", whole, trickled)
		}
	})
}
