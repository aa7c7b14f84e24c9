package canvas

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

func clone(m *pixel.Image) *pixel.Image {
	c := *m
	c.Pix = slices.Clone(m.Pix)
	return &c
}

// plainPaint is Paint a pixel and a bit at a time. It shares only the stretching, which is
// compared with spice-gtk's elsewhere. It returns a new picture, so inputs cannot be overwritten.
func plainPaint(dst *Surface, op Op) (after *pixel.Image, changed image.Rectangle) {
	after = clone(dst.Image)
	op.Source.depth = XRGB
	if op.Mode != Over {
		op.Source.depth = dst.Format
	}
	for y := range dst.Height {
		for x := range dst.Width {
			old := dst.Row(y)[x]
			c := plainPixel(dst.Format, op, image.Pt(x, y), old)
			if after.Row(y)[x] = c; (c^old)&pixel.RGB != 0 || dst.Alpha && c != old {
				changed = changed.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return after, changed
}

func plainPixel(format Format, op Op, at image.Point, old uint32) uint32 {
	if !at.In(op.Box) || op.Clip.On && !slices.ContainsFunc(op.Clip.Rects, at.In) {
		return old
	}
	if m := op.Mask; m.Image != nil {
		if q := at.Sub(op.Box.Min).Add(m.Origin); !q.In(m.Image.Bounds()) || (m.Image.Row(q.Y)[q.X] == 0) != m.Invert {
			return old
		}
	}
	brush := op.Brush.Color
	if tile := op.Brush.Pattern; tile != nil {
		q := at.Sub(op.Brush.Origin).Mod(tile.Bounds())
		brush = tile.Row(q.Y)[q.X]
	}
	src := brush
	if s := op.Source; s.Image != nil {
		if s.Area.Empty() || !s.scaled(op.Box) && !at.Sub(op.Box.Min).Add(s.Area.Min).In(s.Image.Bounds()) {
			return old
		}
		src = s.row(make([]uint32, 1), op.Box, at.X, at.Y)[0]
	}

	var c uint32
	switch op.Mode {
	case Raster:
		for bit := range 32 {
			c |= uint32(op.Rop>>(brush>>bit&1<<2|src>>bit&1<<1|old>>bit&1)&1) << bit
		}
	case Keyed:
		if c = src; (format.narrow(src)^format.narrow(op.Key))&pixel.RGB == 0 {
			c = old
		}
	case Over:
		if op.Alpha == 0 {
			return old
		}
		times := func(a, b uint32) uint32 { return (2*a*b + 255) / 510 }
		alpha := uint32(op.Alpha)
		for shift := 0; shift < 32; shift += 8 {
			c |= min(times(src>>shift&255, alpha)+times(old>>shift&255, 255-times(src>>24, alpha)), 255) << shift
		}
		if format == XRGB && !op.KeepAlpha {
			c &= pixel.RGB
		}
	}
	return format.narrow(c)
}

type dice struct{ *rand.Rand }

// coordinate is usually near the surface, and sometimes anything that the wire can carry.
func (d dice) coordinate() int {
	if d.IntN(30) == 0 {
		return int(int32(d.Uint32()))
	}
	return d.IntN(200) - 20
}

func (d dice) point() image.Point { return image.Pt(d.coordinate(), d.coordinate()/8) }

func (d dice) rect() image.Rectangle { return image.Rectangle{Min: d.point(), Max: d.point()}.Canon() }

func (d dice) yes() bool { return d.IntN(2) == 0 }

// picture is sometimes nearly plain, so that changes are few and their box is small.
func (d dice) picture(format Format) *pixel.Image {
	m, rarity := pixel.New(1+d.IntN(200), 1+d.IntN(20)), 1+d.IntN(2)*150
	for i := range m.Pix {
		if d.IntN(rarity) == 0 {
			m.Pix[i] = format.narrow(d.Uint32() << (24 * d.IntN(2)))
		}
	}
	return m
}

func (d dice) op(dst *Surface) Op {
	input := func() *pixel.Image {
		return []*pixel.Image{nil, nil, dst.Image, d.picture(XRGB)}[d.IntN(4)]
	}
	op := Op{
		Box: d.rect(), Mode: Mode(d.IntN(3)), Alpha: uint8(d.Uint32()), KeepAlpha: d.yes(),
		Rop:    []Rop{RopSource, RopBrush, Rop(d.Uint32())}[d.IntN(3)],
		Clip:   wire.Clip{On: d.yes()},
		Brush:  Brush{Color: d.Uint32(), Pattern: input(), Origin: d.point()},
		Source: Source{Image: input(), Area: d.rect(), Smooth: d.yes(), Snap: d.yes(), Opaque: d.yes()},
	}
	for range d.IntN(6) {
		op.Clip.Rects = append(op.Clip.Rects, d.rect())
	}
	if d.IntN(4) > 0 {
		op.Source.Area = op.Box.Add(image.Pt(d.IntN(9)-4, d.IntN(3)-1))
	}
	if op.Mode == Raster {
		op.Mask = Mask{Image: input(), Origin: d.point().Div(8), Invert: d.yes()}
	}
	return op
}

// terminalOp fills or scrolls, in few colours, so that blank runs meet.
func (d dice) terminalOp(dst *Surface) Op {
	op := Op{Box: d.rect(), Rop: RopBrush, Brush: Brush{Color: uint32(d.IntN(2)) * 0x80818283}}
	if d.yes() {
		op.Box = dst.Bounds().Inset(d.IntN(3))
	}
	if d.yes() {
		op.Rop, op.Source = RopSource, Source{Image: dst.Image, Area: op.Box.Add(image.Pt(d.IntN(9)-4, d.IntN(5)-2))}
	}
	return op
}

// rollingOp scrolls one window, or draws in or near it.
func (d dice) rollingOp(dst *Surface, window image.Rectangle) Op {
	if d.yes() {
		by := image.Pt(0, d.IntN(9)-4)
		box := window.Intersect(window.Sub(by))
		return Op{Box: box, Rop: RopSource, Source: Source{Image: dst.Image, Area: box.Add(by)}}
	}
	op := d.terminalOp(dst)
	if d.yes() {
		op = d.op(dst)
	}
	if d.IntN(8) > 0 {
		op.Box = op.Box.Intersect(window)
	}
	return op
}

func TestRollsEqualThePlainTwin(t *testing.T) {
	var p Painter
	rolled := 0
	for seed := range uint64(150) {
		d := dice{rand.New(rand.NewPCG(seed, 1))}
		twin := &Surface{Image: d.picture(XRGB), Format: XRGB}
		dst, window := &Surface{Image: clone(twin.Image), Format: XRGB}, twin.Bounds().Inset(d.IntN(3))
		for range 30 {
			op := d.rollingOp(dst, window)
			box := p.Paint(dst, &op)
			for _, input := range []**pixel.Image{&op.Source.Image, &op.Mask.Image, &op.Brush.Pattern} {
				if *input == dst.Image {
					*input = twin.Image
				}
			}
			var want image.Rectangle
			if twin.Image, want = plainPaint(twin, op); box != want {
				t.Fatalf("seed %d: changed %v, want %v\n%+v", seed, box, want, op)
			}
			if !slices.Equal(dst.Pix, twin.Pix) {
				rolled++
			}
		}
		if dst.Unroll(); !slices.Equal(dst.Pix, twin.Pix) {
			t.Fatalf("seed %d: the pixels differ", seed)
		}
	}
	if rolled < 500 {
		t.Errorf("only %d commands left a surface rolled", rolled)
	}
}

func checkPaint(t *testing.T, p *Painter, seed uint64) {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	format := []Format{XRGB, XRGB, XRGB, ARGB, RGB555, RGB565, A8, A1}[d.IntN(8)]
	dst := &Surface{Image: d.picture(format), Format: format}
	dst.Alpha = format.HasAlpha()
	for range 12 {
		op := d.op(dst)
		if d.IntN(4) > 0 {
			op = d.terminalOp(dst)
		}
		want, wantBox := plainPaint(dst, op)
		box := p.Paint(dst, &op)
		if dst.Unroll(); box != wantBox || !slices.Equal(dst.Pix, want.Pix) {
			t.Fatalf("seed %d: changed %v, want %v; same pixels: %t\n%+v", seed, box, wantBox, slices.Equal(dst.Pix, want.Pix), op)
		}
	}
}

func TestPaintEqualsItsPlainTwin(t *testing.T) {
	var p Painter
	for seed := range uint64(300) {
		checkPaint(t, &p, seed)
	}
}

func FuzzPaint(f *testing.F) {
	f.Add(uint64(0))
	f.Fuzz(func(t *testing.T, seed uint64) { checkPaint(t, new(Painter), seed) })
}

// FuzzStroke checks that the part of a path within a window does not depend on the window.
func FuzzStroke(f *testing.F) {
	f.Add([]byte(wire.Body{}.I32(-90).I32(20).I32(900).I32(500).I32(40).I32(700).I32(300).I32(-80)), uint8(wire.PathBezier), []byte{40, 20})
	f.Add([]byte(wire.Body{}.I32(-1<<31).I32(20).I32(1<<31-1).I32(500)), uint8(wire.PathClose), []byte{})
	f.Fuzz(func(t *testing.T, points []byte, flags uint8, style []byte) {
		segment := wire.Segment{Flags: flags | wire.PathBegin | wire.PathEnd}
		for r := wire.NewReader(points); r.Len() >= 8; {
			segment.Points = append(segment.Points, r.Point())
		}
		var dashes []int
		for _, length := range style {
			dashes = append(dashes, int(length))
		}
		line := Line{[]wire.Segment{segment}, dashes, flags > 127, Rop(flags)}
		window := image.Rect(9, 7, 31, 29)
		all, err := new(Painter).Stroke(image.Rect(0, 0, 64, 48), line)
		if err != nil {
			return
		}
		part, err := new(Painter).Stroke(window, line)
		if err != nil {
			t.Fatal(err)
		}
		for y := window.Min.Y; y < window.Max.Y; y++ {
			columns := span{window.Min.X, window.Max.X}
			if got, want := part.row(y, columns), all.row(y, columns); !slices.Equal(got, want) || slices.Max(got) > 2 {
				t.Fatalf("row %d is %v, want %v", y, got, want)
			}
		}
	})
}

func BenchmarkPaint(b *testing.B) {
	dst := &Surface{Image: pixel.New(1920, 1080), Format: XRGB}
	var frames [2]*pixel.Image
	for i := range frames {
		frames[i] = pixel.New(1920, 1080)
		for j := range frames[i].Pix {
			frames[i].Pix[j] = uint32((j + i) * 2654435761)
		}
	}
	box := dst.Bounds()
	for _, c := range []struct {
		name string
		op   func(i int) Op
	}{
		{"copy", func(i int) Op { return Op{Source: Source{Image: frames[i&1], Area: box}, Rop: RopSource} }},
		{"unchanged", func(int) Op { return Op{Source: Source{Image: frames[0], Area: box}, Rop: RopSource} }},
		{"scroll", func(int) Op {
			return Op{Source: Source{Image: dst.Image, Area: box.Add(image.Pt(0, 1))}, Rop: RopSource}
		}},
		{"fill", func(i int) Op { return Op{Brush: Brush{Color: uint32(i)}, Rop: RopBrush} }},
		{"xor", func(int) Op { return Op{Source: Source{Image: frames[0], Area: box}, Rop: RopSource ^ RopDest} }},
		{"blend", func(i int) Op { return Op{Source: Source{Image: frames[i&1], Area: box}, Mode: Over, Alpha: 200} }},
		{"stretch", func(i int) Op { return Op{Source: Source{Image: frames[i&1], Area: box.Inset(99)}, Rop: RopSource} }},
	} {
		b.Run(c.name, func(b *testing.B) {
			var p Painter
			b.SetBytes(int64(4 * len(dst.Pix)))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				op := c.op(i)
				op.Box = box
				p.Paint(dst, &op)
			}
		})
	}
}
