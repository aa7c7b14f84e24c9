package e2e

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

// pipeline sends requests in one write after the socket's last client has left, and reads no reply.
func (d *served) pipeline(t testing.TB, requests ...string) net.Conn {
	t.Helper()
	conn, err := net.Dial("unix", d.Socket)
	lab.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	lines := `{"id":0,"method":"hello","params":{"client_name":"test","protocol_version":"1.5"}}` + "\n"
	for i, request := range requests {
		method, params, _ := strings.Cut(request, " ")
		lines += fmt.Sprintf(`{"id":%d,"method":%q,"params":%s}`+"\n", i+1, method, params)
	}
	_, err = conn.Write([]byte(lines))
	lab.Check(t, err)
	return conn
}

// onlyKeyboard leaves QEMU no PS/2 keyboard to fall back on.
func onlyKeyboard(keyboard string, o lab.Options) lab.Options {
	if o.Keyboard = keyboard; keyboard != "ps2" {
		o.Args = append(o.Args, "-machine", "i8042=off")
	}
	return o
}

func TestEveryKeyboardLosesNothing(t *testing.T) {
	var printable []byte
	for c := byte(' '); c <= '~'; c++ {
		printable = append(printable, c)
	}
	for _, keyboard := range []string{"ps2", "virtio", "usb"} {
		t.Run(keyboard, func(t *testing.T) {
			vm := lab.Linux(t, onlyKeyboard(keyboard, lab.Options{Echo: true}))
			d := serve(t, "--url", vm.URL())
			client := d.dial(t)
			want := ""
			expect := func(more string) {
				t.Helper()
				want += more
				vm.ExpectSerial(t, want)
			}

			lab.Check(t, client.Paste(t.Context(), control.PasteParams{Text: string(printable)}))
			expect(string(printable))

			// Caps Lock changes nothing, and stays on.
			pressKeys(t, client, "caps_lock")
			typeText(t, client, control.TypeTextParams{Text: "aB"})
			typeText(t, client, control.TypeTextParams{Text: "cD"})
			pressKeys(t, client, "e caps_lock f")
			expect("aBcDEf")

			if keyboard == "ps2" {
				// Linux starts to repeat a key after 250 ms.
				typeText(t, client, control.TypeTextParams{Text: "xy", CharDelayMs: new(uint32(600))})
				expect("xy")
			}

			client.Close()
			var arrows []string
			var escapes string
			for i := range 50 {
				arrows = append(arrows, fmt.Sprintf(`send_key {"scancode":%d,"state":"press"}`, []int{0xE048, 0xE050, 0xE04D, 0xE04B}[i%4]))
				escapes += "\x1b[" + string(rune('A'+i%4))
			}
			d.pipeline(t, arrows...)
			expect(escapes)
		})
	}
}

// keyTape follows the bytes that the keys guest receives.
type keyTape struct {
	vm   *lab.VM
	seen []byte
}

func (k *keyTape) expect(t testing.TB, more string) {
	t.Helper()
	for field := range strings.FieldsSeq(more) {
		var b byte
		_, err := fmt.Sscanf(field, "%X", &b)
		lab.Check(t, err)
		k.seen = append(k.seen, b)
	}
	k.vm.ExpectKeys(t, k.seen...)
}

func TestKeyBytes(t *testing.T) {
	tape := &keyTape{vm: lab.Keys(t, lab.Options{})}
	d := serve(t, "--url", tape.vm.URL())
	client := d.dial(t)

	typeText(t, client, control.TypeTextParams{Text: "a:_"})
	tape.expect(t, "1E 9E 2A 27 A7 AA 2A 0C 8C AA")
	typeText(t, client, control.TypeTextParams{Text: "<"})
	tape.expect(t, "2A 33 B3 AA")
	typeText(t, client, control.TypeTextParams{Text: "am", Layout: new(control.Layout("fr"))})
	tape.expect(t, "10 90 27 A7")
	pressKeys(t, client, "Down")
	tape.expect(t, "E0 50 E0 D0")
	pressKeys(t, client, "ctrl-alt-f2")
	tape.expect(t, "1D 38 3C BC B8 9D")
	pressKeys(t, client, "print")
	tape.expect(t, "E0 2A E0 37 E0 B7 E0 AA")
	pressKeys(t, client, "pause")
	tape.expect(t, "E1 1D 45 E1 9D C5")

	for _, scancode := range []uint16{0x2A, 0xAA} {
		lab.Check(t, client.SendKey(t.Context(), control.SendKeyParams{Scancode: scancode, State: "down"}))
	}
	tape.expect(t, "2A AA")

	// Nothing of a refused request is sent.
	_, err := client.Press(t.Context(), control.PressParams{Keys: "a ctrl+entr"})
	lab.ExpectError(t, err, control.ErrUnknownKey, `"enter"`)
	_, err = client.TypeText(t.Context(), control.TypeTextParams{Text: "hunter2é"})
	lab.ExpectError(t, err, control.ErrUnsupportedText, "'é' (U+00E9), cannot be typed on the us layout")

	typeText(t, client, control.TypeTextParams{Text: strings.Repeat("as", 100), CharDelayMs: new(uint32(0))})
	tape.expect(t, strings.Repeat("1E 9E 1F 9F ", 100))

	// A client dies with Ctrl down.
	client.Close()
	conn := d.pipeline(t, `send_key {"scancode":29,"state":"down"}`)
	tape.expect(t, "1D")
	conn.Close()
	tape.expect(t, "9D")

	// Another dies while typing, and its Enter is never pressed.
	for _, verb := range []string{"paste", "type_text"} {
		conn = d.pipeline(t, verb+` {"text":"as","char_delay_ms":600000}`, `send_key {"scancode":28,"state":"press"}`)
		tape.expect(t, "1E 9E")
		conn.Close()
	}
	d.pipeline(t, `send_key {"scancode":56,"state":"down"}`)
	tape.expect(t, "38")

	d.Stop()
	tape.expect(t, "B8")
	if log := d.Output(); strings.Contains(log, "hunter2") || strings.Contains(log, "é") || strings.Contains(log, "asas") {
		t.Errorf("typed text is in the log:\n%s", log)
	}
}

// Paced keys that pile up behind a stall would reach the keyboard at once, and overflow it.
func TestNoKeyIsLostToAStall(t *testing.T) {
	tape := &keyTape{vm: lab.Keys(t, lab.Options{})}
	relay := lab.NewRelay(t, tape.vm.Addr(), lab.Delay(20*time.Millisecond))
	client := drive(t, "--url", relay.URL())
	for _, stall := range []func() (resume func()){
		relay.Stall,
		func() func() {
			lab.Check(t, tape.vm.Signal(syscall.SIGSTOP))
			return func() { _ = tape.vm.Signal(syscall.SIGCONT) }
		},
	} {
		pressKeys(t, client, "a")
		tape.expect(t, "1E 9E")
		time.AfterFunc(time.Second, stall())
		typeText(t, client, control.TypeTextParams{Text: strings.Repeat("as", 20)})
		tape.expect(t, strings.Repeat("1E 9E 1F 9F ", 20))
	}
}

func TestLayoutFlag(t *testing.T) {
	tape := &keyTape{vm: lab.Keys(t, lab.Options{})}
	client := drive(t, "--url", tape.vm.URL(), "--layout", "fr")
	typeText(t, client, control.TypeTextParams{Text: "a"})
	pressKeys(t, client, "ctrl+a")
	tape.expect(t, "10 90 1D 10 90 9D")
	typeText(t, client, control.TypeTextParams{Text: "a", Layout: new(control.Layout("us"))})
	lab.Check(t, client.Paste(t.Context(), control.PasteParams{Text: "a"}))
	tape.expect(t, "1E 9E 1E 9E")

	d := serve(t, "--url", tape.vm.URL(), "--layout", "azerty")
	if status := exitStatus(t, d.Process); status != 2 || !strings.Contains(d.Output(), "es, fr, gb") {
		t.Errorf("an unknown layout gives status %d: %s", status, d.Output())
	}
}

func TestKeysNeedNoSurface(t *testing.T) {
	vm := lab.Keys(t, lab.Options{VGA: "none"})
	client := drive(t, "--url", vm.URL())
	pressKeys(t, client, "a")
	vm.ExpectKeys(t, 0x1E, 0x9E)
	_, err := client.Screenshot(t.Context(), control.ScreenshotParams{})
	lab.ExpectError(t, err, control.ErrNoSuchSurface)
	_, err = client.Click(t.Context(), control.ClickParams{X: new(1), Y: new(1)})
	lab.ExpectError(t, err, control.ErrNoSuchSurface)
	pressKeys(t, client, "b")
	vm.ExpectKeys(t, 0x1E, 0x9E, 0x30, 0xB0)
}
