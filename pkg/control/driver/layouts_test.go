package driver_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/inproc"
	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session/target"
)

func setLayout(t *testing.T, x *lab.X, layout string) {
	source, err := x.Run("setxkbmap", "-print", "-layout", layout)
	lab.Check(t, err)
	if layout == "jp" {
		// Xspice adds 8 to every scancode, which is not evdev's number for the Ro and Yen keys.
		source = regexp.MustCompile(`xkb_keycodes\s*\{[^}]*`).ReplaceAllString(source, "$0 override <AB11> = 123; override <AE13> = 133; ")
	}
	compile := x.Command("xkbcomp", "-w", "0", "-", x.Display)
	compile.Stdin = strings.NewReader(source)
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// The schema must take each layout's name, and X must make the same characters of its keys.
func TestLayoutsInATerminal(t *testing.T) {
	lab.Need(t, "setxkbmap", "xkbcomp")
	x := lab.Xspice(t, lab.XOptions{})
	client, err := inproc.Dial(t.Context(), &target.Target{Host: "127.0.0.1", Port: x.Port}, inproc.Options{})
	lab.Check(t, err)
	defer client.Close()
	for _, name := range keymap.Names() {
		t.Run(name, func(t *testing.T) {
			must := func(_ any, err error) {
				t.Helper()
				lab.Check(t, err)
			}
			layout, err := keymap.Named(name)
			lab.Check(t, err)
			setLayout(t, x, name)
			typed, err := x.Terminal()
			lab.Check(t, err)
			want := ""
			expect := func(more string) {
				t.Helper()
				want += more
				lab.Eventually(t, func() error {
					if got := typed(); got != want {
						return fmt.Errorf("the terminal got\n%q\nwant\n%q", got, want)
					}
					return nil
				})
			}

			p := control.TypeTextParams{Text: string(layout.Chars()), Layout: new(control.Layout(name)), CharDelayMs: new(uint32(0))}
			must(client.TypeText(t.Context(), p))
			expect(p.Text)

			// Neither Caps Lock nor a held Ctrl changes them, and Caps Lock stays on.
			p.Text = "aB1"
			if layout.Keys('é') != nil {
				p.Text += "éÉ"
			}
			must(client.Press(t.Context(), control.PressParams{Keys: "caps_lock", Layout: p.Layout}))
			lab.Check(t, client.SendKey(t.Context(), control.SendKeyParams{Scancode: 0x1D, State: "down"}))
			must(client.TypeText(t.Context(), p))
			must(client.ReleaseAll(t.Context()))
			must(client.Press(t.Context(), control.PressParams{Keys: "e caps_lock e", Layout: p.Layout}))
			expect(p.Text + "Ee")
		})
	}
}
