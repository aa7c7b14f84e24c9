package lab

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Check fails the test on an error. A missing tool skips it instead, unless CI=true.
func Check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrMissing) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Need is [Check] for tools that the test runs itself.
func Need(t testing.TB, tools ...string) {
	t.Helper()
	Check(t, Find(tools...))
}

// Eventually fails the test unless check returns nil within [Patience].
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	Check(t, Poll(check))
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

// TLS is [NewCertificates] for a test.
func TLS(t testing.TB, commonName string, altNames ...string) *Certificates {
	t.Helper()
	c, err := NewCertificates(commonName, altNames...)
	Check(t, err)
	return c
}

// FreePort is [ReservePort] for a test.
func FreePort(t testing.TB) int {
	t.Helper()
	port, err := ReservePort()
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

// ExpectKeys waits until the keys guest has received exactly want since it booted.
func (vm *VM) ExpectKeys(t testing.TB, want ...byte) {
	t.Helper()
	if got := vm.settle(vm.Keys, want); !bytes.Equal(got, want) {
		t.Fatalf("the guest received\n% X, want\n% X", got, want)
	}
}

// ExpectSerial waits until the Linux guest has written exactly want since it booted.
func (vm *VM) ExpectSerial(t testing.TB, want string) {
	t.Helper()
	if got := vm.settle(func() []byte { return []byte(vm.Serial()) }, []byte(want)); string(got) != want {
		t.Fatalf("the guest wrote\n%q, want\n%q", got, want)
	}
}

// settle returns a growing record once it is want, or can no longer become it.
func (vm *VM) settle(read func() []byte, want []byte) (got []byte) {
	_ = vm.await(func() error { // the caller reports the difference
		if got = read(); len(got) < len(want) && bytes.HasPrefix(want, got) {
			return errors.New("incomplete")
		}
		return nil
	})
	return got
}

// ExpectPicture waits until got gives the same picture as truth, which is usually a server's
// Picture method. Both are asked again each time, since the screen may still be settling.
func ExpectPicture(t testing.TB, truth, got func() (image.Image, error), ignore ...image.Rectangle) {
	t.Helper()
	Eventually(t, func() error {
		want, err := truth()
		if err != nil {
			return fmt.Errorf("the server's picture: %w", err)
		}
		ours, err := got()
		if err != nil {
			return err
		}
		return Diff(ours, want, ignore...)
	})
}
