package lab

import (
	"bufio"
	"fmt"
	"image"
	"image/color"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Diff returns nil if two pictures have the same size and colours, and otherwise says where
// they differ. Pixels inside an ignored rectangle may differ.
func Diff(got, want image.Image, ignore ...image.Rectangle) error {
	g, w := got.Bounds(), want.Bounds()
	if g.Size() != w.Size() {
		return fmt.Errorf("the picture is %d×%d, want %d×%d", g.Dx(), g.Dy(), w.Dx(), w.Dy())
	}
	var (
		box          image.Rectangle
		first        string
		count, worst int
	)
	for y := range w.Dy() {
		for x := range w.Dx() {
			a, b := colourAt(got, g.Min.X+x, g.Min.Y+y), colourAt(want, w.Min.X+x, w.Min.Y+y)
			if a == b || slices.ContainsFunc(ignore, image.Pt(x, y).In) {
				continue
			}
			if count++; count == 1 {
				first = fmt.Sprintf("%d,%d is RGBA %v, want %v", x, y, a, b)
			}
			box = box.Union(image.Rect(x, y, x+1, y+1))
			worst = max(worst, gap(a.R, b.R), gap(a.G, b.G), gap(a.B, b.B), gap(a.A, b.A))
		}
	}
	if count == 0 {
		return nil
	}
	return fmt.Errorf("%d pixels differ within %v, by up to %d of 255; %s", count, box, worst, first)
}

func gap(a, b uint8) int { return int(max(a, b) - min(a, b)) }

func colourAt(m image.Image, x, y int) color.RGBA {
	if rgba, ok := m.(*image.RGBA); ok {
		return rgba.RGBAAt(x, y)
	}
	r, g, b, a := m.At(x, y).RGBA()
	return color.RGBA{R: uint8(r >> 8), G: uint8(g >> 8), B: uint8(b >> 8), A: uint8(a >> 8)}
}

// SpicyScreenshot returns spice-gtk's picture of the server at url, evicting any other client.
// arguments are spice-gtk's own, such as "--password=...".
func SpicyScreenshot(url string, arguments ...string) (image.Image, error) {
	dir, err := MakeShortDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "screen.ppm")
	arguments = append([]string{"--uri=" + url, "--out-file=" + path}, arguments...)
	if _, err := run(exec.Command("spicy-screenshot", arguments...)); err != nil {
		return nil, err
	}
	return ReadPPM(path)
}

// ReadPPM reads a picture that QEMU or spice-gtk has saved.
func ReadPPM(path string) (image.Image, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("no picture was saved: %w", err)
	}
	defer f.Close()
	return decodePPM(f)
}

// decodePPM reads the binary, 8-bit PPM that QEMU, spice-gtk and ImageMagick write.
func decodePPM(from io.Reader) (image.Image, error) {
	r := bufio.NewReader(from)
	var width, height int
	if _, err := fmt.Fscanf(r, "P6\n%d %d\n255\n", &width, &height); err != nil {
		return nil, fmt.Errorf("PPM header: %w", err)
	}
	m := image.NewRGBA(image.Rect(0, 0, width, height))
	row := make([]byte, 3*width)
	for y := range height {
		if _, err := io.ReadFull(r, row); err != nil {
			return nil, fmt.Errorf("PPM row %d: %w", y, err)
		}
		for x := range width {
			m.SetRGBA(x, y, color.RGBA{R: row[3*x], G: row[3*x+1], B: row[3*x+2], A: 0xff})
		}
	}
	return m, nil
}
