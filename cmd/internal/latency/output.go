package latency

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSON returns the summary for programs.
func (s Summary) JSON() ([]byte, error) {
	return json.Marshal(s, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
}

// Text returns the summary for people. It holds text from servers, as it came.
func (s Summary) Text() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "samples\ttimeouts\tp50\tp90\tp99\tmax\tround trip\t  target")
	row := func(name string, t Stats) {
		l := t.Latency
		fmt.Fprintf(table, "%d\t%d\t%v\t%v\t%v\t%v\t%v\t  %s\n", t.Samples, t.Timeouts, l.P50, l.P90, l.P99, l.Max, t.RoundTrip.P50, name)
	}
	for _, t := range s.Targets {
		row(t.Name, t)
	}
	if len(s.Targets) > 1 {
		row("overall", s.Overall)
	}
	_ = table.Flush() // into memory
	out.WriteString("\nTimes are in milliseconds. The round trip is the network's median, without the guest.\n")
	for _, note := range s.Notes() {
		fmt.Fprintln(&out, note)
	}
	return out.String()
}

// Notes returns what a reader must know besides the figures.
func (s Summary) Notes() (notes []string) {
	if s.Interrupted {
		notes = append(notes, "The run was interrupted.")
	}
	if n := s.Overall.Prevented; n > 0 {
		notes = append(notes, fmt.Sprintf("Probes that fell due while an earlier key was unanswered: %d. The percentiles count them.", n))
	}
	for _, t := range s.Targets {
		if t.Error != "" {
			notes = append(notes, t.Name+" failed: "+t.Error)
		}
	}
	return notes
}
