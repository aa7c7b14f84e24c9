package session_test

import (
	"crypto/x509"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

func TestQEMUBehindATunnelThatDropsUs(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	tunnel := lab.NewRelay(t, vm.Addr(), nil)
	s := connect(t, at(tunnel.Port), session.Options{Reconnect: true})
	for round := 1; round <= 2; round++ {
		awaitConnections(t, tunnel, 5*round)
		expectWorking(s, vm)
		tunnel.Cut()
		s.expectReconnecting("closed the connection")
		s.expectUp()
	}
	expectWorking(s, vm)
	connect(t, targetOf(vm.Endpoint), session.Options{})
	s.expectReconnecting()
	s.expectEnd(false, session.ErrTaken)
}

func awaitConnections(t *testing.T, r *lab.Relay, n int) {
	lab.Eventually(t, func() error {
		if got := r.Connections(); got != n {
			return fmt.Errorf("%d connections, want %d", got, n)
		}
		return nil
	})
}

func TestQEMUEvictsUsOverTLS(t *testing.T) {
	certs := lab.TLS(t, "127.0.0.1", "127.0.0.1")
	for _, spice := range [][]string{nil, {"plaintext-channel=inputs"}} {
		vm := lab.Keys(t, lab.Options{TLS: certs, Spice: spice})
		both := targetOf(vm.Endpoint)
		both.TLSPort, both.CA = vm.TLSPort, x509.NewCertPool()
		both.CA.AppendCertsFromPEM(certs.CA)
		s := connect(t, both, session.Options{Reconnect: true, AllowPlaintext: true})
		connect(t, both, session.Options{AllowPlaintext: true})
		s.expectReconnecting()
		s.expectEnd(false, session.ErrTaken)
	}
}

func TestAnEvictionShowsAfterTheSpareSocketWasClosed(t *testing.T) {
	g := smallGuest(t, guest.Options{})
	relay := lab.NewRelay(t, g.Addr(), func(n int) (up, down lab.Shape) {
		if n == 4 {
			up.Fault = lab.Cut
		}
		return up, down
	})
	dismissed := logWatch{"spare socket was closed", make(chan struct{}, 1)}
	logger := slog.New(slog.NewTextHandler(dismissed, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s := connect(t, at(relay.Port), session.Options{Reconnect: true, Logger: logger})
	receive(t, dismissed.seen)
	g.Disconnect()
	s.expectReconnecting()
	s.expectEnd(false, session.ErrTaken)
}

// logWatch tells of each line that holds some words.
type logWatch struct {
	words string
	seen  chan struct{}
}

func (w logWatch) Write(line []byte) (int, error) {
	if strings.Contains(string(line), w.words) {
		w.seen <- struct{}{}
	}
	return len(line), nil
}

// This QEMU sends JPEG unless it is asked not to, and the gateway denies that it can be asked.
func TestQEMUBehindAGateway(t *testing.T) {
	vm := lab.Keys(t, lab.Options{Spice: []string{"image-compression=quic", "jpeg-wan-compression=always"}})
	s := connect(t, targetOf(lab.NewGateway(t, vm.Addr())), session.Options{Reconnect: true})
	expectWorking(s, vm)
	expectWorking(s, vm)

	begin(t, targetOf(vm.Endpoint), session.Options{}) // it may be evicted in turn before it is ready
	s.expectReconnecting()
	s.expectUp()
	expectWorking(s, vm)
	viewer := connect(t, targetOf(vm.Endpoint), session.Options{})
	s.expectReconnecting()
	s.expectEnd(false, session.ErrTaken)
	expectWorking(viewer, vm)
}

func TestQEMUGetsTheLastKeyBeforeClose(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	relay := lab.NewRelay(t, vm.Addr(), func(n int) (up, down lab.Shape) {
		if n > 0 { // the close of the main channel overtakes the key
			up.Delay = 100 * time.Millisecond
		}
		return up, down
	})
	s := connect(t, at(relay.Port), session.Options{})
	lab.Check(t, s.pressA())
	s.Close()
	vm.ExpectKeys(t, 0x1E, 0x9E)
}
