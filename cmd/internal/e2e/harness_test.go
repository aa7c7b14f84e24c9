package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

// binary is the program under test: SPICECTL_BIN, or else a fresh build.
var binary = os.Getenv("SPICECTL_BIN")

func TestMain(m *testing.M) {
	if binary == "" {
		dir, err := os.MkdirTemp("", "spicectl-e2e")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		binary = filepath.Join(dir, "spicectl")
		if err := lab.Build(dir, "../../spicectl"); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// served is a running daemon.
type served struct {
	*lab.Process
	Socket string
}

// serve starts a daemon with a control socket. args name the target, and any other flags.
func serve(t testing.TB, args ...string) *served {
	t.Helper()
	d := &served{Socket: lab.SocketPath(t)}
	d.Process = lab.Spawn(t, exec.Command(binary, append([]string{"-v", "--control-socket", d.Socket}, args...)...))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the daemon wrote:\n%s", d.Output())
		}
	})
	return d
}

// dial waits for the daemon's socket, and says hello.
func (d *served) dial(t testing.TB) (client *control.Client) {
	t.Helper()
	lab.Eventually(t, func() (err error) {
		select {
		case <-d.Done():
			t.Fatal("the daemon has exited")
		default:
		}
		client, err = control.Dial(t.Context(), d.Socket)
		return err
	})
	t.Cleanup(func() { client.Close() })
	return client
}

// drive starts a daemon and returns its client. SPICE may still be connecting.
func drive(t testing.TB, args ...string) *control.Client {
	t.Helper()
	return serve(t, args...).dial(t)
}

// exitStatus waits for a process to exit.
func exitStatus(t testing.TB, p *lab.Process) int {
	t.Helper()
	select {
	case <-p.Done():
	case <-lab.Context(t).Done():
		t.Fatalf("it is still running:\n%s", p.Output())
	}
	if exit, ok := errors.AsType[*exec.ExitError](p.Wait()); ok {
		return exit.ExitCode()
	}
	lab.Check(t, p.Wait())
	return 0
}
