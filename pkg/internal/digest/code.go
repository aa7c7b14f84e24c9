package digest

import (
	"errors"
	"image"
	"image/color"
	"sync"

	"github.com/makiuchi-d/gozxing/common/reedsolomon"
	"rsc.io/qr/coding"
)

// The code is always version 5 at level L, in byte mode. Whole QR readers fill hundreds of
// kilobytes of tables as a program starts, so we take only the layout and the error correction.
const (
	modules    = 37
	quietZone  = 4 // modules
	moduleSize = 4 // pixels
	side       = (modules + 2*quietZone) * moduleSize
)

// A grid says which modules are set, by row and column.
type grid [modules][modules]bool

// plans has the layout under each mask.
var plans = sync.OnceValue(func() (all [8]*coding.Plan) {
	for mask := range all {
		all[mask], _ = coding.NewPlan(5, coding.L, coding.Mask(mask)) // all three are in range
	}
	return all
})

// Corner returns where a guest paints its digest, quiet zone included, on a screen of that size.
func Corner(screen image.Point) image.Rectangle {
	return image.Rect(0, 0, side, side).Add(screen.Sub(image.Pt(196, 212)))
}

// Image returns the code as a guest paints it, green on black, with as many of the latest
// events as fit.
func (d Digest) Image() (*image.Paletted, error) {
	payload, err := d.encode()
	if err != nil {
		return nil, err
	}
	plan := plans()[d.Frame%8] // any mask is legal, and a real guest's varies too
	code, err := plan.Encode(coding.String(payload))
	if err != nil {
		return nil, err
	}
	m := image.NewPaletted(image.Rect(0, 0, side, side), color.Palette{color.Black, color.RGBA{R: 51, G: 150, B: 51, A: 255}})
	for i := range m.Pix {
		if code.Black(i%side/moduleSize-quietZone, i/side/moduleSize-quietZone) {
			m.Pix[i] = 1
		}
	}
	return m, nil
}

// plan returns the layout whose format modules are nearest to g's.
func (g *grid) plan() (nearest *coding.Plan) {
	const formatLine = 8 // they lie in this row and this column
	fewest := 2 * modules
	for _, plan := range plans() {
		wrong := 0
		for i := range modules {
			for _, at := range [...]image.Point{{i, formatLine}, {formatLine, i}} {
				if p := plan.Pixel[at.Y][at.X]; p.Role() == coding.Format && g[at.Y][at.X] != (p&coding.Black != 0) {
					wrong++
				}
			}
		}
		if wrong < fewest {
			nearest, fewest = plan, wrong
		}
	}
	return nearest
}

// payload corrects up to 13 damaged bytes, such as those under a pointer.
func (g *grid) payload() ([]byte, error) {
	plan := g.plan()
	words := make([]int, plan.DataBytes+plan.CheckBytes)
	for y, row := range plan.Pixel {
		for x, p := range row {
			if role := p.Role(); (role == coding.Data || role == coding.Check) && g[y][x] != (p&coding.Black != 0) {
				words[p.Offset()/8] |= 0x80 >> (p.Offset() % 8)
			}
		}
	}
	if err := reedsolomon.NewReedSolomonDecoder(reedsolomon.GenericGF_QR_CODE_FIELD_256).Decode(words, plan.CheckBytes); err != nil {
		return nil, errors.New("the code is damaged or half painted")
	}
	// Four bits of mode put the length and the payload half a byte out of step.
	const byteMode = 4
	data := make([]byte, 1+capacity)
	for i := range data {
		data[i] = byte(words[i]<<4 | words[i+1]>>4)
	}
	if words[0]>>4 != byteMode || data[0] > capacity {
		return nil, errors.New("the code does not hold bytes")
	}
	return data[1:][:data[0]], nil
}

func (g *grid) digest() (Digest, error) {
	payload, err := g.payload()
	if err != nil {
		return Digest{}, err
	}
	return parse(payload)
}
