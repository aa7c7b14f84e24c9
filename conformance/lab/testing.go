package lab

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Need is [Check] for tools that the test runs itself.
func Need(t testing.TB, tools ...string) {
	t.Helper()
	Check(t, Find(tools...))
}

// own has the test stop what was started.
func own[S interface{ Stop() }](t testing.TB, start func() (S, error)) S {
	t.Helper()
	s, err := start()
	Check(t, err)
	t.Cleanup(s.Stop)
	return s
}

// Keys is [StartKeys] for a test.
func Keys(t testing.TB, o Options) *VM {
	t.Helper()
	return own(t, func() (*VM, error) { return StartKeys(o) })
}

// Linux is [StartLinux] for a test.
func Linux(t testing.TB, o Options) *VM {
	t.Helper()
	return own(t, func() (*VM, error) { return StartLinux(o) })
}

// Xspice is [StartXspice] for a test.
func Xspice(t testing.TB, o XOptions) *X {
	t.Helper()
	return own(t, func() (*X, error) { return StartXspice(o) })
}

// NewRelay is [StartRelay] for a test.
func NewRelay(t testing.TB, addr string, plan Plan) *Relay {
	t.Helper()
	return own(t, func() (*Relay, error) { return StartRelay(addr, plan) })
}

// Spawn is [StartProcess] for a test.
func Spawn(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	return own(t, func() (*Process, error) { return StartProcess(cmd) })
}

// TLS issues a certificate for commonName. Without altNames, which are host names or addresses,
// it has only the common name, as is usual for SPICE.
func TLS(t testing.TB, commonName string, altNames ...string) *Certificates {
	t.Helper()
	c, err := newCertificates(commonName, altNames...)
	Check(t, err)
	return c
}

// FreePort returns a loopback port on which nothing listens, and which a server can bind.
func FreePort(t testing.TB) int {
	t.Helper()
	port, err := reservePort()
	Check(t, err)
	return port
}

// ShortDir is [MakeShortDir] for a test.
func ShortDir(t testing.TB) string {
	t.Helper()
	dir, err := MakeShortDir()
	Check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// SocketPath returns an unused path that is short enough for a Unix socket.
func SocketPath(t testing.TB) string {
	t.Helper()
	return filepath.Join(ShortDir(t), "socket")
}

// Ryll returns the program that SPICECTL_RYLL names. Without one it is a missing tool to [Check].
func Ryll(t testing.TB) string {
	t.Helper()
	program := os.Getenv("SPICECTL_RYLL")
	if program == "" {
		Check(t, fmt.Errorf("SPICECTL_RYLL is unset, so Ryll counts as %w", ErrMissing))
	}
	return program
}

// Serve handles each connection to a new loopback port, and then closes it. The test's end
// waits for the handlers.
func Serve(t testing.TB, handle func(net.Conn)) Endpoint {
	t.Helper()
	l, err := net.Listen("tcp", loopback(0))
	Check(t, err)
	ServeOn(t, l, handle)
	return Endpoint{Port: l.Addr().(*net.TCPAddr).Port}
}

// ServeOn is [Serve] for a listener of the test's own.
func ServeOn(t testing.TB, l net.Listener, handle func(net.Conn)) {
	var running sync.WaitGroup
	t.Cleanup(func() {
		l.Close()
		running.Wait()
	})
	running.Go(func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			running.Go(func() {
				defer conn.Close()
				handle(conn)
			})
		}
	})
}

// PNG returns a picture as the bytes of a file.
func PNG(t testing.TB, m image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	Check(t, png.Encode(&file, m))
	return file.Bytes()
}
