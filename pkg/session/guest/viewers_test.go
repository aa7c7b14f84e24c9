package guest_test

import (
	"fmt"
	"image"
	"image/color"
	"math/rand/v2"
	"testing"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func noise(width, height int) image.Image {
	m := image.NewRGBA(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(m.Pix)
	for i := 3; i < len(m.Pix); i += 4 {
		m.Pix[i] = 0xFF
	}
	return m
}

// scene uses every kind of draw, also across the screen's edges.
func scene(g *guest.Guest) {
	for i := range 60 {
		g.Print(fmt.Sprintf("line %d\t{gjy|_}\n", i))
	}
	g.Display(0).Fill(image.Rect(300, -5, 340, 90), color.RGBA{R: 200, G: 30, B: 90, A: 255})
	g.Display(0).Draw(image.Pt(600, 400), noise(101, 97))
}

func TestSpiceGTKSeesThePicture(t *testing.T) {
	lab.Need(t, "spicy-screenshot")
	for name, o := range map[string]guest.Options{
		"tcp":          {Password: "secret", Agent: true},
		"unix":         {UnixPath: lab.SocketPath(t), Width: 641, Height: 481},
		"full headers": {FullHeaders: true, Displays: 2},
	} {
		t.Run(name, func(t *testing.T) {
			g := guest.New(t, o)
			scene(g)
			got, err := lab.SpicyScreenshot(g.URL(), "--password=secret")
			lab.Check(t, err)
			lab.Check(t, lab.Diff(got, g.Display(0).Picture()))
		})
	}
}
