package e2e

import (
	"bufio"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/spicectl/spicectl/cmd/internal/demo"
	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

// showing returns the screen of a built-in guest on which text was typed.
func showing(t *testing.T, width, height int, text string) func() (image.Image, error) {
	g := guest.New(t, guest.Options{Width: width, Height: height})
	g.Print(text)
	return func() (image.Image, error) { return g.Display(0).Picture(), nil }
}

func TestDemo(t *testing.T) {
	cmd := exec.Command(binary, "demo")
	cmd.Dir = t.TempDir()
	p := lab.Spawn(t, cmd)
	lab.Check(t, p.Wait())
	for _, want := range []string{`→ {"id":1,"method":"hello"`, `← {"id":1,"ok":true`, `"method":"screenshot"`, "demo.png"} {
		if !strings.Contains(p.Output(), want) {
			t.Errorf("no %s in:\n%s", want, p.Output())
		}
	}
	f, err := os.Open(filepath.Join(cmd.Dir, "demo.png"))
	lab.Check(t, err)
	defer f.Close()
	got, err := png.Decode(f)
	lab.Check(t, err)
	want, _ := showing(t, 640, 200, demo.Greeting)()
	lab.Check(t, lab.Diff(got, want))

	p = lab.Spawn(t, exec.Command(binary, "demo", "--output", filepath.Join(cmd.Dir, "absent", "x.png")))
	if exitStatus(t, p) != 1 || !strings.Contains(p.Output(), "absent/x.png: no such file") {
		t.Errorf("with an unusable path:\n%s", p.Output())
	}
}

func TestGuestCommandServesUsAndSpiceGTK(t *testing.T) {
	ticket := filepath.Join(t.TempDir(), "ticket")
	lab.Check(t, os.WriteFile(ticket, []byte("s3cret\r\n"), 0o600))
	r, w, err := os.Pipe()
	lab.Check(t, err)
	defer r.Close()
	cmd := exec.Command(binary, "guest", "--width=320", "--height=240", "--password-file", ticket)
	cmd.Stdout = w
	p := lab.Spawn(t, cmd)
	w.Close()
	url, err := bufio.NewReader(r).ReadString('\n')
	lab.Check(t, err)
	if url = strings.TrimSpace(url); !strings.HasPrefix(url, "spice://127.0.0.1:") {
		t.Fatalf("it printed %q", url)
	}
	if exitStatus(t, serve(t, url).Process) != 1 {
		t.Error("a client without the ticket was let in")
	}

	vm := drive(t, url, "--password-file", ticket)
	lab.Check(t, vm.Paste(t.Context(), control.PasteParams{Text: "Hi there"}))
	lab.ExpectPicture(t, showing(t, 320, 240, "Hi there"), screenshots(t, vm))
	ours, err := screenshots(t, vm)()
	lab.Check(t, err)
	theirs, err := lab.SpicyScreenshot(url, "--password=s3cret")
	lab.Check(t, err)
	lab.Check(t, lab.Diff(ours, theirs))

	lab.Check(t, p.Signal(syscall.SIGTERM))
	lab.Check(t, p.Wait())
}

func TestRyllDrivesTheBuiltInGuest(t *testing.T) {
	ryll := lab.Ryll(t)
	g := guest.New(t, guest.Options{Width: 640, Height: 128, Agent: true})
	d := &served{Socket: lab.SocketPath(t)}
	d.Process = lab.Spawn(t, exec.Command(ryll, "--headless", "--direct", g.Addr(), "--control-socket", d.Socket, "--enable-paste-as-keystrokes"))
	vm := d.dial(t)
	lab.Check(t, g.WaitClient(lab.Context(t)))
	lab.Check(t, g.WaitAgent(lab.Context(t)))
	lab.Check(t, g.Ping(lab.Context(t)))

	const text = "Ryll types,\nand\nthe\nscreen\nmust\nscroll\nup!"
	lab.Check(t, vm.Paste(t.Context(), control.PasteParams{Text: text}))
	if got, err := g.WaitText(lab.Context(t), len(text)); got != text {
		t.Fatalf("the guest read %q, %v", got, err)
	}
	for i := range 100 { // past the window of acknowledgements
		g.Display(0).Fill(image.Rect(300+i, 0, 301+i, i), color.Gray{Y: uint8(2 * i)})
	}
	lab.ExpectPicture(t, func() (image.Image, error) { return g.Display(0).Picture(), nil }, screenshots(t, vm))
}
