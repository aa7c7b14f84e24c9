package keymap

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// named is what a key name stands for: a key, or else a character.
type named struct {
	name string
	key  Code
	char rune
}

// catalogue lists the names with the commonest first, and finds them by their folded form.
type catalogue struct {
	list  []named
	index map[string]named
}

var names = sync.OnceValue(func() catalogue {
	c := catalogue{index: map[string]named{}}
	for code, aliases := range rows("keys.txt") {
		for _, name := range aliases {
			c.list = append(c.list, named{name: name, key: Code(hex(code))})
		}
	}
	for char, aliases := range rows("characters.txt") {
		for _, name := range aliases {
			c.list = append(c.list, named{name: name, char: rune(hex(char))})
		}
	}
	for _, n := range c.list {
		c.index[fold(n.name)] = n
	}
	return c
})

// fold drops what differs between spellings of one name: case, underscores, Packer's brackets.
func fold(name string) string {
	if strings.HasPrefix(name, "<") && strings.HasSuffix(name, ">") {
		name = name[1 : len(name)-1]
	}
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}

// Parse reads chords that are separated by spaces, such as "ctrl+alt+f2 down enter". The keys
// of a chord are joined by + or -. Each is a name, a scancode such as 0xE04B, or a character,
// which the layout turns into keys.
// A capital letter adds Shift only when it stands alone: Ctrl+C is ctrl+c.
func (l *Layout) Parse(keys string) ([]Chord, error) {
	var chords []Chord
	for word := range strings.FieldsSeq(strings.ReplaceAll(norm.NFC.String(keys), "><", "> <")) {
		parsed, err := l.parseChord(word)
		if err != nil {
			return nil, err
		}
		chords = append(chords, parsed...)
	}
	if len(chords) == 0 {
		return nil, fmt.Errorf("no key is named; the space bar is %q", "space")
	}
	return chords, nil
}

func (l *Layout) parseChord(word string) ([]Chord, error) {
	var chord Chord
	for rest, more := word, true; more; {
		if rest == "" {
			return nil, fmt.Errorf("%.32q ends without a key; + and - are also called plus and minus", word)
		}
		// The first character is never a separator, so that ctrl++ is Ctrl and +.
		name, after := rest, ""
		i := strings.IndexAny(rest[1:], "+-")
		if more = i >= 0; more {
			name, after = rest[:i+1], rest[i+2:]
		}
		alone := name == word
		typed, err := l.resolve(name, alone, rest)
		switch {
		case err != nil:
			return nil, err
		case alone:
			return typed, nil
		case len(typed) > 1:
			return nil, fmt.Errorf("%q takes a dead key on the %s layout, so it cannot be part of a chord", name, l.name)
		}
		for _, key := range typed[0] {
			if !slices.Contains(chord, key) {
				chord = append(chord, key)
			}
		}
		rest = after
	}
	return []Chord{chord}, nil
}

// resolve returns the chords for one name, which rest begins with.
func (l *Layout) resolve(name string, alone bool, rest string) ([]Chord, error) {
	if digits, ok := strings.CutPrefix(strings.ToLower(name), "0x"); ok {
		scancode, err := strconv.ParseUint(digits, 16, 16)
		if err != nil {
			return nil, fmt.Errorf("%.32q is not a scancode of up to four hexadecimal digits", name)
		}
		key, err := FromScancode(uint16(scancode))
		return []Chord{{key}}, err
	}
	char, size := utf8.DecodeRuneInString(name)
	if size < len(name) {
		n, ok := names().index[fold(name)]
		switch {
		case !ok:
			return nil, fmt.Errorf("there is no key %.32q; the nearest name is %q", name, nearest(name, rest))
		case n.key == CapsLock:
			return []Chord{l.caps}, nil
		case n.key != 0:
			return []Chord{{n.key}}, nil
		}
		char = n.char
		if unicode.IsUpper(rune(name[0])) && name[1:] == n.name[1:] {
			char = unicode.ToUpper(char) // as in X: Eacute is É
		}
	}
	if lower := unicode.ToLower(char); !alone && l.chars[lower] != nil {
		char = lower
	}
	if l.chars[char] == nil {
		return nil, fmt.Errorf("no key types %q (%U) on the %s layout", char, char, l.name)
	}
	return l.chars[char], nil
}

// Modifiers returns the keys for names such as ctrl and shift, each once.
func Modifiers(list []string) (Chord, error) {
	var chord Chord
	for _, name := range list {
		key := names().index[fold(name)].key
		if !key.IsModifier() {
			return nil, fmt.Errorf("%.32q is not a modifier; they are ctrl, shift, alt, altgr and super", name)
		}
		if !slices.Contains(chord, key) {
			chord = append(chord, key)
		}
	}
	return chord, nil
}

// nearest returns the known name that is the fewest edits from name.
func nearest(name, rest string) string {
	// In page-down, the hyphen was taken for a separator.
	if n, ok := names().index[fold(strings.ReplaceAll(rest, "-", ""))]; ok {
		return n.name
	}
	const longest = 32 // past any known name, and keeps the search quick
	name = fold(name[:min(len(name), longest)])
	best, least := "", 2*longest*longest
	for _, n := range names().list {
		if d := distance(name, fold(n.name)); d < least {
			best, least = n.name, d
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps of neighbours from a to b.
func distance(a, b string) int {
	before, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		before, last, row = last, row, before
		row[0] = i + 1
		for j := range len(b) {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
