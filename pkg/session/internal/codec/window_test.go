package codec

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// glzPixel is a 1×1 GLZ image: a copy of the image so many back, or for 0 its own id.
func glzPixel(id uint64, reach uint32, back byte) []byte {
	data := []byte(lzMagic + "\x00\x01\x00\x01" + "\x18" + "\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x04")
	data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(data, id), reach)
	if back == 0 {
		return append(data, 0, byte(id), 0, 0)
	}
	return append(data, 1<<5, 0, back)
}

func decodePixel(d *Decoder, data []byte) (uint32, error) {
	defer d.Release()
	m, err := d.GLZ(data, 1, 1)
	if err != nil {
		return 0, err
	}
	return m.Pix[0], nil
}

func TestChannelsShareTheWindow(t *testing.T) {
	pictures, images := recorded(t, "glz")
	budget, window := NewBudget(DefaultBudget), new(Window)
	var decoders []*Decoder
	for range images {
		decoders = append(decoders, NewDecoder(budget, window))
	}
	// Each image has a channel of its own, and the last comes first.
	synctest.Test(t, func(t *testing.T) {
		var done sync.WaitGroup
		waited := false
		for i, d := range slices.Backward(decoders) {
			done.Go(func() { setting{name: "glz"}.check(t, d, pictures[i], images[i]) })
			synctest.Wait()
			waited = waited || window.waiting > 0
		}
		if done.Wait(); !waited {
			t.Error("no image referred to an earlier one")
		}
	})
	for _, d := range decoders {
		d.Close()
	}
	if budget.Used() != 0 {
		t.Errorf("%d bytes are still taken", budget.Used())
	}
}

func TestWindowMovesOn(t *testing.T) {
	d := newDecoder(t, 4096)
	lab.Must(decodePixel(d, glzPixel(0, 0, 0)))(t)
	for id := uint64(1); id < 1000; id++ {
		lab.Must(decodePixel(d, glzPixel(id, 1, 1)))(t)
	}
	for name, data := range map[string][]byte{
		"an image that has left":   glzPixel(1000, 3, 3),
		"an image that never came": glzPixel(1005, 5, 1),
		"an id that came before":   glzPixel(999, 1, 0),
		"a window from before 0":   glzPixel(1000, 1001, 0),
	} {
		if _, err := decodePixel(d, data); !errors.Is(err, wire.ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWindowKeepsWhatALateImageNeeds(t *testing.T) {
	d := newDecoder(t, 4096)
	for _, data := range [][]byte{glzPixel(0, 0, 0), glzPixel(1, 1, 0), glzPixel(3, 0, 0)} {
		lab.Must(decodePixel(d, data))(t)
	}
	if got := lab.Must(decodePixel(d, glzPixel(2, 1, 1)))(t); got != 1 {
		t.Errorf("got the pixel of image %d, want 1", got)
	}
	if len(d.window.images) != 1 {
		t.Errorf("the window still holds %d images, want 1", len(d.window.images))
	}
}

func TestWaitingEnds(t *testing.T) {
	for name, c := range map[string]struct {
		other func(*Decoder)
		after time.Duration
	}{
		"the other channel is silent": {func(*Decoder) {}, patience},
		"the other channel closes":    {(*Decoder).Close, 0},
		"the other channel waits too": {func(d *Decoder) {
			_, err := decodePixel(d, glzPixel(2, 2, 1))
			expectKind(t, err)
			d.Close()
		}, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			budget, window := NewBudget(4096), new(Window)
			d, other := NewDecoder(budget, window), NewDecoder(budget, window)
			go func() { synctest.Wait(); c.other(other) }()
			start := time.Now()
			if _, err := decodePixel(d, glzPixel(1, 1, 1)); !errors.Is(err, wire.ErrMalformed) || time.Since(start) != c.after {
				t.Errorf("%s: got %v after %v", name, err, time.Since(start))
			}
		})
	}
}
