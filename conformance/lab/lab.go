// Package lab starts real SPICE servers on loopback, for tests and benchmarks, and reads each
// server's own truth for keys and pixels. It knows neither our SPICE client nor our protocol.
//
// The Start functions and the methods return errors. [Keys], [Linux], [Xspice] and whatever
// else takes a [testing.TB] fail the test instead, and clean up after it. The checks that
// all tests share, such as [Check] and [Eventually], are here too.
package lab

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

//go:embed scripts
var scripts embed.FS

// Patience bounds every wait. It is generous because emulated guests crawl on a busy machine.
const Patience = 90 * time.Second

// ErrMissing marks a tool that is not installed.
var ErrMissing = errors.New("not installed")

// Find reports the first of tools that is not on the path.
func Find(tools ...string) error {
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%s is %w; see conformance/lab/README.md", tool, ErrMissing)
		}
	}
	return nil
}

// Poll calls check until it returns nil, and returns its last error once [Patience] runs out.
func Poll(check func() error) error { return poll(nil, check) }

func poll(gone <-chan struct{}, check func() error) error {
	deadline := time.After(Patience)
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-gone:
			return fmt.Errorf("the server exited: %w", err)
		case <-deadline:
			return fmt.Errorf("after %v: %w", Patience, err)
		case <-time.After(pause):
		}
	}
}

// Endpoint is where a SPICE server listens.
type Endpoint struct {
	Port, TLSPort int    // on 127.0.0.1; 0 if absent
	UnixPath      string // instead of ports
	Password      string
}

// Addr returns the plain port as host:port.
func (e Endpoint) Addr() string { return loopback(e.Port) }

// URL returns the server's URI, without the password.
func (e Endpoint) URL() string {
	switch {
	case e.UnixPath != "":
		return "spice+unix://" + e.UnixPath
	case e.Port == 0:
		return "spice+tls://" + loopback(e.TLSPort)
	case e.TLSPort != 0:
		return fmt.Sprintf("spice://%s?tls-port=%d", e.Addr(), e.TLSPort)
	}
	return "spice://" + e.Addr()
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// reservePort returns a loopback port on which nothing listens. It leaves a connection to the
// port in TIME_WAIT, so for a minute the kernel gives it to nobody else, yet a server can bind it.
func reservePort() (int, error) {
	l, err := net.Listen("tcp", loopback(0))
	if err != nil {
		return 0, err
	}
	defer l.Close()
	client, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		return 0, err
	}
	defer client.Close()
	server, err := l.Accept()
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, server.Close()
}

// MakeShortDir makes a private folder whose path leaves room for a Unix socket's name, which
// a test's own folder, or any under macOS's TMPDIR, may not.
func MakeShortDir() (string, error) { return os.MkdirTemp("/tmp", "lab") }

// unpack writes the scripts into dir and returns the path of one.
func unpack(dir, name string) (string, error) {
	if err := os.CopyFS(dir, scripts); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return filepath.Join(dir, "scripts", name), nil
}
