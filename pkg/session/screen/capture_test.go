package screen

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/jpeg"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/internal/scene"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

func asRGBA(pic *Picture, pix []byte) image.Image {
	return &image.RGBA{Pix: pix, Stride: 4 * pic.Width, Rect: box(0, 0, pic.Width, pic.Height)}
}

func TestEveryScreenshotHasEveryDraw(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		r.mode(61, 150)
		rng := rand.New(rand.NewPCG(1, 2))
		random := func() image.Rectangle {
			return box(rng.IntN(61), rng.IntN(150), 1+rng.IntN(61), 1+rng.IntN(40)).Intersect(r.img.Bounds())
		}
		for range 40 {
			for range rng.IntN(3) {
				r.fill(random(), rng.Uint32())
			}
			expectPicture(t, r.screenshot(CaptureOptions{}), r.img)
			expectPicture(t, asRGBA(r.capture(CaptureOptions{Format: RGBA})), r.img)
			region := random()
			part := r.img.Crop(region)
			expectPicture(t, r.screenshot(CaptureOptions{Region: region}), &part)
		}
	})
}

func TestKeptBandsEqualFreshOnes(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		r.mode(61, 250)
		rng := rand.New(rand.NewPCG(3, 4))
		for _, o := range []CaptureOptions{
			{Format: JPEG},
			{MaxWidth: 47},
			{MaxWidth: 47, Format: JPEG},
			{MaxWidth: 20},
			{Region: box(1, 9, 50, 200)},
			{Region: box(2, 9, 50, 200)},
			{Region: box(2, 9, 50, 200), MaxHeight: 133},
		} {
			reused := 0
			for range 60 {
				before, _ := r.capture(o)
				r.fill(box(0, rng.IntN(250), 61, 1), rng.Uint32())
				after, got := r.capture(o)
				if &after.pieces[1][0] == &before.pieces[1][0] {
					reused++
				}
				r.surfaces[ID{}].other.Store(nil)
				if _, want := r.capture(o); !bytes.Equal(got, want) {
					t.Fatalf("%+v: a kept band is stale", o)
				}
			}
			if reused == 0 {
				t.Errorf("%+v: the first band was never reused", o)
			}
		}
	})
}

func TestOnlyChangedBandsAreRedone(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		before, _ := r.capture(CaptureOptions{})
		r.fill(r.img.Bounds(), navy)
		r.fill(box(0, 2*bandRows-1, 1, 2), red)
		after, _ := r.capture(CaptureOptions{})
		for i, piece := range after.pieces[1 : len(after.pieces)-1] {
			if reused := &piece[0] == &before.pieces[i+1][0]; reused == (i == 1 || i == 2) {
				t.Errorf("band %d: reused is %v", i, reused)
			}
		}
		r.expectClock(0)
	})
}

func TestALargePNGIsNotKeptForLong(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		r.mode(800, 600)
		r.paste(scene.Photo(800, 600), image.Point{})
		r.capture(CaptureOptions{})
		kept := &r.surfaces[ID{}].plain
		if kept.Load() == nil {
			t.Fatal("it was not kept at all")
		}
		if time.Sleep(2 * largeFileLife); kept.Load() != nil {
			t.Error("it is still kept")
		}
	})
}

func TestAPictureIsOfItsFrame(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		region := box(3, 40, 100, 100)
		want := clone(r.img.Crop(region))
		pic, err := r.Capture(t.Context(), ID{}, CaptureOptions{Format: RGBA, Region: region})
		lab.Check(t, err)
		r.fill(box(0, 70, 50, 35), red)
		r.fill(r.img.Bounds(), green)
		f := r.surfaces[ID{}]
		r.mode(8, 8)
		expectPicture(t, asRGBA(pic, contents(t, pic)), want)
		if len(f.readers) != 0 {
			t.Error("a closed picture still follows draws")
		}
	})
}

func TestScreenshotsDuringDrawsAreNeverTorn(t *testing.T) {
	r := newRig(t)
	r.mode(16, 8*bandRows)
	drawing, stop := context.WithCancel(t.Context())
	var readers, drawer sync.WaitGroup
	drawer.Go(func() {
		for n := uint32(0); drawing.Err() == nil; n++ {
			r.fill(r.img.Bounds(), n)
		}
	})
	for range 3 {
		readers.Go(func() {
			for range 30 {
				m := r.screenshot(CaptureOptions{})
				for y := range m.Bounds().Dy() {
					if m.At(0, y) != m.At(0, 0) {
						t.Errorf("row %d is from another frame", y)
						return
					}
				}
			}
		})
	}
	readers.Wait()
	stop()
	drawer.Wait()
}

func TestRegionOffTheScreen(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		_, err := r.Capture(t.Context(), ID{}, CaptureOptions{Region: box(600, 0, 41, 10)})
		lab.ExpectError(t, err, ErrOffScreen, "41x10 at 600,0 reaches off the screen, which is 640x400")
	})
}

func TestScalingKeepsThinStrokes(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		r.fill(r.img.Bounds(), 0)
		r.fill(box(101, 0, 1, 400), 0xfefefe)
		want := pixel.New(320, 200)
		scene.Fill(want, box(50, 0, 1, 200), 0x7f7f7f)
		expectPicture(t, r.screenshot(CaptureOptions{MaxWidth: 320, MaxHeight: 300}), want)
		if pic, _ := r.capture(CaptureOptions{Region: box(0, 0, 100, 100), MaxHeight: 25}); pic.Scale != 0.25 || pic.Width != 25 {
			t.Errorf("got %+v", pic)
		}
	})
}

func TestJPEG(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		r.fill(box(0, 200, 640, 200), red)
		_, file := r.capture(CaptureOptions{Format: JPEG, MaxWidth: 64})
		m, err := jpeg.Decode(bytes.NewReader(file))
		lab.Check(t, err)
		if c := color.RGBAModel.Convert(m.At(63, 39)).(color.RGBA); m.Bounds() != box(0, 0, 64, 40) || c.R < 245 || c.B > 10 {
			t.Errorf("it is %v, and ends in %v", m.Bounds(), c)
		}
	})
}

func TestPointerShowsOnlyWhenAskedFor(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		r.mode(40, 70)
		shape := &Shape{
			Image: &pixel.Image{Pix: []uint32{0xffff0000, 0x80008000, 0, 0}, Stride: 2, Width: 2, Height: 2, Alpha: true},
			Xor:   &pixel.Image{Pix: []uint32{0, 0, 0, 0xffffff}, Stride: 2, Width: 2, Height: 2},
			Hot:   image.Pt(1, 1),
		}
		r.SetPointer(0, func(p *Pointer) { *p = Pointer{shape, image.Pt(11, bandRows), true} })
		want := clone(*r.img)
		copy(want.Row(bandRows - 1)[10:], []uint32{red, 0x089020})
		want.Row(bandRows)[11] = navy ^ 0xffffff
		for range 2 {
			expectPicture(t, r.screenshot(CaptureOptions{Pointer: true}), want)
			expectPicture(t, r.screenshot(CaptureOptions{}), r.img)
		}

		want = clone(*r.img)
		want.Pix[0] ^= 0xffffff
		expectPicture(t, r.screenshot(CaptureOptions{Pointer: true, PointerAt: &image.Point{}}), want)
		r.SetPointer(0, func(p *Pointer) { p.Visible = false })
		expectPicture(t, r.screenshot(CaptureOptions{Pointer: true}), r.img)
	})
}
