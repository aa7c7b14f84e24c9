package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

func TestServeRefusals(t *testing.T) {
	vm := lab.Keys(t, lab.Options{Password: "right"})
	dir := lab.ShortDir(t)
	wrong := filepath.Join(dir, "wrong")
	lab.Check(t, os.WriteFile(wrong, []byte("s3cret\n"), 0o600))
	socket := filepath.Join(dir, "socket")
	dead := "127.0.0.1:" + strconv.Itoa(lab.FreePort(t))
	for _, c := range []struct {
		status int
		want   string
		args   []string
	}{
		{2, "name one target", []string{"--headless"}},
		{2, "name one target", []string{"--direct", dead, "--url", vm.URL()}},
		{2, "unknown flag --gui", []string{"--gui", vm.URL()}},
		{2, "unexpected argument", []string{vm.URL(), vm.URL() + "?password=s3cret"}},
		{2, "zip", []string{vm.URL(), "--preferred-compression", "zip"}},
		{2, "--paste-text", []string{vm.URL(), "--paste-text", "s3cret\u2022"}},
		{1, wrong + ": a file that is not a socket", []string{vm.URL(), "--control-socket", wrong}},
		{1, "--latency-file", []string{vm.URL(), "--control-socket", socket, "--latency-file", dir}},
		{1, dead, []string{"--direct", dead, "--control-socket", socket}},
		{1, "password", []string{"-v", vm.URL(), "--control-socket", socket, "--password-file", wrong}},
	} {
		p := lab.Spawn(t, exec.Command(binary, c.args...))
		if status := exitStatus(t, p); status != c.status || !strings.Contains(p.Output(), c.want) || strings.Contains(p.Output(), "s3cret") {
			t.Errorf("%q: exit %d: %s", c.args, status, p.Output())
		}
		if _, err := os.Stat(socket); err == nil {
			t.Errorf("%q left its socket", c.args)
		}
	}
}

func TestServeEndsCleanly(t *testing.T) {
	for name, end := range map[string]func(*served, *lab.VM){
		"SIGTERM":     func(d *served, _ *lab.VM) { _ = d.Signal(syscall.SIGTERM) },
		"SIGINT":      func(d *served, _ *lab.VM) { _ = d.Signal(syscall.SIGINT) },
		"the VM dies": func(_ *served, vm *lab.VM) { vm.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			vm := lab.Keys(t, lab.Options{})
			d := serve(t, "--headless", "--url", vm.URL(), "--enable-paste-as-keystrokes", "--no-h264")
			client := d.dial(t)
			lab.Check(t, client.SendKey(t.Context(), control.SendKeyParams{Scancode: 0x1D, State: control.KeyStateDown}))
			vm.ExpectKeys(t, 0x1D)
			end(d, vm)
			if status := exitStatus(t, d.Process); status != 0 {
				t.Errorf("exit %d", status)
			}
			if _, err := client.Status(t.Context()); !errors.Is(err, control.ErrClosed) {
				t.Errorf("status gave %v", err)
			}
			if _, err := os.Stat(d.Socket); err == nil {
				t.Error("the socket is still there")
			}
			if strings.HasPrefix(name, "SIG") {
				vm.ExpectKeys(t, 0x1D, 0x9D)
			}
		})
	}
}

func TestPasteTextCadenceAndLatencyFile(t *testing.T) {
	vm := lab.Keys(t, lab.Options{Password: "ticket"})
	password, csv := filepath.Join(t.TempDir(), "password"), filepath.Join(t.TempDir(), "latency.csv")
	lab.Check(t, os.WriteFile(password, []byte("ticket\n"), 0o600))
	serve(t, "--direct", vm.Addr(), "--password-file", password,
		"--paste-text", "a:", "--paste-char-delay-ms", "5", "--cadence", "--latency-file", csv)
	sample := regexp.MustCompile(`^timestamp,latency_ms\n(\d{10}\.\d+,\d+\.\d+\n){2}`)
	lab.Eventually(t, func() error {
		text, _ := os.ReadFile(csv)
		keys := fmt.Sprintf("% X", vm.Keys())
		if !sample.Match(text) || !strings.Contains(keys, "1E 9E 2A 27 A7 AA") || strings.Count(keys, "39 B9") < 2 {
			return fmt.Errorf("keys %s, and the file has %q", keys, text)
		}
		return nil
	})
}

// The reader parses nothing: under the race detector, one that did would not be prompt.
func TestPromptReaderLosesNothingWhileStdScrolls(t *testing.T) {
	d := serve(t, lab.Linux(t, lab.Options{VGA: "std"}).URL())
	d.dial(t).Close()
	conn := d.pipeline(t, `subscribe {"events":["surface_drawn"]}`, `paste {"text":"while :; do hexdump -C /dev/urandom; done\n"}`)
	lab.Check(t, conn.SetReadDeadline(time.Now().Add(lab.Patience)))
	text := make([]byte, 16<<20) // about 100,000 events
	_, err := io.ReadFull(conn, text)
	lab.Check(t, err)
	if n := bytes.Count(text, []byte(`"event":"dropped"`)); n > 0 {
		t.Errorf("events were dropped %d times", n)
	}
}
