//go:build linux

package main

import (
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spicectl/spicectl/conformance/lab"
)

// desktop is an X server that flips between two pictures of a scene, and shows or hides a
// patch the size of a character.
type desktop struct {
	*lab.X
	size    image.Point
	windows []string // the two pictures, then the patch
	state   [2]int   // which picture, and whether the patch shows
	truths  map[[2]int]*truth
}

func startX(size image.Point, env ...string) (*lab.X, error) {
	x, err := lab.StartXspice(lab.XOptions{
		Size: fmt.Sprintf("%dx%d", size.X, size.Y), NoSurfaces: true, Env: append(env, "QXL_FRAME_BUFFER_SIZE=64"),
	})
	if err == nil {
		if err = x.ParkPointer(); err != nil {
			x.Stop()
		}
	}
	return x, err
}

// logLines is seeded text with the colours and the ragged edge of a build log.
func logLines(rng *rand.Rand, columns, rows int) string {
	words := strings.Fields("the of link build error warning main.go /usr/lib ok FAIL = { } 0x7f3a test import return kernel device")
	var b strings.Builder
	for range rows {
		fmt.Fprintf(&b, "\n\033[3%dm[%9.6f]\033[m", 1+rng.IntN(6), rng.Float64()*100)
		for used, end := 11, columns/3+rng.IntN(columns*2/3); used < end-16; {
			word := fmt.Sprintf(" %s %d", words[rng.IntN(len(words))], rng.IntN(5000))
			used += len(word)
			b.WriteString(word)
		}
	}
	return b.String()
}

func terminal(area image.Rectangle, colours string, command string) []string {
	geometry := fmt.Sprintf("%dx%d+%d+%d", area.Dx()/9, area.Dy()/15, area.Min.X, area.Min.Y)
	fg, bg, _ := strings.Cut(colours, "/")
	return []string{"xterm", "-fn", "9x15", "-b", "0", "-geometry", geometry, "-fg", fg, "-bg", bg, "-e", command}
}

// compose has real X clients draw one of a scene's two pictures, and saves it for xwud.
func (d *desktop) compose(scene string, variant int, photo, file string) error {
	w, h := d.size.X, d.size.Y
	fit := func(w, h int) []string {
		box := fmt.Sprintf("%dx%d", w, h)
		return []string{photo, "-rotate", fmt.Sprint(180 * variant), "-resize", box + "^", "-extent", box, "-depth", "8"}
	}
	text := func(area image.Rectangle, colours string) []string {
		path := filepath.Join(d.Dir, fmt.Sprint("text", area.Min.X))
		_ = os.WriteFile(path, []byte(logLines(rand.New(rand.NewPCG(uint64(variant), uint64(area.Min.X))), area.Dx()/9, area.Dy()/15)), 0o600)
		return terminal(area, colours, "cat "+path+"; sleep 600")
	}
	var clients [][]string
	switch scene {
	case "photo":
		_, err := d.Run("convert", append(fit(w, h), file)...)
		return err
	case "text":
		clients = [][]string{text(image.Rect(0, 0, w+9, h+15), "gray80/black")}
	case "desktop":
		wallpaper := []string{"navy-steelblue", "darkgreen-khaki"}[variant]
		_, err := d.Run("convert", slices.Concat([]string{"-size", fmt.Sprintf("%dx%d", w, h), "gradient:" + wallpaper, "("},
			fit(w/4, h/4), []string{")", "-geometry", fmt.Sprintf("+%d+%d", w*2/3, h/20), "-composite", "-depth", "8", file})...)
		if err != nil {
			return err
		}
		clients = [][]string{
			{"xwud", "-noclick", "-geometry", "+0+0", "-in", file},
			text(image.Rect(w/20, h/20, w*3/5, h*3/5), "black/white"),
			text(image.Rect(w*2/5, h/2, w*19/20, h*19/20), "gray80/black"),
			{"xcalc", "-geometry", fmt.Sprintf("%dx%d+%d+%d", w/5, h/3, w/10+variant, h*5/8)},
		}
	}
	for _, client := range clients {
		p, err := d.show(client...)
		if err != nil {
			return err
		}
		defer p.Stop()
	}
	// On a large screen a terminal goes idle, waiting for the X server, long before it has drawn.
	if _, err := steady(d.Picture); err != nil {
		return err
	}
	_, err := d.Run("import", "-silent", "-window", "root", "-depth", "8", file)
	return err
}

func (d *desktop) visible() []string {
	ids, _ := d.Run("xdotool", "search", "--onlyvisible", "--maxdepth", "1", "--name", "")
	return strings.Fields(ids)
}

// show starts an X client, and waits until it has drawn. Its window goes last in d.windows.
func (d *desktop) show(client ...string) (*lab.Process, error) {
	before := d.visible()
	p, err := d.Start(client[0], client[1:]...)
	if err != nil {
		return nil, err
	}
	return p, errors.Join(lab.Poll(func() error {
		for _, id := range d.visible() {
			if !slices.Contains(before, id) {
				d.windows = append(d.windows, id)
				return nil
			}
		}
		return fmt.Errorf("%s shows no window: %s", client[0], p.Output())
	}), settle(p))
}

func startDesktop(scene string, size image.Point, photo string) (d *desktop, err error) {
	x, err := startX(size, "XSPICE_STREAMING_VIDEO=off")
	if err != nil {
		return nil, err
	}
	d = &desktop{X: x, size: size, state: [2]int{1, 1}, truths: map[[2]int]*truth{}}
	err = errors.Join(d.compose(scene, 0, photo, "0.xwd"), d.compose(scene, 1, photo, "1.xwd"))
	d.windows = nil
	for _, client := range []string{"xwud -noclick -geometry +0+0 -in 0.xwd", "xwud -noclick -geometry +0+0 -in 1.xwd", "xlogo -geometry 9x15+200+300"} {
		if err == nil {
			_, err = d.show(strings.Fields(client)...)
		}
	}
	if err != nil {
		x.Stop()
	}
	return d, err
}

func (d *desktop) change(whole bool) error {
	var command []string
	switch {
	case whole:
		d.state = [2]int{1 - d.state[0], 0}
		command = []string{"windowraise", d.windows[d.state[0]]}
	case d.state[1] == 0:
		d.state[1] = 1
		command = []string{"windowraise", d.windows[2], "windowmap", d.windows[2]}
	default:
		d.state[1] = 0
		command = []string{"windowunmap", d.windows[2]}
	}
	if _, err := d.Run("xdotool", command...); err != nil {
		return err
	}
	want, err := d.truth() // here, so that taking it does not disturb a measurement
	if err != nil || !whole {
		return err
	}
	// A large window can take so long to repaint that an idle client would pass for one that has it all.
	return lab.Poll(func() error {
		now, err := d.Picture()
		if err != nil {
			return err
		}
		return lab.Diff(now, want.picture)
	})
}

func (d *desktop) truth() (*truth, error) {
	if d.truths[d.state] == nil {
		picture, err := steady(d.Picture)
		if err != nil {
			return nil, err
		}
		// Xspice paints the parked pointer into its corner, and the X server does not.
		d.truths[d.state] = &truth{picture: picture, ignore: image.Rectangle{d.size.Sub(image.Pt(32, 32)), d.size}}
	}
	return d.truths[d.state], nil
}
