package conformance

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	Time    string     `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the report for CI systems. A failure that does not fail the run shows as skipped.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: "spicectl-conformance", Tests: len(r.Results), Time: fmt.Sprintf("%.3f", r.Seconds)}
	for _, result := range r.Results {
		c := junitCase{Class: result.Rule, Name: result.Name, Time: fmt.Sprintf("%.3f", result.Seconds)}
		switch {
		case result.failsRun():
			c.Failure = &junitNote{result.Reason, result.Detail()}
			suite.Failures++
		case result.Status == Skipped:
			c.Skipped = &junitNote{Message: result.Reason}
			suite.Skipped++
		case result.Status != Passed:
			c.Skipped = &junitNote{fmt.Sprintf("%s: %s", result.Status, cmp.Or(result.Known, result.Reason)), result.Detail()}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
