package conformance

import (
	"encoding/json"
	"encoding/xml"
	"reflect"
	"strings"
	"testing"
)

var sampleReport = &Report{Server: "s", Version: "1.0", Seed: 7, Seconds: 1.25, Results: []Result{
	{Case: Case{"a/one", "MUST", "a", "A holds."}, Status: Passed},
	{
		Case: Case{"a/two", "MUST", "a", "A holds."}, Status: Failed, Step: "call x {}", Reason: "got <b> ]]>",
		Transcript: []string{"-> x", "<- y"}, Output: []string{"panic"}, Repeat: "again",
	},
	{Case: Case{"b/one", "SHOULD", "b", "B holds."}, Status: Warned, Reason: "no"},
	{Case: Case{"b/two", "SHOULD", "b", "B holds."}, Status: KnownFailure, Reason: "no", Known: "soon"},
	{Case: Case{Name: "schema/v/f/missing"}, Status: Skipped, Reason: "unclaimed"},
	{Case: Case{Name: "schema/v/example-1"}, Status: Skipped, Reason: "unclaimed"},
	{Case: Case{Name: "c/one"}, Status: Skipped, Reason: "unclaimed"},
}}

func TestTextReport(t *testing.T) {
	const want = `SKIP unclaimed: schema/v (2), c (1)

WARN b/one
  rule:       b (SHOULD): B holds.
  problem:    no

FAIL a/two
  rule:       a (MUST): A holds.
  step:       call x {}
  problem:    got <b> ]]>
  transcript: -> x
              <- y
  server log: panic
  repeat:     again

FAIL: s, protocol 1.0: 1 passed, 1 failed, 1 warned, 1 known-failure, 3 skipped (1.2 s, seed 7)
`
	if got := text(sampleReport); got != want {
		t.Errorf("got:\n%s", got)
	}
	var verbose strings.Builder
	_ = sampleReport.WriteText(&verbose, true)
	for _, line := range []string{"PASS a/one\n", "SKIP c/one: unclaimed\n", "KNOWN b/two\n", "known:      soon\n"} {
		if !strings.Contains(verbose.String(), line) {
			t.Errorf("the verbose report lacks %q", line)
		}
	}
}

func TestJSONReport(t *testing.T) {
	var out strings.Builder
	got := struct {
		OK bool `json:"ok"`
		Report
	}{OK: true}
	_ = sampleReport.WriteJSON(&out)
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil || got.OK || !reflect.DeepEqual(&got.Report, sampleReport) {
		t.Errorf("%v: %s", err, &out)
	}
}

func TestJUnitReport(t *testing.T) {
	var out strings.Builder
	var got struct {
		Suite struct {
			Tests    int      `xml:"tests,attr"`
			Failures int      `xml:"failures,attr"`
			Skipped  int      `xml:"skipped,attr"`
			Details  []string `xml:"testcase>failure"`
		} `xml:"testsuite"`
	}
	_ = sampleReport.WriteJUnit(&out)
	err := xml.Unmarshal([]byte(out.String()), &got)
	if s := got.Suite; err != nil || s.Tests != 7 || s.Failures != 1 || s.Skipped != 5 || len(s.Details) != 1 || s.Details[0] != sampleReport.Results[1].Detail() {
		t.Errorf("%v: %s", err, &out)
	}
}
