package client

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A transcript keeps its start and its end, so that a flood costs no memory.
const (
	headLines = 20
	tailLines = 30
	lineBytes = 400
)

// Transcript is what happened in one case. It is safe for concurrent use.
type Transcript struct {
	mu      sync.Mutex
	lines   []string
	omitted int
}

// Add records a line after a short label, such as an arrow.
func (t *Transcript) Add(label, text string) {
	line := label + " " + Printable(text)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.lines) == headLines+tailLines {
		t.lines = slices.Delete(t.lines, headLines, headLines+1)
		t.omitted++
	}
	t.lines = append(t.lines, line)
}

// Lines returns the record.
func (t *Transcript) Lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := slices.Clone(t.lines)
	if t.omitted > 0 {
		lines = slices.Insert(lines, headLines, fmt.Sprintf("... %d lines left out", t.omitted))
	}
	return lines
}

// Printable shortens text from a server and escapes whatever a terminal would act on.
func Printable(text string) string {
	suffix := ""
	if len(text) > lineBytes {
		text, suffix = text[:lineBytes], fmt.Sprintf("... (%d bytes)", len(text))
	}
	quoted := strconv.Quote(text)
	return unquote.Replace(quoted[1:len(quoted)-1]) + suffix
}

var unquote = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
