package brisk_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/internal/brisk"
)

func pair(t *testing.T) (a, b *brisk.Conn) {
	l := lab.Must(net.Listen("unix", lab.SocketPath(t)))(t)
	defer l.Close()
	wrap := func(conn net.Conn) *brisk.Conn {
		t.Cleanup(func() { conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(lab.Patience))
		return brisk.New(conn.(brisk.Socket))
	}
	return wrap(lab.Must(net.Dial("unix", l.Addr().String()))(t)), wrap(lab.Must(l.Accept())(t))
}

func TestBytesOfAnySizeComeBack(t *testing.T) {
	a, b := pair(t)
	go io.Copy(b, &brisk.Lingering{Conn: b}) //nolint:errcheck // the reads below would fail too
	rng := rand.NewChaCha8([32]byte{})
	for i := range 300 {
		sent := make([]byte, 1+rng.Uint64()%(1<<(i%22)))
		_, _ = rng.Read(sent)
		written := make(chan error)
		go func() {
			_, err := a.Write(sent)
			written <- err
		}()
		got := make([]byte, len(sent))
		_, err := io.ReadFull(a, got)
		if err = errors.Join(err, <-written); err != nil || !bytes.Equal(got, sent) {
			t.Fatalf("%d bytes did not come back: %v", len(sent), err)
		}
	}
}

func TestOfferNeverWaits(t *testing.T) {
	a, b := pair(t)
	taken := 0
	for n := 1; n > 0; taken += n {
		n = lab.Must(a.Offer(make([]byte, 100_000)))(t)
	}
	a.Close()
	if got := lab.Must(io.ReadAll(b))(t); len(got) != taken || taken == 0 {
		t.Errorf("%d bytes were taken, and %d came", taken, len(got))
	}
}

func TestErrorsAreASocketsOwn(t *testing.T) {
	a, b := pair(t)
	check := func(want error) func(int, error) {
		return func(n int, err error) {
			t.Helper()
			if n != 0 || !errors.Is(err, want) {
				t.Errorf("got %d bytes and %v, want %v", n, err, want)
			}
		}
	}
	p := make([]byte, 1)
	_ = a.SetReadDeadline(time.Now().Add(time.Millisecond))
	check(os.ErrDeadlineExceeded)(a.Read(p))
	time.AfterFunc(time.Millisecond, func() { a.Close() })
	_ = a.SetReadDeadline(time.Time{})
	check(net.ErrClosed)(a.Read(p))
	check(io.EOF)(b.Read(p))
	check(syscall.EPIPE)(b.Write(p))
}

func TestOtherSocketsAreServedDuringLongWork(t *testing.T) {
	for name, input := range map[string]string{"after Rouse": "x", "after much input": strings.Repeat("x", 2000)} {
		t.Run(name, func(t *testing.T) {
			// The input comes from another process, so that it finds this one wholly asleep.
			first, sender := pair(t)
			file := lab.Must(sender.Conn.(*net.UnixConn).File())(t)
			defer file.Close()
			cmd := exec.Command("sh", "-c", `sleep 0.2; printf %s "$0"`, input)
			cmd.Stdout = file
			lab.Check(t, cmd.Start())
			defer cmd.Wait() //nolint:errcheck // the read below would fail too

			var served atomic.Bool
			second, other := pair(t)
			go func() {
				_, err := second.Read(make([]byte, 1))
				served.Store(err == nil)
			}()
			if lab.Must(first.Read(make([]byte, 4096)))(t) == 1 {
				brisk.Rouse()
			}
			lab.Must(other.Write([]byte{0}))(t)
			for start := time.Now(); !served.Load(); {
				if time.Since(start) > lab.Patience/2 {
					t.Fatal("the second socket was never read")
				}
			}
		})
	}
}
