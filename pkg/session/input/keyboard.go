package input

import "github.com/spicectl/spicectl/pkg/internal/keymap"

// The keyboard's types, under names that a program outside this module can use.
type (
	// Key is an AT set 1 make code, with an E0 prefix in the high byte.
	Key = keymap.Code
	// Chord is keys that go down in order and come up in reverse.
	Chord = keymap.Chord
	// Layout says which keys type each character. Its Parse method reads chords by name.
	Layout = keymap.Layout
	// UntypableError reports a character that a layout lacks. It quotes the character.
	UntypableError = keymap.UntypableError
)

// LayoutNamed returns the layout with an XKB name, such as us or de.
func LayoutNamed(name string) (*Layout, error) { return keymap.Named(name) }
