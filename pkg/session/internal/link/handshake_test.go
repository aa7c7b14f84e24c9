package link

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// script is a socket whose peer says fixed bytes, in runs of the given sizes, and then closes.
type script struct {
	net.Conn
	in     []byte
	run    func() int
	out    bytes.Buffer
	reads  int
	closed bool
}

func (s *script) Read(p []byte) (int, error) {
	if len(s.in) == 0 {
		return 0, io.EOF
	}
	if s.run != nil {
		p = p[:min(len(p), s.run())]
	}
	n := copy(p, s.in)
	s.in = s.in[n:]
	s.reads++
	return n, nil
}

func (s *script) Write(p []byte) (int, error)      { return s.out.Write(p) }
func (s *script) Close() error                     { s.closed = true; return nil }
func (s *script) SetReadDeadline(time.Time) error  { return nil }
func (s *script) SetWriteDeadline(time.Time) error { return nil }

var serverKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		panic(err)
	}
	return key
})

func reply(common ...uint) wire.Body {
	der, _ := x509.MarshalPKIXPublicKey(&serverKey().PublicKey)
	return wire.LinkReply{Key: [wire.LinkKeySize]byte(der), Common: wire.NewCapSet(common...), Caps: wire.NewCapSet(33)}.Packet()
}

func modern() wire.Body { return reply(wire.CapAuthSelection, wire.CapAuthSpice, wire.CapMiniHeader) }

func TestHandshake(t *testing.T) {
	for name, server := range map[string]struct {
		reply     wire.Body
		mechanism string
	}{"modern": {modern(), "\x01\x00\x00\x00"}, "old": {reply(), ""}} {
		t.Run(name, func(t *testing.T) {
			conn := &script{in: server.reply.U32(0), run: func() int { return 1 }}
			id, password := wire.ChannelID{Type: wire.ChannelDisplay, ID: 2}, strings.Repeat("p", maxPassword)
			ch, err := Open(t.Context(), conn, Options{Channel: id, Session: 7, Caps: []uint{1, 40}, Password: password})
			if err != nil {
				t.Fatal(err)
			}
			if !ch.PeerHas(33) || ch.PeerHas(1) || ch.PeerHas(999) || ch.framer.mini != (name == "modern") {
				t.Errorf("caps %v, mini headers %v", ch.caps, ch.framer.mini)
			}
			packet, _ := ReadPacket(&conn.out)
			request, err := wire.ParseLinkRequest(packet)
			want := wire.LinkRequest{Session: 7, Channel: id, Common: wire.CapSet{0b1011}, Caps: wire.CapSet{1 << 1, 1 << 8}}
			if err != nil || !reflect.DeepEqual(request, want) {
				t.Errorf("request = %+v, %v", request, err)
			}
			sealed, ok := bytes.CutPrefix(conn.out.Bytes(), []byte(server.mechanism))
			ticket, err := rsa.DecryptOAEP(sha1.New(), nil, serverKey(), sealed, nil)
			if !ok || err != nil || string(ticket) != password+"\x00" {
				t.Errorf("ticket = %q, %v", ticket, err)
			}
		})
	}
}

var refusals = []struct {
	name   string
	server []byte
	kind   error
	words  string
}{
	{"closes at once", nil, ErrHangUp, "without answering"},
	{"VNC", []byte("RFB 003.008\n"), ErrNotSPICE, "VNC"},
	{"HTTP", []byte("HTTP/1.1 400 Bad Request\r\n\r\n"), ErrNotSPICE, "HTTP"},
	{"TLS", []byte("\x15\x03\x01\x00\x02\x02\x46"), ErrNotSPICE, "TLS port"},
	{"escape codes", []byte("\x1b[2J"), ErrNotSPICE, `"\x1b[2J"`},
	{"version 1", wire.Body("REDQ").U32(1).U32(0).U32(0), wire.ErrUnsupported, "version 1.0"},
	{"huge reply", wire.Body("REDQ").U32(2).U32(2).U32(1 << 31), wire.ErrMalformed, "2147483648 bytes"},
	{"short reply", wire.Body("REDQ").U32(2).U32(2).U32(4).U32(0), wire.ErrMalformed, "link reply"},
	{"no key", wire.LinkReply{}.Packet(), wire.ErrMalformed, "no RSA key"},
	{"SASL only", reply(wire.CapAuthSelection, wire.CapAuthSASL), wire.ErrUnsupported, "SASL"},
	{"needs TLS", wire.LinkReply{Result: wire.LinkNeedSecured}.Packet(), ErrNeedTLS, ""},
	{"needs plain", wire.LinkReply{Result: wire.LinkNeedUnsecured}.Packet(), ErrNeedPlain, ""},
	{"wrong ticket", modern().U32(7), ErrTicket, ""},
	{"evicted", modern().U32(8), ErrNoSession, ""},
	{"no such channel", modern().U32(9), nil, "CHANNEL_NOT_AVAILABLE"},
	{"no verdict", modern(), ErrHangUp, "wrong or expired"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		t.Run(c.name, func(t *testing.T) {
			conn := &script{in: c.server}
			_, err := Open(t.Context(), conn, Options{})
			lab.ExpectError(t, err, c.kind, c.words)
			if !conn.closed {
				t.Error("the socket was left open")
			}
		})
	}
}

func TestLongPasswordIsNotSent(t *testing.T) {
	conn := &script{in: modern().U32(0)}
	_, err := Open(t.Context(), conn, Options{Password: strings.Repeat("p", maxPassword+1)})
	lab.ExpectError(t, err, ErrLongPassword, "85 bytes")
	if conn.out.Len() > 0 {
		t.Errorf("%d bytes were sent", conn.out.Len())
	}
}

func TestContextEndsAHandshake(t *testing.T) {
	ours, theirs := net.Pipe()
	defer theirs.Close()
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, os.ErrDeadlineExceeded)
	defer cancel()
	_, err := Open(ctx, ours, Options{})
	lab.ExpectError(t, err, os.ErrDeadlineExceeded)
}

func FuzzHandshake(f *testing.F) {
	f.Add([]byte(modern().U32(0)))
	for _, c := range refusals {
		f.Add(c.server)
	}
	f.Fuzz(func(t *testing.T, server []byte) {
		conn := &script{in: server}
		_, err := Open(t.Context(), conn, Options{Password: "marked"})
		if conn.closed != (err != nil) || bytes.Contains(conn.out.Bytes(), []byte("marked")) {
			t.Errorf("closed %v after %v, having sent %q", conn.closed, err, conn.out.Bytes())
		}
		if err != nil && strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' }) {
			t.Errorf("a control character is in %q", err)
		}
		_, _ = wire.ParseLinkRequest(server)
	})
}

func TestAnEagerGreetingGoesWithTheTicket(t *testing.T) {
	for _, c := range []struct {
		eager  bool
		result wire.LinkResult
		sent   bool
	}{{true, wire.LinkPermissionDenied, true}, {false, wire.LinkPermissionDenied, false}, {false, wire.LinkOK, true}} {
		conn := &script{in: reply().U32(uint32(c.result))}
		_, err := Open(t.Context(), conn, Options{Eager: c.eager, Greeting: func(peerHas func(uint) bool) []wire.Message {
			return []wire.Message{{Type: 7}, {Type: 8, Body: fmt.Append(nil, peerHas(33))}}
		}})
		want := wire.Body{}.U64(1).U16(7).U32(0).U32(0).U64(2).U16(8).U32(4).U32(0).Bytes([]byte("true"))
		if (err == nil) != (c.result == wire.LinkOK) || bytes.HasSuffix(conn.out.Bytes(), want) != c.sent {
			t.Errorf("%+v: %v, after sending %q", c, err, conn.out.Bytes())
		}
	}
}

// A server that refuses a ticket closes with the greeting unread, which resets the connection.
func TestQEMUsRefusalOutlastsAnEagerGreeting(t *testing.T) {
	vm := lab.Keys(t, lab.Options{Password: "right"})
	for range 10 {
		_, err := Open(t.Context(), lab.Must(net.Dial("tcp", vm.Addr()))(t), Options{
			Channel: wire.ChannelID{Type: wire.ChannelDisplay}, Password: "wrong", Eager: true,
			Greeting: func(func(uint) bool) []wire.Message { return []wire.Message{{Type: wire.DisplayInit}} },
		})
		if !errors.Is(err, ErrTicket) {
			t.Fatal(err)
		}
	}
}
