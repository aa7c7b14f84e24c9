package keymap

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func spell(chords []Chord) string {
	var words []string
	for _, chord := range chords {
		words = append(words, strings.ReplaceAll(strings.Trim(fmt.Sprintf("%02X", []Code(chord)), "[]"), " ", "+"))
	}
	return strings.Join(words, " ")
}

func layout(t testing.TB, name string) *Layout {
	l, err := Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestFromScancode(t *testing.T) {
	for scancode, want := range map[uint16]Code{
		0x1C: 0x1C, 0x9C: 0x1C, 0xE04B: 0xE04B, 0x14B: 0xE04B, 0xE0CB: 0xE04B,
		0: 0, 0x80: 0, 0xE0: 0, 0xE1: 0, 0x60: 0, 0xE000: 0, 0x24B: 0, 0xE11D: 0, 0x4BE0: 0,
	} {
		if got, err := FromScancode(scancode); got != want || (err != nil) != (want == 0) {
			t.Errorf("%#x gives %#x, %v; want %#x", scancode, got, err, want)
		}
	}
}

func TestParse(t *testing.T) {
	for _, c := range [][3]string{
		{"us", "ctrl+alt+f2", "1D+38+3C"},
		{"us", "CTRL-Alt-Delete", "1D+38+E053"},
		{"us", " down\tdown\nenter ", "E050 E050 1C"},
		{"us", "Control_L+Prior BackSpace KP_Enter Super_L", "1D+E049 0E E01C E05B"},
		{"us", "ret spc pgdn meta_r kp_0 grave_accent dot", "1C 39 E051 E05C 52 29 34"},
		{"us", "<leftCtrl>+<bs> <spacebar><pageUp>", "1D+0E 39 E049"},
		{"us", "ArrowLeft KeyQ Digit0 NumpadAdd AltGraph", "E04B 10 0B 4E E038"},
		{"us", "0x39 ctrl+0xE04B", "39 1D+E04B"},
		{"us", "print pause", "E037 E046"},
		{"us", "ctrl++ ctrl+- ctrl-- - + ctrl+plus", "1D+2A+0D 1D+0C 1D+0C 0C 2A+0D 1D+2A+0D"},
		{"us", "Ctrl+C C c shift+: ctrl+ctrl", "1D+2E 2A+2E 2E 2A+27 1D"},
		{"us", "less < _", "2A+33 2A+33 2A+0C"},
		{"jp", "caps_lock 0x3A _", "2A+3A 3A 2A+73"},
		{"fr", "ctrl+a KeyA eacute e\u0301", "1D+10 1E 03 03"},
		{"de", "ctrl+z @ ê Adiaeresis ADIAERESIS", "1D+15 E038+10 29 12 2A+28 28"},
	} {
		if got, err := layout(t, c[0]).Parse(c[1]); err != nil || spell(got) != c[2] {
			t.Errorf("%s %q gives %s, %v; want %s", c[0], c[1], spell(got), err, c[2])
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for keys, want := range map[string]string{
		"ctrl+entr":      `no key "entr"; the nearest name is "enter"`,
		"shfit+a":        `"shift"`,
		"Backspce":       `"backspace"`,
		"ctrl+page-down": `"page_down"`,
		"0xE11D":         "high byte",
		"0xZ":            "not a scancode",
		"ctrl+":          "ends without a key",
		" ":              "no key is named",
		"ctrl+ê":         "dead key on the de layout",
		"あ":              "(U+3042) on the de layout",
		"\x1b[2J":        `"\x1b[2J"`,
	} {
		if _, err := layout(t, "de").Parse(keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", keys, err, want)
		}
	}
}

func TestModifiers(t *testing.T) {
	if got, err := Modifiers([]string{"Ctrl", "shift_r", "control"}); err != nil || spell([]Chord{got}) != "1D+36" {
		t.Errorf("got %X, %v", got, err)
	}
	for _, name := range []string{"enter", "", "plus", "ctlr"} {
		if _, err := Modifiers([]string{name}); err == nil {
			t.Errorf("%q is a modifier", name)
		}
	}
}

func TestNoNameStandsForTwoThings(t *testing.T) {
	for _, n := range names().list {
		if other := names().index[fold(n.name)]; other != n {
			t.Errorf("%s is hidden by %s", n.name, other.name)
		}
	}
}

func TestLayoutFiles(t *testing.T) {
	known := map[string]bool{"none": true, "caps_lock": true}
	for accent := range rows("accents.txt") {
		known[accent] = true
	}
	for _, name := range Names() {
		seen := map[string]bool{}
		for code, symbols := range rows("layouts/" + name + ".txt") {
			for _, s := range symbols {
				if utf8.RuneCountInString(s) > 1 && !known[s] || seen[s] && s != "none" {
					t.Errorf("%s: key %s has %q, which is unknown or repeated", name, code, s)
				}
				seen[s] = true
			}
		}
		l := layout(t, name)
		for r := ' '; r <= '~'; r++ {
			if l.Keys(r) == nil {
				t.Errorf("%s cannot type %q", name, r)
			}
		}
		if chars, err := l.Check(string(l.Chars())); err != nil || !slices.Equal(chars, l.Chars()) {
			t.Errorf("%s does not take its own characters: %v", name, err)
		}
	}
	if _, err := Named("../keys"); err == nil || !strings.Contains(err.Error(), "br, ch, de") {
		t.Errorf("an unknown layout gives %v", err)
	}
}

func TestCheck(t *testing.T) {
	if chars, err := layout(t, "fr").Check("e\u0301\r\n\r"); err != nil || string(chars) != "é\n\n" {
		t.Errorf("got %q, %v", string(chars), err)
	}
	_, err := US().Check("secret\r\né")
	if want := `character 8, 'é' (U+00E9), cannot be typed on the us layout`; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"ctrl+alt+f2", "ctrl++ -", "<a><>", "é-ê", "page-down", "\xff+"} {
		f.Add(seed, uint8(len(seed)))
	}
	f.Fuzz(func(t *testing.T, keys string, n uint8) {
		chords, err := layout(t, Names()[int(n)%len(Names())]).Parse(keys)
		if err != nil {
			if len(err.Error()) > 500 || strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' }) {
				t.Errorf("the error is %q", err)
			}
			return
		}
		if len(chords) == 0 {
			t.Error("no chords and no error")
		}
		for _, chord := range chords {
			for i, key := range chord {
				if same, _ := FromScancode(uint16(key)); same != key || key == 0 || slices.Index(chord, key) != i {
					t.Errorf("%q gives %s", keys, spell(chords))
				}
			}
		}
	})
}

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{"a:_\r\n", "e\u0301\u0301", "\ufeffß", "\xc3"} {
		f.Add(seed, uint8(len(seed)))
	}
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		l := layout(t, Names()[int(n)%len(Names())])
		chars, err := l.Check(text)
		if bad, ok := errors.AsType[*UntypableError](err); err != nil && (!ok || l.Keys(bad.Char) != nil) {
			t.Errorf("%q gives %v", text, err)
		}
		if len(chars) > utf8.RuneCountInString(text) || slices.ContainsFunc(chars, func(r rune) bool { return l.Keys(r) == nil }) {
			t.Errorf("%q gives %q", text, chars)
		}
	})
}
