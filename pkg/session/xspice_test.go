package session_test

import (
	"fmt"
	"image"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session"
)

// filler is size bytes of UTF-8 in which no two chunks are alike.
func filler(size int, mark string) string {
	var b strings.Builder
	for i := 0; b.Len() < size-32; i++ {
		fmt.Fprintf(&b, "%s %d é€\n", mark, i)
	}
	return b.String() + strings.Repeat(".", size-b.Len())
}

func expectPaste(t testing.TB, x *lab.X, want string) {
	t.Helper()
	lab.Eventually(t, func() error {
		if got, err := x.Clipboard(); got != want {
			return fmt.Errorf("X has %d bytes, want our %d: %w", len(got), len(want), err)
		}
		return nil
	})
}

func TestRealAgent(t *testing.T) {
	x := lab.Xspice(t, lab.XOptions{Agent: true})
	s := begin(t, targetOf(x.Endpoint), session.Options{})
	copies := make(chan int, 10)
	s.OnCopy(func(bytes int) { copies <- bytes })

	for _, size := range []int{40, 1 << 20} {
		// The first is set before there is a connection.
		ours, theirs := filler(size, "ours"), filler(size, "theirs")
		lab.Check(t, s.SetClipboard(t.Context(), ours))
		expectPaste(t, x, ours)
		lab.Check(t, x.Copy(theirs))
		if n := receive(t, copies); n != size {
			t.Fatalf("a copy of %d bytes was reported as %d", size, n)
		}
		if got, _ := s.Clipboard(); got != theirs {
			t.Fatalf("the %d bytes that X copied arrived as %.40q", size, got)
		}
	}

	size, err := s.Resize(image.Pt(807, 600))
	lab.Check(t, err)
	lab.Eventually(t, func() error {
		truth, err := x.Picture()
		if err != nil || truth.Bounds().Size() != image.Pt(800, 600) {
			return fmt.Errorf("X has not taken the size %v: %w", size, err)
		}
		return x.ParkPointer()
	})
	lab.ExpectPicture(t, x.Picture, s.picture, image.Rect(780, 580, 800, 600))
	if status := s.Status(); !status.Agent || !status.AbsoluteMouse || len(copies) > 0 {
		t.Errorf("status = %+v, with %d copies too many", status, len(copies))
	}
}
