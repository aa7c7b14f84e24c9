package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

// shell runs command lines in a folder of their own, with their own managed daemons.
type shell struct {
	t   testing.TB
	dir string
	env []string
}

func newShell(t testing.TB, env ...string) *shell {
	sh := &shell{t: t, dir: lab.ShortDir(t)}
	path := filepath.Dir(binary) + ":" + os.Getenv("PATH")
	sh.env = append(append(os.Environ(), "XDG_RUNTIME_DIR="+sh.dir, "PATH="+path), env...)
	t.Cleanup(func() { sh.try("spicectl stop --all") })
	return sh
}

func (sh *shell) command(line string) *exec.Cmd {
	cmd := exec.Command("bash", "-o", "pipefail", "-ec", line)
	cmd.Dir, cmd.Env = sh.dir, sh.env
	return cmd
}

// try returns a line's exit status, and its output followed by its errors.
func (sh *shell) try(line string) (int, string) {
	var stdout, stderr bytes.Buffer
	cmd := sh.command(line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return -1, err.Error()
	}
	return cmd.ProcessState.ExitCode(), stdout.String() + stderr.String()
}

func (sh *shell) expect(status int, line string, want ...string) string {
	sh.t.Helper()
	got, output := sh.try(line)
	for _, part := range append(want, "") {
		if got != status || !strings.Contains(output, part) {
			sh.t.Fatalf("%s\nexit %d, want %d and %q:\n%s", line, got, status, part, output)
		}
	}
	return output
}

func (sh *shell) picture(name string) (image.Image, error) {
	data, err := os.ReadFile(filepath.Join(sh.dir, name))
	if err != nil {
		return nil, err
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	return picture, err
}

func TestCommandsOnQEMU(t *testing.T) {
	for _, mode := range []string{"target", "in process", "socket", "http-socket"} {
		t.Run(mode, func(t *testing.T) {
			vm := lab.Keys(t, lab.Options{})
			sh, on := newShell(t), " --target "+vm.URL()
			switch mode {
			case "in process":
				sh.env = append(sh.env, "SPICECTL_NO_AUTOSPAWN=1")
			case "socket", "http-socket":
				d := serve(t, vm.URL(), "--http-socket", filepath.Join(sh.dir, "http"))
				d.dial(t).Close()
				on = map[string]string{"socket": " --socket " + d.Socket, "http-socket": " --http-socket http"}[mode]
			}
			sh.expect(0, "spicectl press ctrl+alt+f2 down"+on)
			sh.expect(0, "spicectl send-key 0xE04B press"+on)
			sh.expect(0, "printf a: | spicectl paste"+on)
			sh.expect(0, "spicectl type-text --layout fr am"+on)
			vm.ExpectKeys(t, 0x1D, 0x38, 0x3C, 0xBC, 0xB8, 0x9D, 0xE0, 0x50, 0xE0, 0xD0, 0xE0, 0x4B, 0xE0, 0xCB,
				0x1E, 0x9E, 0x2A, 0x27, 0xA7, 0xAA, 0x10, 0x90, 0x27, 0xA7)
			lab.ExpectPicture(t, vm.Picture, func() (image.Image, error) {
				sh.expect(0, "spicectl screenshot -o vm.png"+on, "width: ")
				return sh.picture("vm.png")
			})
			sh.expect(0, "spicectl capture --region 0,0,8,8 >part.png"+on)
			sh.expect(0, "spicectl wait-image part.png --json"+on, `"x":0`)
			sh.expect(3, "spicectl wait-change --timeout-ms 50"+on, "timeout")
			sh.expect(1, "spicectl click 5 5"+on, "relative_pointer")
			sh.expect(0, "spicectl events latency -n 1 --json"+on, `{"event":"latency","data":{"sample_ms":`)
			if mode == "socket" || mode == "in process" {
				sh.expect(2, "spicectl send-key 29 down"+on, "lone down")
			}
			if listed := sh.expect(0, "spicectl sessions"); strings.Contains(listed, "spice://") != (mode == "target") {
				t.Errorf("the sessions are:\n%s", listed)
			}
		})
	}
}

func TestCommandsOnRyll(t *testing.T) {
	ryll := lab.Ryll(t)
	vm, sh := lab.Keys(t, lab.Options{}), newShell(t)
	lab.Spawn(t, sh.command(fmt.Sprintf("exec %s --headless --direct %s --control-socket s --enable-paste-as-keystrokes", ryll, vm.Addr())))
	// Ryll may take a moment to notice that its last client has gone.
	until := func(line, want string) {
		lab.Eventually(t, func() error {
			if _, output := sh.try(line + " --socket s"); !strings.Contains(output, want) || strings.Contains(output, "busy") {
				return errors.New(output)
			}
			return nil
		})
	}
	until("spicectl status", "width=640")
	until("spicectl paste ab", "")
	lab.Eventually(t, func() error {
		if keys := fmt.Sprintf("% X", vm.Keys()); !strings.HasSuffix(keys, "1E 9E 30 B0") { // after Ryll's own Num Lock
			return errors.New(keys)
		}
		return nil
	})
	until("spicectl screenshot -o vm.png", "width: 640")
	until("spicectl press a", "unknown_method")
}

func TestArguments(t *testing.T) {
	g := guest.New(t, guest.Options{Agent: true})
	sh := newShell(t, "SPICECTL_TARGET="+g.URL())
	sh.expect(0, "spicectl status", "spice_connected: true", "starting a daemon")
	lab.Check(t, g.WaitAbsolute(lab.Context(t)))
	sh.expect(0, "spicectl scroll -1 --x 3 --y 4 --modifiers ctrl,shift; spicectl drag 1,2 30,40; spicectl mouse_move --dx -5")
	lab.Eventually(t, func() error {
		if got := fmt.Sprint(g.Pointer()); !strings.Contains(got, "3,4") || !strings.Contains(got, "25,40") {
			return errors.New(got)
		}
		return nil
	})
	sh.expect(0, "spicectl capture -o small.JPG --max-width 100", "format: jpeg")
	if small, err := sh.picture("small.JPG"); err != nil || small.Bounds().Dx() != 100 {
		t.Errorf("small.JPG: %v", err)
	}
	if got := sh.expect(0, `printf '\xef\xbb\xbfa\033b\n' | spicectl clipboard-set -; spicectl clipboard-get`); got != "a\033b\n" {
		t.Errorf("the clipboard holds %q", got)
	}
	for line, want := range map[string]string{
		"click one 2":                 "x: \"one\" is not a number",
		"click 1 2 --count 0":         "params.count",
		"capture --region 1,2 --json": "not X,Y,WIDTH,HEIGHT",
		"wait-image nothing.png":      "nothing.png",
		"type-text </dev/null":        "standard input",
		"status --socket s -t other":  "name one session",
		"schema fly":                  "no verb or event",
	} {
		sh.expect(2, "spicectl "+line, want)
	}
	sh.expect(1, "spicectl press entre", "unknown_key", "enter")
	sh.expect(1, "spicectl status --socket nothing", "no server is listening at nothing")
}

func TestEveryVerbHasACommand(t *testing.T) {
	sh := newShell(t)
	help, completion := sh.expect(0, "spicectl"), sh.expect(0, "spicectl completion fish")
	for _, verb := range dispatch.Hello().SupportedMethods {
		if name := strings.ReplaceAll(verb, "_", "-"); !strings.HasSuffix(verb, "subscribe") && verb != "hello" {
			sh.expect(0, "spicectl "+name+" --help; spicectl schema "+name, "Usage: spicectl "+name, `"name": "`+verb)
			if !strings.Contains(help, "  "+name+" ") || !strings.Contains(completion, "from "+name+"'") {
				t.Errorf("%s is not listed", name)
			}
		}
	}
	const complete = `. <(spicectl completion bash); COMP_WORDS=(%s); COMP_CWORD=%d; _spicectl; echo "${COMPREPLY[*]}."`
	sh.expect(0, fmt.Sprintf(complete, "spicectl wait-i", 1), "wait-image.")
	sh.expect(0, fmt.Sprintf(complete, "spicectl press --ho", 2), "--hold-ms")
}

func TestSlipsOnTheCommandLine(t *testing.T) {
	sh := newShell(t)
	d := serve(t, guest.New(t, guest.Options{}).URL(), "--http-socket", filepath.Join(sh.dir, "http"))
	d.dial(t).Close()
	sh.env = append(sh.env, "S="+d.Socket)
	sh.expect(0, "spicectl screenshot -s $S -o a.png") // which waits for the connection
	for _, c := range []struct {
		status     int
		line, want string
	}{
		{0, "-s $S --json status", `"spice_connected":true`},
		{0, "--http-socket=http -v scroll --help", "Usage: spicectl scroll"},
		{0, "capture -s $S --region '+1, 0x2, 010, 0XA' -o a.png", "width: 10\nheight: 10"},
		{0, "help press", "Usage: spicectl press"},
		{2, "--headless schema", `applies to the default command`},
		{2, "pres a -s $S", `no command or console file "pres"; did you mean`},
		{2, "frobnicate", "--help"},
		{2, "status -s $S --lossy", "need --target"},
		{2, "screenshot -s $S -o a.jpg", "not jpeg"},
		{2, `type-text -s $S < <(printf 'caf\xe9')`, "not UTF-8"},
		{2, "a.vv --control-socket x --http-socket x", "a path each"},
		{1, "a.vv --control-socket absent/x", "its folder, absent, does not exist"},
		{1, "a.vv", "nothing can drive"},
		{1, "status -s http", "this is an HTTP socket"},
		{1, "status --http-socket $S", "does not speak HTTP"},
		{1, "status --http-socket absent", "spicectl: no server is listening"},
	} {
		sh.expect(c.status, "spicectl "+c.line, c.want)
	}
}

func TestOneSignalEndsACommandThatIsReading(t *testing.T) {
	r, w, err := os.Pipe()
	lab.Check(t, err)
	defer r.Close()
	defer w.Close()
	cmd := exec.Command(binary, "type-text", "--socket", "absent")
	cmd.Stdin = r
	p := lab.Spawn(t, cmd)
	_, err = w.Write(make([]byte, 1<<20)) // more than a pipe holds, so it has begun to read
	lab.Check(t, errors.Join(err, p.Signal(os.Interrupt)))
	if status := exitStatus(t, p); status != 1 || !strings.Contains(p.Output(), "interrupted") {
		t.Errorf("exit %d: %s", status, p.Output())
	}
}
