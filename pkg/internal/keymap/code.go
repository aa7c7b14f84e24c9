// Package keymap turns key names and text into the keys of a PC keyboard. It knows
// scancodes and layouts, and nothing of SPICE or the control protocol.
package keymap

import "fmt"

// Code is a key: its AT set 1 make code, with an E0 prefix in the high byte.
type Code uint16

// The keys that have a part to play in typing.
const (
	Tab        Code = 0x0F
	Enter      Code = 0x1C
	Space      Code = 0x39
	LeftCtrl   Code = 0x1D
	LeftShift  Code = 0x2A
	RightShift Code = 0x36
	LeftAlt    Code = 0x38
	CapsLock   Code = 0x3A
	NumLock    Code = 0x45
	ScrollLock Code = 0x46
	RightCtrl  Code = 0xE01D
	AltGr      Code = 0xE038
	LeftMeta   Code = 0xE05B
	RightMeta  Code = 0xE05C
)

// BreakBit turns a key's last byte into its release.
const BreakBit = 0x80

const extended = 0xE0

// FromScancode returns the key that a client means by a scancode. The prefix may be
// written E0 or 01, and a break bit is ignored.
func FromScancode(scancode uint16) (Code, error) {
	key := Code(scancode & 0xFF &^ BreakBit)
	switch prefix := scancode >> 8; {
	case prefix != 0 && prefix != 1 && prefix != extended:
		return 0, fmt.Errorf("the high byte must be 0x00, or 0xE0 or 0x01 for an extended key, not 0x%02X", prefix)
	case key == 0, key >= 0x60 && key <= 0x62:
		// Zero ends a SPICE key message, and the others' break codes are prefixes, which
		// would swallow the next key.
		return 0, fmt.Errorf("the low byte 0x%02X is not a key in AT set 1", scancode&0xFF)
	case prefix != 0:
		key |= extended << 8
	}
	return key, nil
}

// Append appends the bytes that a keyboard sends when the key goes down or up.
func (c Code) Append(b []byte, down bool) []byte {
	if c>>8 != 0 {
		b = append(b, extended)
	}
	if down {
		return append(b, byte(c))
	}
	return append(b, byte(c)|BreakBit)
}

// Len returns the number of bytes that Append appends.
func (c Code) Len() int {
	if c>>8 != 0 {
		return 2
	}
	return 1
}

// IsModifier reports whether the key is a Shift, Ctrl, Alt or Meta.
func (c Code) IsModifier() bool {
	switch c {
	case LeftShift, RightShift, LeftCtrl, RightCtrl, LeftAlt, AltGr, LeftMeta, RightMeta:
		return true
	}
	return false
}
