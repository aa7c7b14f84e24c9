package digest

import (
	"context"
	"image"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spicectl/spicectl/pkg/session/pixel"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

type stage struct {
	*testing.T
	screen  *screen.Screen
	surface *pixel.Image

	mu     sync.Mutex
	frames []uint32
}

func play(t *testing.T, f func(*stage)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{T: t, screen: screen.New()}
		s.screen.Resume()
		s.resize(640, 480)
		f(s)
	})
}

func (s *stage) resize(width, height int) {
	s.surface = pixel.New(width, height)
	s.screen.Create(screen.ID{}, s.surface, true)
	s.draw(pixel.New(width, height), image.Point{})
}

func (s *stage) draw(m *pixel.Image, at image.Point) {
	area := m.Bounds().Add(at)
	s.screen.Draw(screen.ID{}, area, time.Now(), func() image.Rectangle { paste(s.surface, m, at); return area })
}

func (s *stage) corner(frame uint32) {
	s.draw(picture(s, numbered(frame), moduleSize), Corner(s.surface.Bounds().Max).Min)
}

func (s *stage) watch() {
	go Watch(s.Context(), s.screen, func(d Digest) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.frames = append(s.frames, d.Frame)
	})
}

func (s *stage) expect(within time.Duration, want ...uint32) {
	s.Helper()
	time.Sleep(within)
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.frames, want) {
		s.Fatalf("got frames %v, want %v", s.frames, want)
	}
	s.frames = nil
}

func TestWatchReportsEachFrameOnce(t *testing.T) {
	play(t, func(s *stage) {
		s.corner(0)
		s.watch()
		s.expect(0, 0)
		s.corner(0)
		s.expect(time.Second)
		s.corner(7)
		s.expect(0, 7)
		s.corner(1) // a reboot
		s.expect(lookEvery, 1)
		s.resize(800, 600)
		s.corner(1)
		s.expect(time.Second)
		s.corner(2)
		s.expect(time.Second, 2)
	})
}

func TestWatchOutlivesAConnection(t *testing.T) {
	play(t, func(s *stage) {
		s.screen.Suspend(context.Canceled)
		s.watch()
		s.expect(time.Second)
		s.screen.Resume()
		s.resize(200, 100) // too small for the corner
		s.expect(time.Second)
		s.resize(640, 480)
		s.corner(3)
		s.expect(time.Second, 3)
	})
}

func TestWatchSearchesAndPrefersTheCorner(t *testing.T) {
	play(t, func(s *stage) {
		s.watch()
		s.expect(lookEvery)
		// This comes too soon for another search, and no later draw prompts one.
		s.draw(picture(s, numbered(1), 3), image.Pt(31, 115))
		s.expect(0)
		s.expect(searchEvery, 1)
		s.draw(picture(s, numbered(2), 3), image.Pt(31, 115))
		s.expect(lookEvery, 2)
		s.corner(3)
		s.expect(lookEvery, 3)
		// A half-painted corner does not bring the stale code back.
		s.draw(pixel.New(100, 80), Corner(s.surface.Bounds().Max).Min.Add(image.Pt(60, 60)))
		s.expect(time.Second)
	})
}

func TestDrawsDoNotWaitForTheReport(t *testing.T) {
	play(t, func(s *stage) {
		s.corner(1)
		frames := make(chan uint32)
		go Watch(s.Context(), s.screen, func(d Digest) { frames <- d.Frame })
		synctest.Wait()
		s.corner(2)
		s.corner(3)
		if a, b := <-frames, <-frames; a != 1 || b != 3 {
			s.Errorf("got frames %d and %d, want 1 and 3", a, b)
		}
	})
}
