package keymap

import (
	"embed"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

//go:embed layouts/*.txt accents.txt keys.txt characters.txt
var files embed.FS

// Chord is keys that go down in order and come up in reverse.
type Chord []Code

// Layout says which keys type each character on a guest that is set to it.
type Layout struct {
	name  string
	chars map[rune][]Chord
	caps  Chord
}

// layouts loads each layout on first use.
var layouts = sync.OnceValue(func() map[string]func() *Layout {
	all := map[string]func() *Layout{}
	entries, _ := files.ReadDir("layouts")
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".txt")
		all[name] = sync.OnceValue(func() *Layout { return load(name) })
	}
	return all
})

// Names returns the XKB name of every layout, sorted.
func Names() []string { return slices.Sorted(maps.Keys(layouts())) }

// Named returns the layout with an XKB name.
func Named(name string) (*Layout, error) {
	if get := layouts()[name]; get != nil {
		return get(), nil
	}
	return nil, fmt.Errorf("there is no layout %.32q; the layouts are %s", name, strings.Join(Names(), ", "))
}

// US returns the layout of a US keyboard.
func US() *Layout { return layouts()["us"]() }

// Keys returns the chords that type r, or nil. The caller must not change them.
func (l *Layout) Keys(r rune) []Chord { return l.chars[r] }

// CapsLock returns the chord that turns Caps Lock on or off. The caller must not change it.
func (l *Layout) CapsLock() Chord { return l.caps }

// Chars returns every character that the layout can type, sorted.
func (l *Layout) Chars() []rune { return slices.Sorted(maps.Keys(l.chars)) }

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

// Check returns the characters that typing text comes to, or an *UntypableError. LF, CR and
// CRLF are each one Enter, and a letter with a combining accent is the accented letter.
func (l *Layout) Check(text string) ([]rune, error) {
	chars := []rune(norm.NFC.String(lineEnds.Replace(text)))
	for i, r := range chars {
		if l.chars[r] == nil {
			return nil, &UntypableError{Char: r, Index: i, Layout: l.name}
		}
	}
	return chars, nil
}

// rows yields the first field and the others of each line of a data file, less its comments.
func rows(path string) iter.Seq2[string, []string] {
	data, _ := files.ReadFile(path)
	return func(yield func(string, []string) bool) {
		for line := range strings.Lines(string(data)) {
			fields := strings.Fields(line)
			if len(fields) > 0 && fields[0] != "#" && !yield(fields[0], fields[1:]) {
				return
			}
		}
	}
}

// hex reads a number of a data file.
func hex(field string) uint16 {
	n, err := strconv.ParseUint(field, 16, 16)
	if err != nil {
		panic("keymap: " + err.Error())
	}
	return uint16(n)
}

// levels holds the modifiers for each column of a layout file.
var levels = []Chord{{}, {LeftShift}, {AltGr}, {AltGr, LeftShift}}

func load(name string) *Layout {
	l := &Layout{name: name, caps: Chord{CapsLock}, chars: map[rune][]Chord{' ': {{Space}}, '\t': {{Tab}}, '\n': {{Enter}}}}
	dead := map[string]Chord{}
	for code, symbols := range rows("layouts/" + name + ".txt") {
		for level, symbol := range symbols {
			chord := append(slices.Clone(levels[level]), Code(hex(code)))
			switch chars := []rune(symbol); {
			case len(chars) == 1:
				l.chars[chars[0]] = []Chord{chord}
			case symbol == "caps_lock":
				l.caps = chord
			case symbol != "none":
				dead[symbol] = chord
			}
		}
	}
	for accent, pairs := range rows("accents.txt") {
		if dead[accent] != nil {
			l.compose(dead[accent], pairs)
		}
	}
	return l
}

// compose adds what a dead key makes, where no key types it directly.
func (l *Layout) compose(dead Chord, pairs []string) {
	add := func(result rune, second Chord) {
		if l.chars[result] == nil {
			l.chars[result] = []Chord{dead, second}
		}
	}
	for _, pair := range pairs {
		chars := []rune(pair)
		switch base, result := chars[0], chars[1]; base {
		case '_':
			add(result, Chord{Space})
		case result:
			add(result, dead)
		default:
			add(result, l.chars[base][0])
			add(unicode.ToUpper(result), l.chars[unicode.ToUpper(base)][0])
		}
	}
}
