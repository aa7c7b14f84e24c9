package conformance

import (
	"context"
	"os"
	"testing"
)

func TestOurServerPassesStrictly(t *testing.T) {
	report := mustRun(t, Options{Command: ours(), Strict: true, Timeout: patience})
	if report.Count(Passed) != len(report.Results) {
		t.Error(text(report))
	}
}

func TestRyllFailsOnlyAsKnown(t *testing.T) {
	ryll := os.Getenv("SPICECTL_RYLL")
	switch {
	case ryll == "" && os.Getenv("CI") == "true":
		t.Fatal("SPICECTL_RYLL must name the ryll program in CI")
	case ryll == "":
		t.Skip("SPICECTL_RYLL does not name the ryll program")
	}
	known, err := ReadKnown("testdata/ryll-known-failures.txt")
	if err != nil {
		t.Fatal(err)
	}
	report, err := Run(context.Background(), Options{
		Command: []string{ryll, "--headless", "--direct", "{host}:{port}", "--control-socket", "{socket}", "--enable-paste-as-keystrokes"},
		Strict:  true, Known: known, Seed: 1, Jobs: 16, // most of its known failures sit out a timeout
	})
	if err != nil {
		t.Fatal(err)
	}
	if !report.OK() || report.Server != "ryll" {
		t.Error(text(report))
	}
}
