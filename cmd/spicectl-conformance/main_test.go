package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
)

func command(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(t.Context(), args, &out, &errs)
	return status, out.String(), errs.String()
}

func TestUsageErrors(t *testing.T) {
	for args, want := range map[string]string{
		"":                                      "give either a command",
		"--socket s -- true {socket} {vv}":      "give either a command",
		"-- true {vv}":                          "needs {socket}",
		"-- true {socket}":                      "needs {host} and {port}, or {vv}",
		"-- no-such-program {socket} {vv}":      "no-such-program",
		"--socket s --run (":                    "--run",
		"--socket s --run nothing-is-so-named":  "no case matches",
		"--socket s --jobs=-1":                  "negative",
		"--socket s --known-failures absent":    "absent",
		"--socket s --junit no/such/folder.xml": "no/such/folder.xml",
		"--socket s --json - --junit -":         "the same file",
		"--colour":                              "--colour",
	} {
		if status, _, stderr := command(t, strings.Fields(args)...); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%q: got %d, %q; want 2, %q", args, status, stderr, want)
		}
	}
}

func TestList(t *testing.T) {
	status, stdout, _ := command(t, "--list", "--run", "^(line-crlf|schema/paste/text/missing)")
	if want := "line-crlf/crlf SHOULD line-crlf schema/paste/text/missing MUST params-invalid"; status != 0 || strings.Join(strings.Fields(stdout), " ") != want {
		t.Errorf("got %d:\n%s", status, stdout)
	}
}

func TestAbsentSocketFails(t *testing.T) {
	if status, stdout, _ := command(t, "--socket", "absent.sock"); status != 1 || !strings.Contains(stdout, "absent.sock: connect: no such file") {
		t.Errorf("got %d:\n%s", status, stdout)
	}
}

func TestPassFailAndRepeat(t *testing.T) {
	dir := t.TempDir()
	lab.Check(t, lab.Build(dir, ".", "../spicectl"))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	flags := []string{"--run", "^(socket-mode|exit-status/no-guest)", "--timeout", "30s"}
	server := []string{"spicectl", "--direct", "{host}:{port}", "--control-socket", "{socket}"}

	junit := filepath.Join(dir, "junit.xml")
	status, stdout, _ := command(t, append(append(flags, "--json", "-", "--junit", junit, "--seed", "5", "--"), server...)...)
	var report struct {
		OK      bool
		Seed    int
		Results []any
	}
	written, _ := os.ReadFile(junit)
	if err := json.Unmarshal([]byte(stdout), &report); status != 0 || err != nil || !report.OK || report.Seed != 5 || len(report.Results) != 2 ||
		!strings.Contains(string(written), `tests="2" failures="0"`) {
		t.Errorf("got %d, %v:\n%s\n%s", status, err, stdout, written)
	}

	// This wrapper hides the server's exit status, which breaks a SHOULD.
	wrapped := append([]string{"--", "sh", "-c", `"$@"; echo 'it has ended'`, "sh"}, server...)
	if status, stdout, _ = command(t, append(flags, wrapped...)...); status != 0 || !strings.Contains(stdout, "WARN exit-status/no-guest") {
		t.Errorf("got %d:\n%s", status, stdout)
	}
	status, stdout, _ = command(t, append(append(flags, "--strict"), wrapped...)...)
	repeat := regexp.MustCompile(`repeat: +(.*)`).FindStringSubmatch(stdout)
	if status != 1 || repeat == nil {
		t.Fatalf("got %d:\n%s", status, stdout)
	}
	if out, err := exec.Command("sh", "-c", repeat[1]).Output(); err == nil || !strings.Contains(string(out), "0 passed, 1 failed") || !strings.Contains(string(out), "it has ended") {
		t.Errorf("%s gave %v:\n%s", repeat[1], err, out)
	}
}
