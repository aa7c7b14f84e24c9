package screen

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/canvas"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// A model draws with the real canvas on a primary surface and an off-screen one, and a pixel at
// a time on their twins, which are never written again.
type model struct {
	*rig
	*rand.Rand
	painter  canvas.Painter
	surfaces [2]*canvas.Surface
	twins    [2]*pixel.Image
	windows  [2]image.Rectangle // they overlap
	window   int                // the one that is scrolling
	kinds    []CaptureOptions   // few, so that kept bands are used
}

func newModel(t *testing.T, seed uint64) *model {
	m := &model{rig: newRig(t), Rand: rand.New(rand.NewPCG(seed, 2))}
	m.SetPointer(0, func(p *Pointer) { *p = Pointer{&Shape{Image: pixel.New(5, 7)}, image.Pt(20, 28), true} })
	m.resize()
	return m
}

func (m *model) resize() {
	width, height := 60+m.IntN(12), 66+m.IntN(12)
	for i := range m.surfaces {
		m.surfaces[i], m.twins[i] = &canvas.Surface{Image: pixel.New(width, height), Format: canvas.XRGB}, pixel.New(width, height)
		m.Create(ID{Surface: uint32(i)}, m.surfaces[i].Image, i == 0)
		m.apply(i, canvas.Op{Box: box(0, 0, width, height), Rop: canvas.RopBrush, Brush: canvas.Brush{Color: navy}})
	}
	m.windows = [2]image.Rectangle{box(0, 0, width, height).Inset(m.IntN(4)), m.rect().Union(box(20, 20, 9, 20))}
	m.kinds = []CaptureOptions{{}, {Format: RGBA}, {Format: JPEG}, {Format: Format(m.IntN(3)), Region: m.rect(), MaxWidth: m.IntN(60)}}
}

func (m *model) rect() image.Rectangle {
	return box(m.IntN(55), m.IntN(60), 1+m.IntN(60), 1+m.IntN(1+m.IntN(60))).Intersect(m.twins[0].Bounds())
}

// apply draws a fill or a copy, and checks the box of what it changed.
func (m *model) apply(to int, op canvas.Op) {
	old, next, want := m.twins[to], clone(*m.twins[to]), image.Rectangle{}
	var from *pixel.Image
	for i, s := range m.surfaces {
		if s != nil && s.Image == op.Source.Image {
			from = m.twins[i]
		}
	}
	area := op.Box.Intersect(old.Bounds())
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			at, colour := image.Pt(x, y), op.Brush.Color
			source := at.Sub(op.Box.Min).Add(op.Source.Area.Min)
			if op.Clip.On && !slices.ContainsFunc(op.Clip.Rects, at.In) || from != nil && !source.In(from.Bounds()) {
				continue
			}
			if from != nil {
				colour = from.Row(source.Y)[source.X]
			}
			if next.Row(y)[x] = colour; (colour^old.Row(y)[x])&pixel.RGB != 0 {
				want = want.Union(box(x, y, 1, 1))
			}
		}
	}
	m.twins[to] = next
	m.Draw(ID{Surface: uint32(to)}, area, time.Now(), func() image.Rectangle {
		got := m.painter.Paint(m.surfaces[to], &op)
		if got != want {
			m.t.Errorf("changed %v, want %v: %+v", got, want, op)
		}
		return got
	})
}

// draw mostly scrolls a window, up or down.
func (m *model) draw() {
	if m.IntN(12) == 0 {
		m.window = m.IntN(2)
	}
	to, window, by := m.IntN(5)/4, m.windows[m.window], image.Pt(0, m.IntN(19)-9)
	op, from := canvas.Op{Box: window.Intersect(window.Sub(by)), Rop: canvas.RopSource}, to
	switch m.IntN(12) {
	case 0, 1, 2:
		colours := []uint32{navy, navy | 0xff<<24, grey, m.Uint32()}
		m.apply(to, canvas.Op{Box: m.rect().Intersect(window), Rop: canvas.RopBrush, Brush: canvas.Brush{Color: colours[m.IntN(4)]}})
		return
	case 3:
		op.Box, from, by.X = m.rect(), m.IntN(2), m.IntN(5)-2
	case 4:
		op.Clip = wire.Clip{On: true, Rects: []image.Rectangle{m.windows[1], m.rect()}[:1+m.IntN(2)]}
	}
	op.Source = canvas.Source{Image: m.surfaces[from].Image, Area: op.Box.Add(by)}
	m.apply(to, op)
}

// shows compares a file with a capture of a twin on a screen of its own, which has no past.
func (m *model) shows(file []byte, twin *pixel.Image, o CaptureOptions) bool {
	r := newRig(m.t)
	r.create(twin.Width, twin.Height)
	r.paste(twin, image.Point{})
	r.SetPointer(0, func(p *Pointer) { *p = m.displays[0].pointer })
	if o.Format == PNG { // its filters depend on the spare bytes too
		return lab.Diff(lab.Must(png.Decode(bytes.NewReader(file)))(m.t), r.screenshot(o)) == nil
	}
	_, want := r.capture(o)
	return bytes.Equal(file, want)
}

// startCapture returns a check, which may be made after any number of draws.
func (m *model) startCapture() (check func()) {
	of, o := m.IntN(5)/4, m.kinds[m.IntN(len(m.kinds))]
	o.Pointer, o.PointerAt = m.IntN(4) == 0, new(m.rect().Min)
	twin, pic := m.twins[of], lab.Must(m.Capture(m.t.Context(), ID{Surface: uint32(of)}, o))(m.t)
	return func() {
		if !m.shows(contents(m.t, pic), twin, o) {
			m.t.Errorf("frame %d of surface %d differs with %+v", pic.Frame, of, o)
		}
	}
}

// waitAcrossDraws checks that a wait ends with the first draw to change its region, and no sooner.
func (m *model) waitAcrossDraws() {
	ctx, cancel := context.WithCancel(m.t.Context())
	defer synctest.Wait()
	defer cancel()
	region, before, since, ended := m.rect(), m.twins[0], m.now(), make(chan error, 1)
	go func() {
		_, err := m.WaitChange(ctx, Watch{Region: region, Timeout: time.Hour}, since)
		ended <- err
	}()
	for range 6 {
		synctest.Wait()
		changed := lab.Diff(new(m.twins[0].Crop(region)), new(before.Crop(region))) != nil
		if changed != (len(ended) > 0) {
			m.t.Errorf("%v changed: %t, but the wait says otherwise", region, changed)
		}
		if len(ended) > 0 {
			lab.Check(m.t, <-ended)
			return
		}
		m.draw()
	}
}

// waitAfterDraws checks that changes made with nobody looking are remembered, and can be found.
func (m *model) waitAfterDraws() {
	before, since := m.twins[0], m.now()
	for range 4 {
		m.draw()
	}
	out, err := m.WaitChange(m.t.Context(), Watch{}, since)
	if !errors.Is(err, ErrTimeout) {
		lab.Check(m.t, err)
	}
	for _, r := range subtract(before.Bounds(), []image.Rectangle{out.Box}) {
		expectPicture(m.t, new(m.twins[0].Crop(r)), new(before.Crop(r)))
	}
	for range 4 {
		m.draw()
	}
	part := clone(m.twins[0].Crop(m.rect()))
	out = lab.Must(m.WaitImage(m.t.Context(), all, needleOf(m.t, part)))(m.t)
	expectPicture(m.t, new(m.twins[0].Crop(out.Box)), part)
}

func TestReadersAgreeWithAPlainSurface(t *testing.T) {
	rolled := 0
	for seed := range uint64(12) {
		synctest.Test(t, func(t *testing.T) {
			m := newModel(t, seed)
			for step := 0; step < 40 && !t.Failed(); step++ {
				for range m.IntN(8) {
					m.draw()
				}
				if !slices.Equal(m.surfaces[0].Pix, m.twins[0].Pix) {
					rolled++
				}
				switch m.IntN(12) {
				case 0:
					lab.Check(t, m.View(t.Context(), ID{}, func(v *View) { expectPicture(t, v.Image, m.twins[0]) }))
				case 1, 2:
					m.waitAcrossDraws()
				case 3:
					m.waitAfterDraws()
				default:
					check := m.startCapture()
					for range m.IntN(2) * 4 {
						m.draw()
					}
					if m.IntN(20) == 0 {
						m.resize()
					}
					check()
				}
			}
		})
		if t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
	if rolled < 40 {
		t.Errorf("only %d readers met a rolled surface", rolled)
	}
}

func TestCapturesRacingScrollsShowTheirFrame(t *testing.T) {
	m := newModel(t, 1)
	frames := map[uint64]*pixel.Image{m.Frame(): m.twins[0]}
	var (
		readers sync.WaitGroup
		mu      sync.Mutex
		checks  []func()
	)
	for range 30 {
		for _, o := range m.kinds {
			readers.Go(func() {
				pic, file := m.capture(o)
				mu.Lock()
				defer mu.Unlock()
				checks = append(checks, func() {
					if !m.shows(file, frames[pic.Frame], o) {
						t.Errorf("frame %d differs with %+v", pic.Frame, o)
					}
				})
			})
			for range 4 {
				m.draw()
				frames[m.Frame()] = m.twins[0]
			}
		}
		readers.Wait()
	}
	for _, check := range checks {
		check()
	}
}
