package conformance

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

func TestOurServerPassesStrictly(t *testing.T) {
	report := runCommand(t, ours(), "--timeout", patience.String())
	if report.Count(Passed) != len(report.Results) {
		t.Error(text(report))
	}
}

func TestRyllFailsOnlyAsKnown(t *testing.T) {
	ryll := lab.Ryll(t)
	const file = "testdata/ryll-known-failures.txt"
	known, err := ReadKnown(file)
	if err != nil {
		t.Fatal(err)
	}
	// Several known failures sit out a timeout, so those cases get a short one.
	names := map[time.Duration][]string{}
	for _, c := range theSuite(t).cases {
		timeout := patience
		if known.find(c.Name) != nil {
			timeout = 3 * time.Second
		}
		names[timeout] = append(names[timeout], regexp.QuoteMeta(c.Name))
	}
	for timeout, names := range names {
		t.Run(timeout.String(), func(t *testing.T) {
			t.Parallel()
			server := []string{ryll, "--headless", "--direct", "{host}:{port}", "--control-socket", "{socket}", "--enable-paste-as-keystrokes"}
			report := runCommand(t, server, "--known-failures", file, "--timeout", timeout.String(), "--run", "^("+strings.Join(names, "|")+")$")
			if !report.OK() || report.Server != "ryll" {
				t.Error(text(report))
			}
		})
	}
}
