package conformance

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

func statuses(r *Report) string {
	var all []string
	for _, result := range r.Results {
		all = append(all, string(result.Status))
	}
	return strings.Join(all, " ")
}

// floods writes the text until the client has gone.
func floods(text string) hook {
	return func(p *pipe, _ string) string {
		p.tasks.Go(func() {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(p.client, text)
			}
		})
		return ""
	}
}

func TestRunGoesOnAfterAServerBreaksDown(t *testing.T) {
	const trigger = `"state":"down"`
	for name, c := range map[string]struct {
		fault   mutation
		timeout time.Duration
		reason  string
	}{
		"hangs": {onRequest(trigger, drop), 3 * time.Second, "timed out"},
		"dies": {onRequest(trigger, func(p *pipe, _ string) string {
			p.die()
			return ""
		}), patience, "the server closed the connection"},
		"dies after its reply": {onRequest(trigger, func(p *pipe, line string) string {
			p.listener.Close()
			return line
		}), patience, "does not serve the next client"},
		"floods with lines": {
			onRequest(trigger, floods(`{"event":"dropped","data":{"count":1}}`+"\n")), 4 * patience, "floods",
		},
		"floods with one line":   {onRequest(trigger, floods(strings.Repeat("x", 1<<20))), 4 * patience, "floods"},
		"writes a huge number":   {answers(trigger, `"ok":true,"result":{"n":1e9999999}`), patience, "out of range"},
		"writes terminal colour": {answers(trigger, "\x1b[31m"), patience, "not one JSON object"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := mustRun(t, Options{Server: mutated(c.fault), Run: under("schema/send_key/state/enum-(down|up|press)"), Jobs: 1, Timeout: c.timeout})
			if statuses(report) != "failed passed passed" || !strings.Contains(report.Results[0].Reason, c.reason) || report.OK() {
				t.Errorf("want only the first case to fail, with %q:\n%s", c.reason, text(report))
			}
			if out := text(report); len(out) > 30000 || strings.Contains(out, "\x1b") {
				t.Errorf("the report is too long, or holds an escape code: %.2000q", out)
			}
		})
	}
}

func TestServerThatCannotStartFailsOnce(t *testing.T) {
	report := mustRun(t, Options{Command: []string{"sh", "-c", "echo no licence >&2; exit 3", "{socket}", "{vv}"}})
	first := report.Results[0]
	if report.OK() || report.Count(Skipped) != len(report.Results)-1 || !strings.Contains(first.Reason, "exit status 3") || first.Output[0] != "no licence" {
		t.Error(text(report))
	}
}

func TestLaunchByConsoleFileLeavesNoChild(t *testing.T) {
	pids := filepath.Join(t.TempDir(), "pids")
	script := `(trap '' TERM; exec sleep 600) >/dev/null 2>&1 & echo $! >>"$0"; exec "$@"`
	report := mustRun(t, Options{
		Command: []string{"sh", "-c", script, pids, spicectl, "--file={vv}", "--control-socket={socket}"}, Run: under("key-states"), Timeout: patience,
	})
	written, _ := os.ReadFile(pids)
	if statuses(report) != "passed" || len(written) == 0 {
		t.Fatal(text(report))
	}
	for pid := range strings.FieldsSeq(string(written)) {
		lab.Eventually(t, func() error {
			n, _ := strconv.Atoi(pid)
			stat, _ := os.ReadFile("/proc/" + pid + "/stat") // a container may have nobody to reap it
			if syscall.Kill(n, 0) == nil && !strings.Contains(string(stat), ") Z ") {
				return errors.New("a child of the server is still running")
			}
			return nil
		})
	}
}

func TestAttachLeavesTheGuestAloneUnlessAllowed(t *testing.T) {
	g, socket := guest.New(t, guest.Options{Width: 200, Height: 120, Agent: true}), lab.SocketPath(t)
	lab.Spawn(t, exec.Command(spicectl, "--direct", g.Addr(), "--control-socket", socket))
	lab.Check(t, g.WaitClient(t.Context()))
	lab.Check(t, g.WaitAgent(t.Context()))
	main, err := g.Channel(t.Context(), guest.Main)
	lab.Check(t, err)
	lab.Check(t, g.Ping(t.Context()))
	agentMessages := func() (n int) {
		const agentData = 107
		for _, m := range main.Received() {
			if m.Type == agentData {
				n++
			}
		}
		return n
	}
	before := agentMessages()

	report := mustRun(t, Options{Socket: socket, Strict: true, Timeout: patience})
	out := text(report)
	if !report.OK() || report.Count(Passed) < 200 || !strings.Contains(out, "--allow-input was not given: ") || !strings.Contains(out, "schema/send_key (") {
		t.Error(out)
	}
	lab.Check(t, g.Ping(t.Context()))
	if len(g.Keys()) > 0 || len(g.Pointer()) > 0 || agentMessages() != before {
		t.Errorf("the guest got the keys % X, the pointer events %v and %d agent messages", g.Keys(), g.Pointer(), agentMessages()-before)
	}

	report = mustRun(t, Options{Socket: socket, AllowInput: true, Run: under("schema/send_key/example-1"), Timeout: patience})
	if keys, err := g.WaitKeys(t.Context(), 2); statuses(report) != "passed" || err != nil || keys[0] != 28 {
		t.Errorf("with AllowInput the guest got % X (%v):\n%s", keys, err, text(report))
	}
}

func TestInterruptKeepsFinishedCases(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	report, err := Run(ctx, Options{Command: ours(), Run: under("schema"), Jobs: 1, Timeout: patience, Progress: func(Result) { interrupt() }})
	if !errors.Is(err, context.Canceled) || statuses(report) != "passed" {
		t.Errorf("got %v and %s", err, statuses(report))
	}
}

func TestStrictAndKnownFailuresGradeCases(t *testing.T) {
	// In order: a MUST that passes, a SHOULD that fails and a MUST that fails.
	run := under("socket-mode", "line-crlf", "unknown-method")
	server := mutated(requests("\r$", "?"), replies("unknown_method", "not_implemented"))
	for _, c := range []struct {
		known  string
		strict bool
		want   string
		ok     bool
	}{
		{"", false, "passed warned failed", false},
		{"unknown-method/*: later", false, "passed warned known-failure", true},
		{"unknown-method/*: later", true, "passed failed known-failure", false},
		{"*/*: everything", true, "unexpected-pass known-failure known-failure", false},
		{"flaky socket-*: at times\n*: the rest", true, "passed known-failure known-failure", true},
	} {
		known, err := parseKnown("known.txt", c.known)
		lab.Check(t, err)
		report := mustRun(t, Options{Server: server, Run: run, Known: known, Strict: c.strict, Timeout: patience})
		if statuses(report) != c.want || report.OK() != c.ok {
			t.Errorf("%+v: got %s:\n%s", c, statuses(report), text(report))
		}
	}
}

func TestInvalidLineFailsEvenAnAdvisoryCase(t *testing.T) {
	report := mustRun(t, Options{Server: mutated(replies(`^\{"id":"a","ok":true`, `{"id":"a","ok":1`)), Run: under("line-crlf"), Timeout: patience})
	if r := report.Results[0]; r.Status != Failed || r.Level != "MUST" || r.Rule != "server-schema" {
		t.Error(text(report))
	}
}
