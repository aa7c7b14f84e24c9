package lab_test

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

// relayedEcho returns a relay in front of an echo server, and a connection through it.
func relayedEcho(t *testing.T, plan lab.Plan) (*lab.Relay, net.Conn) {
	echo := lab.Serve(t, func(conn net.Conn) { _, _ = io.Copy(conn, conn) })
	relay := lab.NewRelay(t, echo.Addr(), plan)
	conn, err := net.Dial("tcp", relay.Addr())
	lab.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	return relay, conn
}

func exchange(conn net.Conn, text string, patience time.Duration) (string, error) {
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _ = io.WriteString(conn, text)
	got := make([]byte, len(text))
	n, err := io.ReadFull(conn, got)
	return string(got[:n]), err
}

func downstream(s lab.Shape) lab.Plan { return func(int) (up, down lab.Shape) { return up, s } }

func TestRelaySlowsAndLosesNothing(t *testing.T) {
	text := strings.Repeat("0123456789", 500)
	for name, plan := range map[string]lab.Plan{
		"delay": lab.Delay(50 * time.Millisecond),
		"rate":  downstream(lab.Shape{Rate: 100_000, Chunk: 7}),
	} {
		_, conn := relayedEcho(t, plan)
		start := time.Now()
		got, err := exchange(conn, text, lab.Patience)
		if took := time.Since(start); err != nil || got != text || took < 49*time.Millisecond {
			t.Errorf("%s: %d bytes in %v, error %v; want all in 50 ms or more", name, len(got), took, err)
		}
	}
}

func TestRelayFailsAtAnOffset(t *testing.T) {
	_, conn := relayedEcho(t, downstream(lab.Shape{Fault: lab.Cut, After: 3}))
	if got, err := exchange(conn, "abcdef", lab.Patience); got != "abc" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a cut gave %q, %v", got, err)
	}
	_, conn = relayedEcho(t, downstream(lab.Shape{Fault: lab.Stall, After: 3}))
	if got, err := exchange(conn, "abc", lab.Patience); got != "abc" {
		t.Errorf("before the stall: %q, %v", got, err)
	}
	if got, err := exchange(conn, "def", 50*time.Millisecond); got != "" || !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a stall gave %q, %v", got, err)
	}
}

func TestRelayStallsAndCutsOnDemand(t *testing.T) {
	relay, conn := relayedEcho(t, nil)
	resume := relay.Stall()
	if got, _ := exchange(conn, "a", 50*time.Millisecond); got != "" {
		t.Errorf("%q passed a stall", got)
	}
	resume()
	if got, err := exchange(conn, "b", lab.Patience); got != "a" {
		t.Errorf("after the stall: %q, %v", got, err)
	}
	relay.Cut()
	if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) || relay.Connections() != 1 {
		t.Errorf("after a cut: %v, with %d connections", err, relay.Connections())
	}
}
