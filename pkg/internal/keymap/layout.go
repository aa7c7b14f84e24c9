package keymap

import (
	"embed"
	"fmt"
	"strconv"
	"strings"
	"sync"
)

//go:embed layouts/*.txt
var files embed.FS

// Chord is keys that go down in order and come up in reverse.
type Chord []Code

// Layout says which keys type each character on a guest that is set to it.
type Layout struct {
	name  string
	chars map[rune][]Chord
}

// US returns the layout of a US keyboard.
var US = sync.OnceValue(func() *Layout { return load("us") })

// Name returns the layout's XKB name.
func (l *Layout) Name() string { return l.name }

// Keys returns the chords that type r, or nil. The caller must not change them.
func (l *Layout) Keys(r rune) []Chord { return l.chars[r] }

// UntypableError reports a character that a layout lacks. Its message quotes the
// character, so it is for whoever sent the text and never for a log.
type UntypableError struct {
	Char   rune
	Index  int // in characters, from 0
	Layout string
}

func (e *UntypableError) Error() string {
	return fmt.Sprintf("character %d, %q (%U), cannot be typed on the %s layout", e.Index+1, e.Char, e.Char, e.Layout)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Check returns the characters that typing text comes to, or an *UntypableError.
// LF, CR and CRLF are each one Enter.
func (l *Layout) Check(text string) ([]rune, error) {
	chars := []rune(lineEnds.Replace(text))
	for i, r := range chars {
		if l.chars[r] == nil {
			return nil, &UntypableError{Char: r, Index: i, Layout: l.name}
		}
	}
	return chars, nil
}

// levels holds the modifiers for each column of a layout file.
var levels = []Chord{{}, {LeftShift}, {AltGr}, {AltGr, LeftShift}}

func load(name string) *Layout {
	data, _ := files.ReadFile("layouts/" + name + ".txt")
	l := &Layout{name: name, chars: map[rune][]Chord{' ': {{Space}}, '\t': {{Tab}}, '\n': {{Enter}}}}
	for line := range strings.Lines(string(data)) {
		fields := strings.Fields(line)
		code, _ := strconv.ParseUint(fields[0], 16, 16)
		for level, symbol := range fields[1:] {
			l.chars[[]rune(symbol)[0]] = []Chord{append(append(Chord{}, levels[level]...), Code(code))}
		}
	}
	return l
}
