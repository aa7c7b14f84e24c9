package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

func (sh *shell) writeConsole(name string, port int, extra string) {
	text := fmt.Sprintf("[virt-viewer]\ntype=spice\nhost=127.0.0.1\nport=%d\n%s\n", port, extra)
	lab.Check(sh.t, os.WriteFile(filepath.Join(sh.dir, name), []byte(text), 0o600))
}

func (sh *shell) awaitSessions(n int) {
	sh.t.Helper()
	lab.Eventually(sh.t, func() error {
		if _, listed := sh.try("spicectl sessions"); strings.Count(listed, "\n") != 1+n {
			return errors.New(listed)
		}
		return nil
	})
}

func TestOneTimeFileServesManyCommands(t *testing.T) {
	first, second := lab.Keys(t, lab.Options{Password: "s3cret"}), lab.Keys(t, lab.Options{})
	sh := newShell(t, "SPICECTL_TARGET=console.vv")
	sh.writeConsole("console.vv", first.Port, "password=s3cret\ndelete-this-file=1")
	raced := sh.expect(0, `for i in 1 2 3 4 5 6; do spicectl press a --idle-timeout 1ms & jobs+=" $!"; done; for j in $jobs; do wait $j; done`)
	if n := strings.Count(raced, "starting a daemon"); n != 1 {
		t.Errorf("%d daemons were started:\n%s", n, raced)
	}
	sh.expect(0, "test ! -e console.vv; spicectl press a")
	first.ExpectKeys(t, []byte(strings.Repeat("\x1e\x9e", 7))...)

	// New contents are a new target, and the path then means that one.
	sh.writeConsole("console.vv", second.Port, "delete-this-file=1")
	sh.expect(0, "spicectl press b; spicectl press b")
	second.ExpectKeys(t, 0x30, 0xB0, 0x30, 0xB0)
	sh.awaitSessions(2)
	sh.expect(0, "spicectl stop")
	sh.expect(1, "spicectl press c", "download it again")
	sh.expect(0, `spicectl press a -t "$(spicectl sessions | awk 'NR == 2 { print $1 }')"`)
	first.ExpectKeys(t, []byte(strings.Repeat("\x1e\x9e", 8))...)
}

func TestIdleDaemonExitsIfItCanComeBack(t *testing.T) {
	g := guest.New(t, guest.Options{})
	sh := newShell(t, "SPICECTL_TARGET="+g.URL())
	for range 2 {
		sh.expect(3, "spicectl wait-change --timeout-ms 1500 --idle-timeout 1s --region 1000,700,1,1", "starting a daemon")
		sh.awaitSessions(0)
	}
	sh.expect(0, "ls spicectl | paste -s", "key\n")
}

func TestEventsAndHeldKeysSpanCommands(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	sh := newShell(t, "SPICECTL_TARGET="+vm.URL())
	events := lab.Spawn(t, sh.command("spicectl events latency session_state"))
	lab.Eventually(t, func() error {
		if !strings.Contains(events.Output(), "latency sample_ms=") {
			return errors.New(events.Output())
		}
		return nil
	})
	sh.expect(0, "spicectl send-key 0x2A down; spicectl send-key 0x1E press")
	vm.ExpectKeys(t, 0x2A, 0x1E, 0x9E)
	sh.expect(1, "spicectl status --lossy", "another --lossy")
	sh.expect(0, "SPICECTL_NO_AUTOSPAWN=1 spicectl status; spicectl stop")
	vm.ExpectKeys(t, 0x2A, 0x1E, 0x9E, 0xAA)
	if exitStatus(t, events) != 0 || !strings.Contains(events.Output(), "session_state connected=false") {
		t.Errorf("events wrote:\n%s", events.Output())
	}
}

func TestPipedTargetsAndPasswords(t *testing.T) {
	g := guest.New(t, guest.Options{Password: "s3cret"})
	sh := newShell(t, "URL="+g.URL())
	output := sh.expect(0, `echo s3cret | spicectl press a -t $URL --password-file -
		spicectl press a -t $URL --password-file <(echo s3cret)
		echo "$URL?password=s3cret" | spicectl press a -t -`)
	if strings.Count(output, "starting a daemon") != 1 {
		t.Errorf("got:\n%s", output)
	}
	sh.expect(1, "spicectl press a -t $URL", "password")
	sh.awaitSessions(1)
}

func TestFailedStartsLeaveNothing(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	lab.Check(t, err)
	defer silent.Close()
	sh := newShell(t)
	sh.expect(1, "spicectl status --start-timeout 200ms -t spice://"+silent.Addr().String(), "not connected after 200ms")
	sh.expect(1, fmt.Sprint("spicectl status -t spice://127.0.0.1:", lab.FreePort(t)), "refused")
	sh.expect(1, "spicectl status -t nothing.vv", "nothing.vv")
	sh.expect(0, "ls spicectl | paste -s", "key\n")
}

func TestKilledDaemonIsReplaced(t *testing.T) {
	sh := newShell(t, "SPICECTL_TARGET="+guest.New(t, guest.Options{}).URL())
	sh.expect(0, `spicectl status; kill -KILL "$(spicectl sessions | awk 'NR == 2 { print $2 }')"`)
	sh.expect(0, "spicectl status", "starting a daemon", "spice_connected: true")
}

func TestPlantedFolderIsRefused(t *testing.T) {
	plants := []string{"mkdir -m 777 spicectl", "mkdir -m 700 other; ln -s other spicectl", "touch spicectl"}
	if os.Geteuid() == 0 {
		plants = append(plants, "mkdir -m 700 spicectl; chown nobody spicectl")
	}
	for _, plant := range plants {
		newShell(t).expect(1, plant+"; spicectl sessions", "must be a folder of your own")
	}
}

func TestADaemonTakesOnlyItsConnectionFromTheFirstCommand(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	sh := newShell(t, "SPICECTL_TARGET="+vm.URL())
	// The pipe ends only when nobody holds descriptor 9.
	sh.expect(0, "spicectl -v type-text --layout fr a 9>&1 | timeout 60 cat", "found the daemon", "verb=type_text")
	sh.expect(0, "spicectl type-text a; SPICECTL_LAYOUT=fr spicectl probe-latency a; cat spicectl/*.log", "level=DEBUG")
	vm.ExpectKeys(t, 0x10, 0x90, 0x1E, 0x9E, 0x10, 0x90)
}

func TestTheFirstCommandHasAPicture(t *testing.T) {
	g := guest.New(t, guest.Options{PaintDelay: 200 * time.Millisecond})
	newShell(t).expect(0, "spicectl status -t "+g.URL(), "width=1024", "mouse_mode: absolute", "locks:")
}
