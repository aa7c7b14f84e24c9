package conformance

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spicectl/spicectl/conformance/internal/client"
)

// Status is how a case ended.
type Status string

// The statuses. Failed and UnexpectedPass fail the run.
const (
	Passed         Status = "passed"
	Failed         Status = "failed"
	Warned         Status = "warned" // a SHOULD failed, without Strict
	Skipped        Status = "skipped"
	KnownFailure   Status = "known-failure"
	UnexpectedPass Status = "unexpected-pass"
)

// Result is a case and how it ended. Text from the server is escaped, and safe to print.
// Where a line broke a rule that holds in every case, Rule and Level are that rule's.
type Result struct {
	Case
	Status     Status   `json:"status"`
	Reason     string   `json:"reason,omitempty"` // why it failed or was skipped
	Step       string   `json:"step,omitempty"`   // the step that failed
	Known      string   `json:"known,omitempty"`  // the reason in the known-failures file
	Transcript []string `json:"transcript,omitempty"`
	Output     []string `json:"server_output,omitempty"` // the last lines
	Repeat     string   `json:"repeat,omitempty"`        // a shell command that runs this case alone
	Seconds    float64  `json:"seconds"`
}

func (r *Result) failsRun() bool { return r.Status == Failed || r.Status == UnexpectedPass }

// Report is the outcome of a run.
type Report struct {
	Server  string   `json:"server"`
	Version string   `json:"protocol_version"`
	Seed    int64    `json:"seed"`
	Strict  bool     `json:"strict"`
	Seconds float64  `json:"seconds"`
	Results []Result `json:"results"`
}

// OK reports whether the server passed.
func (r *Report) OK() bool { return r.Count(Failed)+r.Count(UnexpectedPass) == 0 }

// Count returns how many cases ended with a status.
func (r *Report) Count(status Status) (n int) {
	for i := range r.Results {
		if r.Results[i].Status == status {
			n++
		}
	}
	return n
}

// repeat returns the command that runs one case as this run did.
func (o *Options) repeat(name string) string {
	words := []string{"spicectl-conformance", "--run", "^" + regexp.QuoteMeta(name) + "$", fmt.Sprint("--seed=", o.Seed)}
	add := func(wanted bool, more ...string) {
		if wanted {
			words = append(words, more...)
		}
	}
	add(o.Strict, "--strict")
	add(o.Timeout != DefaultTimeout, "--timeout", o.Timeout.String())
	add(o.AllowInput, "--allow-input")
	add(o.Socket != "", "--socket", o.Socket)
	add(o.Socket == "", append([]string{"--"}, o.Command...)...)
	add(o.Socket == "" && len(o.Command) == 0, "COMMAND")
	for i, word := range words {
		if !shellSafe.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

var (
	shellSafe = regexp.MustCompile(`^[\w./:=-]+$`)
	colour    = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

func lastLines(output string) (lines []string) {
	const keep = 10
	for line := range strings.Lines(colour.ReplaceAllString(output, "")) {
		lines = append(lines, client.Printable(strings.TrimRight(line, "\r\n")))
	}
	return lines[max(0, len(lines)-keep):]
}
