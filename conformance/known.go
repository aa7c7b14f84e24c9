package conformance

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/spicectl/spicectl/conformance/internal/script"
)

// Known is a known-failures file. Each line is `[flaky] NAME: REASON`, where a * in the name
// stands for any text. The first line that matches a case counts.
type Known struct {
	file    string
	entries []knownEntry
}

type knownEntry struct {
	line         int
	name, reason string
	flaky        bool
	pattern      *regexp.Regexp
}

var knownLine = regexp.MustCompile(`^(flaky\s+)?([\w./*-]+)\s*:\s*(\S.*)$`)

// ReadKnown reads a known-failures file.
func ReadKnown(file string) (*Known, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, err
	}
	return parseKnown(file, string(text))
}

func parseKnown(file, text string) (*Known, error) {
	k := &Known{file: file}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		m := knownLine.FindStringSubmatch(line)
		if m == nil {
			return nil, fmt.Errorf("%s:%d: expected a case's name, a colon and the reason, not %.80q", file, i+1, line)
		}
		pattern, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(m[2]), `\*`, ".*") + "$")
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
		k.entries = append(k.entries, knownEntry{line: i + 1, flaky: m[1] != "", name: m[2], reason: m[3], pattern: pattern})
	}
	return k, nil
}

func (k *Known) find(name string) *knownEntry {
	if k == nil {
		return nil
	}
	for i := range k.entries {
		if k.entries[i].pattern.MatchString(name) {
			return &k.entries[i]
		}
	}
	return nil
}

// check refuses a line that names no case, since a misspelt one would excuse nothing.
func (k *Known) check(cases []*script.Scenario) error {
	if k == nil {
		return nil
	}
	for _, e := range k.entries {
		if !slices.ContainsFunc(cases, func(c *script.Scenario) bool { return e.pattern.MatchString(c.Name) }) {
			return fmt.Errorf("%s:%d: no case is named %s; --list shows their names", k.file, e.line, e.name)
		}
	}
	return nil
}
