package play

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // for pictures in results
	"image/png"
	"math/rand/v2"
	"strconv"

	"github.com/spicectl/spicectl/conformance/internal/client"
	"github.com/spicectl/spicectl/conformance/internal/match"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

// The steps of the guest's screen. They act on the display that "guest display" chose.
var (
	_ = define("guest display", func(s *stage) { s.scratch["display"] = s.number() })
	_ = define("guest print", func(s *stage) { s.guest().Print(s.text()) })
	_ = define("guest fill", func(s *stage) {
		area := s.rect()
		colour, err := strconv.ParseUint(s.word(), 16, 24)
		s.check(err)
		s.display().Fill(area, rgb(uint32(colour)))
	})
	_ = define("guest noise", func(s *stage) {
		area := s.rect()
		s.display().Draw(area.Min, noise(area.Size()))
	})
	_ = define("guest save-noise", func(s *stage) {
		var file bytes.Buffer
		name := s.word()
		s.check(png.Encode(&file, noise(image.Pt(s.number(), s.number()))))
		s.vars[name] = base64.StdEncoding.EncodeToString(file.Bytes())
	})
	_ = define("guest synced", (*stage).synced)
	_ = define("guest resize", func(s *stage) { s.check(s.display().Resize(s.number(), s.number())) })
	_ = define("guest asleep", func(s *stage) { s.display().Sleep(s.on()) })
	_ = define("guest hold-paint", func(s *stage) { s.scratch["paint"] = s.display().HoldPaint() })
	_ = define("guest paint", func(s *stage) { s.scratch["paint"].(func())() })
	_ = define("guest off-screen", (*stage).offScreen)
	_ = define("guest pictured", func(s *stage) {
		area, tolerance := s.comparison()
		s.check(s.pictured(area, tolerance))
	})
	_ = define("guest screenshot", func(s *stage) {
		params := s.value()
		area, tolerance := s.comparison()
		s.eventually(func() error {
			s.result("screenshot", params)
			return s.pictured(area, tolerance)
		})
	})
)

func (s *stage) displayID() int { return s.advance("display", 0) }

func (s *stage) display() *guest.Display { return s.guest().Display(s.displayID()) }

func rgb(word uint32) color.RGBA {
	return color.RGBA{R: uint8(word >> 16), G: uint8(word >> 8), B: uint8(word), A: 0xff}
}

// noise returns random pixels, which are the same whenever the size is.
func noise(size image.Point) *image.RGBA {
	m := image.NewRGBA(image.Rectangle{Max: size})
	random := rand.New(rand.NewPCG(uint64(size.X), uint64(size.Y)))
	for i := range size.X * size.Y {
		m.SetRGBA(i%size.X, i/size.X, rgb(random.Uint32()))
	}
	return m
}

// synced waits until the server has read all that the display has sent. The time limit starts
// again while it gets on, so that only a stall fails, and not a slow machine.
func (s *stage) synced() {
	channel := s.channel(guest.DisplayChannel(uint8(s.displayID())))
	for {
		backlog := channel.Backlog()
		err := s.try(func(s *stage) { s.wait(channel.Ping) })
		if !errors.Is(err, client.ErrTimeout) || channel.Backlog() >= backlog {
			s.check(err)
			return
		}
	}
}

// offScreen creates and paints an 8 by 8 surface with the given id, which is not primary.
func (s *stage) offScreen() {
	const surfaceCreate, drawFill, xrgb, solidBrush, put = 314, 302, 32, 1, 8
	id := uint32(s.number())
	s.tellDisplay(surfaceCreate, []uint32{id, 8, 8, xrgb, 0})
	noClip, noMask := uint8(0), [13]uint8{}
	s.tellDisplay(drawFill, []uint32{id, 0, 0, 8, 8}, noClip, uint8(solidBrush), uint32(0xc08040), uint16(put), noMask)
}

// comparison takes [within LEVELS] [X Y WIDTH HEIGHT].
func (s *stage) comparison() (area image.Rectangle, tolerance int) {
	if s.flag("within") {
		tolerance = s.number()
	}
	if s.more() {
		area = s.rect()
	}
	return area, tolerance
}

// pictured compares the picture in the last result with an area of the screen, or all of it.
// Only an exact comparison looks at alpha.
func (s *stage) pictured(area image.Rectangle, tolerance int) error {
	got, want := s.picture(), s.display().Picture()
	if area.Empty() {
		area = want.Bounds()
	}
	if got.Bounds().Size() != area.Size() {
		return fmt.Errorf("the picture is %v; the guest's is %v", got.Bounds().Size(), area.Size())
	}
	far := func(a, b uint8) bool { return int(max(a, b)-min(a, b)) > tolerance }
	for i := range area.Dx() * area.Dy() {
		x, y := i%area.Dx(), i/area.Dx()
		g, w := color.NRGBAModel.Convert(got.At(x, y)).(color.NRGBA), want.RGBAAt(area.Min.X+x, area.Min.Y+y)
		if far(g.R, w.R) || far(g.G, w.G) || far(g.B, w.B) || tolerance == 0 && g.A != w.A {
			return fmt.Errorf("the pixel at %d,%d is %v; the guest's is %v", x, y, g, w)
		}
	}
	return nil
}

// picture decodes the last result, which must be what its format and size say.
func (s *stage) picture() image.Image {
	result, _ := s.vars["result"].(map[string]any)
	text, _ := result["data_base64"].(string)
	data, err := base64.StdEncoding.Strict().DecodeString(text)
	// The decoder passes over line breaks, which the length then shows.
	if err != nil || base64.StdEncoding.EncodedLen(len(data)) != len(text) {
		s.failf("data_base64 is not unbroken base64 in the standard alphabet")
	}
	width, _ := strconv.Atoi(match.Encode(result["width"]))
	height, _ := strconv.Atoi(match.Encode(result["height"]))
	if max(width, height) > 1<<12 {
		s.failf("the picture is %dx%d, far larger than the guest's screen", width, height)
	}
	if result["format"] == "rgba" {
		if len(data) != 4*width*height {
			s.failf("%dx%d pixels came as %d bytes", width, height, len(data))
		}
		return &image.NRGBA{Pix: data, Stride: 4 * width, Rect: image.Rect(0, 0, width, height)}
	}
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || format != result["format"] || config.Width != width || config.Height != height {
		s.failf("the data is not a %v file of %dx%d pixels", result["format"], width, height)
	}
	m, _, err := image.Decode(bytes.NewReader(data))
	s.check(err)
	return m
}
