package lab

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// XOptions describes an Xspice server. The zero value is 1024×768 with no agent.
type XOptions struct {
	Size       string   // such as "1920x1080"
	Agent      bool     // run the real guest agent
	NoSurfaces bool     // no off-screen surfaces or caches, which video streams need
	Env        []string // such as "XSPICE_STREAMING_VIDEO=all"
}

// X is a running X server that is also a SPICE server.
type X struct {
	Endpoint
	*Process
	Display string // such as ":100"
	Dir     string

	claim   *os.File
	mu      sync.Mutex
	clients []*Process
}

// StartXspice starts an X server with an empty screen, in under a second.
func StartXspice(o XOptions) (_ *X, err error) {
	tools := []string{"Xspice", "xrandr", "xdotool", "import"}
	if o.Agent {
		tools = append(tools, "spice-vdagent", "spice-vdagentd")
	}
	if err := Find(tools...); err != nil {
		return nil, err
	}
	x := &X{}
	if x.Port, err = reservePort(); err != nil {
		return nil, err
	}
	number, err := x.claimDisplay()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			x.Stop()
		}
	}()
	if x.Dir, err = MakeShortDir(); err != nil {
		return nil, err
	}
	script, err := unpack(x.Dir, "xspice")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("bash", script, x.Dir, strconv.Itoa(x.Port), strconv.Itoa(number))
	cmd.Env = append(os.Environ(), "SIZE="+o.Size, "AGENT="+bit(o.Agent), "SURFACES="+bit(!o.NoSurfaces))
	cmd.Env = append(cmd.Env, o.Env...)
	if x.Process, err = startIn(x.Dir, cmd); err != nil {
		return nil, err
	}
	if err := x.await(func() error { _, err := os.Stat(filepath.Join(x.Dir, "ready")); return err }); err != nil {
		log, _ := os.ReadFile(filepath.Join(x.Dir, "xorg.out"))
		return nil, fmt.Errorf("starting Xspice: %w%s", err, log)
	}
	return x, nil
}

func bit(on bool) string {
	if on {
		return "1"
	}
	return "0"
}

// claimDisplay takes a number that neither an X server nor another starting lab holds.
func (x *X) claimDisplay() (int, error) {
	for number := 100; number < 1000; number++ {
		claim, err := lock(fmt.Sprintf("/tmp/.spicectl-lab-X%d", number), syscall.LOCK_EX|syscall.LOCK_NB)
		if err != nil {
			continue
		}
		if _, err := os.Stat(fmt.Sprintf("/tmp/.X%d-lock", number)); err == nil {
			claim.Close()
			continue
		}
		x.claim, x.Display = claim, fmt.Sprint(":", number)
		return number, nil
	}
	return 0, errors.New("no X display number is free")
}

// Stop ends the X clients and the server.
func (x *X) Stop() {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, client := range x.clients {
		client.Stop()
	}
	if x.Process != nil {
		x.Process.Stop()
	}
	x.claim.Close()
}

// Command prepares an X client, in a UTF-8 locale and with the server's folder as its own.
func (x *X) Command(name string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(name, arguments...)
	cmd.Dir = x.Dir
	cmd.Env = append(os.Environ(), "DISPLAY="+x.Display, "LC_ALL=C.UTF-8")
	return cmd
}

// Run runs an X client to its end and returns its standard output.
func (x *X) Run(name string, arguments ...string) (string, error) {
	out, err := run(x.Command(name, arguments...))
	return string(out), err
}

// Start starts an X client, which runs until it or the server is stopped.
func (x *X) Start(name string, arguments ...string) (*Process, error) {
	return x.start(x.Command(name, arguments...))
}

func (x *X) start(cmd *exec.Cmd) (*Process, error) {
	if err := Find(cmd.Args[0]); err != nil {
		return nil, err
	}
	p, err := StartProcess(cmd)
	if err != nil {
		return nil, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.clients = append(x.clients, p)
	return p, nil
}

// WaitWindow waits until a window whose title matches the pattern is on screen.
func (x *X) WaitWindow(title string) error {
	return x.await(func() error {
		_, err := x.Run("xdotool", "search", "--onlyvisible", "--name", title)
		return err
	})
}

// Picture returns the X server's own pixels. They lack the pointer, which Xspice paints into
// what it sends: see [X.ParkPointer].
func (x *X) Picture() (image.Image, error) {
	ppm, err := run(x.Command("import", "-silent", "-window", "root", "-depth", "8", "ppm:-"))
	if err != nil {
		return nil, err
	}
	return decodePPM(bytes.NewReader(ppm))
}

// ParkPointer moves the pointer to the bottom right corner.
func (x *X) ParkPointer() error {
	_, err := x.Run("xdotool", "mousemove", "16384", "16384")
	return err
}

// Pointer returns where the X server has the pointer.
func (x *X) Pointer() (at image.Point, err error) {
	out, err := x.Run("xdotool", "getmouselocation")
	if err != nil {
		return at, err
	}
	_, err = fmt.Sscanf(out, "x:%d y:%d", &at.X, &at.Y)
	return at, err
}

// Clipboard returns the text of the CLIPBOARD selection.
func (x *X) Clipboard() (string, error) { return x.Run("xclip", "-o", "-selection", "clipboard") }

// Copy has an X client take the CLIPBOARD selection, with text.
func (x *X) Copy(text string) error {
	cmd := x.Command("xclip", "-quiet", "-selection", "clipboard")
	cmd.Stdin = strings.NewReader(text)
	_, err := x.start(cmd)
	return err
}

// Terminal opens an xterm that has the keyboard, and returns a function that gives all the
// text typed into it so far.
func (x *X) Terminal() (typed func() string, err error) {
	f, err := os.CreateTemp(x.Dir, "typed")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	const record = `stty -icanon -isig -ixon; printf . >"$0"; exec cat >>"$0"`
	title := filepath.Base(f.Name())
	if _, err := x.Start("xterm", "-u8", "-title", title, "-geometry", "+0+0", "-e", "sh", "-c", record, f.Name()); err != nil {
		return nil, err
	}
	read := func() string { data, _ := os.ReadFile(f.Name()); return string(data) }
	err = x.await(func() error {
		if read() == "" {
			return errors.New("the terminal has not started")
		}
		_, err := x.Run("xdotool", "search", "--onlyvisible", "--name", title, "windowfocus", "--sync")
		return err
	})
	return func() string { return strings.TrimPrefix(read(), ".") }, err
}
