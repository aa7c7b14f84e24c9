package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// Detail explains a result in full: the rule, what went wrong, the transcript and how to repeat it.
func (r *Result) Detail() string {
	var text strings.Builder
	field := func(name string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				fmt.Fprintf(&text, "  %-11s %s\n", name, line)
				name = ""
			}
		}
	}
	field("rule:", fmt.Sprintf("%s (%s): %s", r.Rule, r.Level, r.RuleText))
	field("step:", r.Step)
	field("problem:", r.Reason)
	field("known:", r.Known)
	field("transcript:", r.Transcript...)
	field("server log:", r.Output...)
	field("repeat:", r.Repeat)
	return text.String()
}

var labels = map[Status]string{
	Passed: "PASS", Failed: "FAIL", Warned: "WARN", Skipped: "SKIP", KnownFailure: "KNOWN", UnexpectedPass: "UNEXPECTED PASS",
}

// WriteText writes the report for people: what was skipped, then warnings, failures and the
// totals. With verbose it names every case, and explains known failures too.
func (r *Report) WriteText(w io.Writer, verbose bool) error {
	var text strings.Builder
	if !verbose {
		r.writeSkipped(&text)
	}
	for _, status := range []Status{Passed, Skipped, KnownFailure, Warned, UnexpectedPass, Failed} {
		for _, result := range r.Results {
			switch {
			case result.Status != status:
			case result.failsRun() || status == Warned || status == KnownFailure && verbose:
				fmt.Fprintf(&text, "%s %s\n%s\n", labels[status], result.Name, result.Detail())
			case verbose:
				fmt.Fprintln(&text, strings.TrimSuffix(labels[status]+" "+result.Name+": "+result.Reason, ": "))
			}
		}
	}
	verdict := "FAIL"
	if r.OK() {
		verdict = "PASS"
	}
	fmt.Fprintf(&text, "%s: %s, protocol %s: %d passed, %d failed", verdict, cmp.Or(r.Server, "no server"), cmp.Or(r.Version, "unknown"), r.Count(Passed), r.Count(Failed))
	for _, status := range []Status{UnexpectedPass, Warned, KnownFailure, Skipped} {
		if n := r.Count(status); n > 0 {
			fmt.Fprintf(&text, ", %d %s", n, status)
		}
	}
	fmt.Fprintf(&text, " (%.1f s, seed %d)\n", r.Seconds, r.Seed)
	_, err := io.WriteString(w, text.String())
	return err
}

// writeSkipped lists, for each reason, the rules and verbs that lost cases to it.
func (r *Report) writeSkipped(text *strings.Builder) {
	var reasons []string
	groups, counts := map[string][]string{}, map[[2]string]int{}
	for _, result := range r.Results {
		if result.Status != Skipped {
			continue
		}
		parts := strings.Split(result.Name, "/")
		key := [2]string{result.Reason, strings.Join(parts[:min(2, len(parts)-1)], "/")}
		if groups[result.Reason] == nil {
			reasons = append(reasons, result.Reason)
		}
		if counts[key]++; counts[key] == 1 {
			groups[result.Reason] = append(groups[result.Reason], key[1])
		}
	}
	for _, reason := range reasons {
		for i, group := range groups[reason] {
			groups[reason][i] = fmt.Sprintf("%s (%d)", group, counts[[2]string{reason, group}])
		}
		fmt.Fprintf(text, "SKIP %s: %s\n", reason, strings.Join(groups[reason], ", "))
	}
	if reasons != nil {
		text.WriteString("\n")
	}
}

// WriteJSON writes the report for programs.
func (r *Report) WriteJSON(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(struct {
		OK bool `json:"ok"`
		*Report
	}{r.OK(), r})
}
