package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/cmd/internal/latency"
	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

// latencyRun is a running `spicectl latency --json`.
type latencyRun struct {
	*lab.Process
	cmd    *exec.Cmd
	stdout bytes.Buffer
}

func startLatency(t testing.TB, args ...string) *latencyRun {
	r := &latencyRun{cmd: exec.Command(binary, append([]string{"latency", "--json"}, args...)...)}
	r.cmd.Stdout = &r.stdout
	r.Process = lab.Spawn(t, r.cmd)
	return r
}

// summary waits for the run to end with the given status. A null percentile reads as zero.
func (r *latencyRun) summary(t testing.TB, status int) (s latency.Summary) {
	t.Helper()
	if got := exitStatus(t, r.Process); got != status {
		t.Fatalf("exit status %d, want %d:\n%s%s", got, status, &r.stdout, r.Output())
	}
	lab.Check(t, json.Unmarshal(r.stdout.Bytes(), &s))
	return s
}

// A busy machine only adds to a latency, so these tests check floors.
func TestLatencyOfARealGuestBehindASlowLink(t *testing.T) {
	t.Parallel()
	vm := lab.Linux(t, lab.Options{Echo: true, Blink: true})
	relay := lab.NewRelay(t, vm.Addr(), lab.Delay(100*time.Millisecond))
	csv := filepath.Join(t.TempDir(), "latency.csv")
	o := startLatency(t, relay.URL(), "--samples=12", "--interval=270ms", "--timeout=30s", "--csv", csv).summary(t, 0).Overall
	if o.Samples != 12 || o.Latency.Min < 100 || o.RoundTrip.Min < 100 {
		t.Errorf("behind 100 ms: %+v", o)
	}
	vm.ExpectSerial(t, strings.Repeat("x\x7f", 7))

	text, err := os.ReadFile(csv)
	lab.Check(t, err)
	lines := strings.Fields(string(text))
	for _, line := range lines {
		if s, err := strconv.ParseFloat(line, 64); err != nil || s < 0.1 || 1000*s > float64(o.Measured.Max)+0.01 || len(lines) != 12 {
			t.Fatalf("the CSV holds:\n%s", text)
		}
	}
}

func TestLatencyOfAFleetWithFaults(t *testing.T) {
	t.Parallel()
	sound, deaf := guest.New(t, guest.Options{Password: "s3cret"}), guest.New(t, guest.Options{NoEcho: true})
	before := sound.Display(0).Picture()
	dir := t.TempDir()
	list, report := filepath.Join(dir, "fleet"), filepath.Join(dir, "report.html")
	lab.Check(t, os.WriteFile(list, fmt.Appendf(nil, "# fleet\r\n%s?password=s3cret\r\n%s\r\n", sound.URL(), deaf.URL()), 0o600))
	run := startLatency(t, "-v", "--targets", list, fmt.Sprint("spice://127.0.0.1:", lab.FreePort(t)),
		"--samples=2", "--interval=200ms", "--timeout=2s", "--report", report)

	got := run.summary(t, 1).Targets
	if got[0].Samples != 2 || got[0].Name != sound.URL() || got[1].Samples != 0 || got[1].Timeouts != 2 || !strings.Contains(got[2].Error, "refused") {
		t.Errorf("got %+v", got)
	}
	lab.Eventually(t, func() error { return lab.Diff(sound.Display(0).Picture(), before) })
	page, err := os.ReadFile(report)
	lab.Check(t, err)
	if all := string(page) + run.stdout.String() + run.Output(); strings.Contains(all, "s3cret") || !strings.Contains(string(page), sound.URL()) {
		t.Errorf("it wrote:\n%s", all)
	}
}

func TestLatencyKeepsItsSamplesAtCtrlC(t *testing.T) {
	t.Parallel()
	g := guest.New(t, guest.Options{})
	run := startLatency(t, g.URL(), "--samples=0", "--interval=200ms", "--timeout=30s", "--key=a b", "--key=backspace backspace", "--region=0,32,200,16", "--max-p99=1ns")
	typed, err := g.WaitText(lab.Context(t), 5)
	lab.Check(t, errors.Join(err, run.Signal(os.Interrupt)))
	if s := run.summary(t, 1); !s.Interrupted || s.Overall.Samples < 3 || !strings.HasPrefix(typed, "ab\b\ba") || !strings.Contains(run.Output(), "over the limit") {
		t.Errorf("after typing %q: %+v\n%s", typed, s, run.Output())
	}
}

func TestLatencyRefusesBeforeItConnects(t *testing.T) {
	g := guest.New(t, guest.Options{})
	for flag, want := range map[string]string{
		"--key=bakspace":          "backspace",
		"--interval=10ms":         "at least 200ms",
		"--timeout=0s":            "--timeout",
		"--region=1,2,3":          "X,Y,WIDTH,HEIGHT",
		"--max-p99=50":            "missing unit",
		"--targets=absent":        "no such file",
		"--csv=absent/a.csv":      "--csv",
		"--report=absent/a.html":  "--report",
		"spice://127.0.0.1:99999": "target 2",
		g.URL():                   "target 2 repeats target 1",
	} {
		run := startLatency(t, g.URL(), flag)
		if exitStatus(t, run.Process) == 0 || !strings.Contains(run.Output(), want) || g.Clients() > 0 {
			t.Errorf("%s, after %d connections:\n%s", flag, g.Clients(), run.Output())
		}
	}
}
