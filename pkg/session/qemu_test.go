package session_test

import (
	"context"
	"crypto/x509"
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/screen"
	"github.com/spicectl/spicectl/pkg/session/target"
)

func channelsOf(s *watched) string {
	var list []string
	for _, c := range s.Status().Channels {
		entry := fmt.Sprintf("%s%d:%s", c.Type, c.ID, c.State)
		if c.TLS {
			entry += "+tls"
		}
		list = append(list, entry)
	}
	return strings.Join(list, " ")
}

// expectWorking checks a key and the picture against the VM's own truth.
func expectWorking(s *watched, vm *lab.VM) {
	s.t.Helper()
	before := vm.Keys()
	lab.Check(s.t, s.pressA())
	vm.ExpectKeys(s.t, append(before, 0x1E, 0x9E)...)
	lab.ExpectPicture(s.t, vm.Picture, s.picture)
}

func qmp(t *testing.T, vm *lab.VM, command string, arguments map[string]any) string {
	t.Helper()
	result, err := vm.QMP(command, arguments)
	lab.Check(t, err)
	return string(result)
}

func TestQEMUSession(t *testing.T) {
	for name, o := range map[string]lab.Options{"tcp with a ticket": {Password: "s3cret"}, "unix": {Unix: true, VGA: "std"}} {
		t.Run(name, func(t *testing.T) {
			vm := lab.Keys(t, o)
			s := connect(t, targetOf(vm.Endpoint), session.Options{})
			expectWorking(s, vm)
			if got, want := channelsOf(s), "main0:connected display0:connected inputs0:connected cursor0:connected"; got != want {
				t.Errorf("channels = %s, want %s", got, want)
			}
			if status := s.Status(); !status.Connected || status.Agent || status.AbsoluteMouse {
				t.Errorf("status = %+v", status)
			}
			for range 300 {
				if took, err := s.RoundTrip(lab.Context(t)); err != nil || took <= 0 {
					t.Fatalf("RoundTrip = %v, %v", took, err)
				}
			}
			s.Close()
			s.expectEnd(false, nil, "closed")
		})
	}
}

func TestQEMURefusesAPassword(t *testing.T) {
	vm := lab.Keys(t, lab.Options{Password: "s3cret"})
	for password, advice := range map[string]string{"": "no password was given", "wr0ng": "may have expired"} {
		vm.Password = password
		s := begin(t, targetOf(vm.Endpoint), session.Options{Reconnect: true})
		s.expectEnd(true, nil, "main channel", advice)
		lab.ExpectError(t, s.Ready(lab.Context(t)), session.ErrTicket)
		if err := s.Err(); strings.Contains(err.Error(), "wr0ng") {
			t.Errorf("the password is in %q", err)
		}
	}
}

func TestQEMUChoosesTLS(t *testing.T) {
	certs := lab.TLS(t, "127.0.0.1", "127.0.0.1")
	vm := lab.Keys(t, lab.Options{Password: "s3cret", TLS: certs, Spice: []string{"tls-channel=main", "plaintext-channel=display"}})
	both := targetOf(vm.Endpoint)
	both.TLSPort, both.CA = vm.TLSPort, x509.NewCertPool()
	both.CA.AppendCertsFromPEM(certs.CA)

	begin(t, targetOf(vm.Endpoint), session.Options{}).expectEnd(true, nil, "main channel", "only over TLS", "tls-port")
	begin(t, &target.Target{Host: "127.0.0.1", Port: vm.TLSPort}, session.Options{}).expectEnd(true, nil, "TLS")

	s := begin(t, both, session.Options{Reconnect: true})
	s.expectUp()
	s.expectEnd(true, nil, "display channel", "--allow-plaintext")

	s = connect(t, both, session.Options{AllowPlaintext: true})
	expectWorking(s, vm)
	if got, want := channelsOf(s), "main0:connected+tls display0:connected inputs0:connected+tls cursor0:connected+tls"; got != want {
		t.Errorf("channels = %s, want %s", got, want)
	}
}

func TestQEMUWithoutADisplay(t *testing.T) {
	vm := lab.Keys(t, lab.Options{VGA: "none"})
	s := connect(t, targetOf(vm.Endpoint), session.Options{})
	lab.Check(t, s.pressA())
	vm.ExpectKeys(t, 0x1E, 0x9E)
	_, err := s.picture()
	lab.ExpectError(t, err, screen.ErrNoSurface, "no display")
}

func TestQEMUDies(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	s := connect(t, targetOf(vm.Endpoint), session.Options{})
	expectWorking(s, vm)
	vm.Kill()
	s.expectEnd(false, nil, "the VM stopped")
	if status := s.Status(); status.Connected || status.Reason == nil || len(s.Screen().Surfaces()) > 0 {
		t.Errorf("status = %+v with surfaces %v", status, s.Screen().Surfaces())
	}
	_, err := s.picture()
	lab.ExpectError(t, err, session.ErrEnded)
	lab.ExpectError(t, s.pressA(), session.ErrEnded)
	_, err = s.RoundTrip(lab.Context(t))
	lab.ExpectError(t, err, session.ErrEnded)
}

func TestQEMUGuestReboots(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	s := connect(t, targetOf(vm.Endpoint), session.Options{})
	expectWorking(s, vm)
	qmp(t, vm, "system_reset", nil)
	vm.ExpectKeys(t, 0x1E, 0x9E, 0xFF) // the boot sector greets with FF
	expectWorking(s, vm)
	if len(s.states) > 0 {
		t.Errorf("the reboot showed as %+v", <-s.states)
	}
}

// switchable is a source whose answer changes, as a console file's URL does.
type switchable struct {
	target.Source
	next     atomic.Pointer[target.Target]
	accepted atomic.Int32
}

func (s *switchable) Resolve(context.Context) (*target.Target, error) { return s.next.Load(), nil }
func (s *switchable) Accepted()                                       { s.accepted.Add(1) }

func TestQEMURestarts(t *testing.T) {
	vm := lab.Keys(t, lab.Options{Password: "first"})
	source := &switchable{}
	source.next.Store(targetOf(vm.Endpoint))
	s := connect(t, source, session.Options{Reconnect: true})
	expectWorking(s, vm)
	if n := source.accepted.Load(); n != 1 {
		t.Errorf("Accepted was called %d times", n)
	}

	vm.Kill()
	s.expectReconnecting("closed the connection")
	_, err := s.picture()
	lab.ExpectError(t, err, session.ErrNotConnected)
	lab.ExpectError(t, s.pressA(), session.ErrNotConnected)

	source.next.Store(targetOf(lab.Endpoint{Port: vm.Port, Password: "second"}))
	vm = lab.Keys(t, lab.Options{Port: vm.Port, Password: "second"})
	s.expectUp()
	expectWorking(s, vm)

	vm.Kill()
	s.expectReconnecting()
	lab.Keys(t, lab.Options{Port: vm.Port, Password: "third"})
	s.expectEnd(true, session.ErrTicket, "may have expired")
}

func TestQEMUConsoleIsLeftToAnotherViewer(t *testing.T) {
	for _, ticket := range []string{"first", "a new one"} {
		t.Run(ticket, func(t *testing.T) {
			vm := lab.Keys(t, lab.Options{Password: "first"})
			s := connect(t, targetOf(vm.Endpoint), session.Options{Reconnect: true})
			vm.Password = ticket
			qmp(t, vm, "set_password", map[string]any{"protocol": "spice", "password": ticket})
			viewer := connect(t, targetOf(vm.Endpoint), session.Options{})
			s.expectReconnecting()
			s.expectEnd(false, session.ErrTaken)
			expectWorking(viewer, vm)
		})
	}
}

func TestQEMUFallsSilent(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	s := connect(t, targetOf(vm.Endpoint), session.Options{Reconnect: true, Timeout: 1500 * time.Millisecond})
	expectWorking(s, vm)
	lab.Check(t, vm.Signal(syscall.SIGSTOP))
	s.expectReconnecting("main channel", "said nothing")
	lab.Check(t, vm.Signal(syscall.SIGCONT))
	s.expectUp()
	expectWorking(s, vm)
}

func TestQEMUMigrates(t *testing.T) {
	for _, follow := range []bool{false, true} {
		t.Run(fmt.Sprint("reconnect=", follow), func(t *testing.T) {
			stream := "unix:" + lab.SocketPath(t)
			from := lab.Keys(t, lab.Options{Password: "s3cret"})
			to := lab.Keys(t, lab.Options{Password: "s3cret", Args: []string{"-incoming", stream}})
			s := connect(t, targetOf(from.Endpoint), session.Options{Reconnect: follow})
			expectWorking(s, from)
			qmp(t, from, "client_migrate_info", map[string]any{"protocol": "spice", "hostname": "127.0.0.1", "port": to.Port})
			qmp(t, from, "migrate", map[string]any{"uri": stream})
			if !follow {
				s.expectEnd(false, session.ErrMigrated)
				return
			}
			s.expectReconnecting("migrated")
			s.expectUp()
			lab.Eventually(t, func() error {
				if status := qmp(t, to, "query-status", nil); !strings.Contains(status, `"status": "running"`) {
					return fmt.Errorf("the new host's VM is %s", status)
				}
				return nil
			})
			expectWorking(s, to)
		})
	}
}
