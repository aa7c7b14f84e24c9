package guest

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// Locks is a set of lock lights.
type Locks uint16

// The lock lights.
const (
	ScrollLock Locks = wire.LockScroll
	NumLock    Locks = wire.LockNum
	CapsLock   Locks = wire.LockCaps
)

var lockKeys = map[keymap.Code]Locks{keymap.ScrollLock: ScrollLock, keymap.NumLock: NumLock, keymap.CapsLock: CapsLock}

const backspace keymap.Code = 0x0E

// keyboard is a US keyboard's driver.
type keyboard struct {
	locks  Locks
	held   map[keymap.Code]bool
	prefix keymap.Code // 0xE000 after that prefix
	pause  int         // bytes still to come of Pause's sequence, which types nothing

	bytes []byte
	times []time.Time
	text  []rune
}

// Keys returns every AT set 1 byte received since the start or [Guest.Forget].
func (g *Guest) Keys() []byte { return snapshot(g, &g.keyboard.bytes) }

// KeyTimes returns when each byte of [Guest.Keys] arrived.
func (g *Guest) KeyTimes() []time.Time { return snapshot(g, &g.keyboard.times) }

// WaitKeys waits until [Guest.Keys] has at least n bytes. It returns them also with an error.
func (g *Guest) WaitKeys(ctx context.Context, n int) ([]byte, error) {
	return waitFor(ctx, g, "keyboard bytes", &g.keyboard.bytes, n)
}

// Text returns what the keys have typed on a US layout. Enter is "\n" and Backspace is "\b".
func (g *Guest) Text() string { return string(snapshot(g, &g.keyboard.text)) }

// WaitText waits until [Guest.Text] has at least n characters. It returns them also with an error.
func (g *Guest) WaitText(ctx context.Context, n int) (string, error) {
	text, err := waitFor(ctx, g, "typed characters", &g.keyboard.text, n)
	return string(text), err
}

// Locks returns the lights that are on.
func (g *Guest) Locks() Locks {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.keyboard.locks
}

// SetLocks changes the lights, as a program in the guest may.
func (g *Guest) SetLocks(locks Locks) {
	defer g.change()()
	g.setLocks(locks)
}

func (g *Guest) setLocks(locks Locks) {
	g.keyboard.locks = locks
	g.channels[Inputs].send(wire.InputsKeyModifiers, wire.Body{}.U16(uint16(locks)))
}

func (g *Guest) greetInputs(ch *Channel) {
	// A real server releases the last client's keys. That is left out of the record, so that
	// a test can tell whether the client did.
	g.keyboard.held, g.keyboard.prefix, g.keyboard.pause = map[keymap.Code]bool{}, 0, 0
	g.mouse.unacked = 0
	ch.send(wire.InputsInit, wire.Body{}.U16(uint16(g.keyboard.locks)))
}

func (g *Guest) handleInput(m Message, r *wire.Reader) (hook func()) {
	switch m.Type {
	case wire.InputsKeyDown, wire.InputsKeyUp:
		scancodes, _, _ := bytes.Cut(r.Bytes(4), []byte{0})
		return g.receiveKeys(scancodes, m.At)
	case wire.InputsKeyScancode:
		return g.receiveKeys(m.Body, m.At)
	case wire.InputsSetModifiers:
		g.setLocks(Locks(r.U16()))
	default:
		g.receivePointer(m, r)
	}
	return nil
}

func (g *Guest) receiveKeys(scancodes []byte, at time.Time) (hook func()) {
	type stroke struct {
		code keymap.Code
		down bool
	}
	var strokes []stroke
	k := &g.keyboard
	for _, b := range scancodes {
		record(g, &k.bytes, b)
		record(g, &k.times, at)
		switch {
		case k.pause > 0:
			k.pause--
		case b == 0xE1:
			k.pause = 2
		case b == 0xE0:
			k.prefix = 0xE000
		default:
			s := stroke{k.prefix | keymap.Code(b&0x7F), b < 0x80}
			k.prefix, strokes = 0, append(strokes, s)
			if s.down {
				g.press(s.code)
			}
			k.held[s.code] = s.down
		}
	}
	if g.options.OnKey == nil {
		return nil
	}
	return func() {
		for _, s := range strokes {
			g.options.OnKey(uint16(s.code), s.down)
		}
	}
}

func (g *Guest) press(code keymap.Code) {
	k := &g.keyboard
	if light, ok := lockKeys[code]; ok && !k.held[code] {
		g.setLocks(k.locks ^ light)
	}
	chars, ok := characters()[code]
	if !ok || k.held[keymap.LeftCtrl] || k.held[keymap.RightCtrl] || k.held[keymap.LeftAlt] {
		return
	}
	shifted := k.held[keymap.LeftShift] || k.held[keymap.RightShift]
	if k.locks&CapsLock != 0 && 'a' <= chars.plain && chars.plain <= 'z' {
		shifted = !shifted
	}
	char := chars.plain
	if shifted && chars.shifted != 0 {
		char = chars.shifted
	}
	record(g, &k.text, char)
	if !g.options.NoEcho {
		g.console.echo(char)
	}
}

type keycap struct{ plain, shifted rune }

var characters = sync.OnceValue(func() map[keymap.Code]keycap {
	caps := map[keymap.Code]keycap{keymap.Enter: {plain: '\n'}, keymap.Tab: {plain: '\t'}, backspace: {plain: '\b'}}
	for char := ' '; char <= '~'; char++ {
		chord := keymap.US().Keys(char)[0]
		key := chord[len(chord)-1]
		c := caps[key]
		if len(chord) == 1 {
			c.plain = char
		} else {
			c.shifted = char
		}
		caps[key] = c
	}
	return caps
})
