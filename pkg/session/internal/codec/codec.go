// Package codec turns SPICE's encoded images into pixels. It knows image formats and a
// memory budget, and nothing of messages, caches or surfaces.
//
// Every error wraps [wire.ErrMalformed] or [wire.ErrUnsupported].
package codec

import (
	"unsafe"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Decoder decodes the images of one display channel, on one goroutine.
//
// A decoded image is read-only. It lasts until Release, and may share memory with the
// bytes that it came from; [Budget.Clone] makes a copy to keep. The width and height
// that each method takes are the image descriptor's, and the data must agree with them.
type Decoder struct {
	budget  *Budget
	window  *Window
	held    []*buffer
	history history
}

// NewDecoder returns a decoder that shares window with the connection's other display
// channels. Make it before the channel's DISPLAY_INIT, so that they will wait for its images.
func NewDecoder(budget *Budget, window *Window) *Decoder {
	window.join()
	return &Decoder{budget: budget, window: window}
}

// Release ends the life of every image decoded so far. Call it after each message.
func (d *Decoder) Release() {
	for _, b := range d.held {
		b.release()
	}
	clear(d.held)
	d.held = d.held[:0]
}

// Close releases the decoder's images, and stops other channels from waiting for it.
func (d *Decoder) Close() {
	d.Release()
	d.window.leave()
}

// scratch lends a buffer of n arbitrary bytes until Release.
func (d *Decoder) scratch(n int) (*buffer, error) {
	b, err := d.budget.borrow(n)
	if err == nil {
		d.held = append(d.held, b)
	}
	return b, err
}

// image lends a picture of arbitrary pixels until Release. Its size has been checked.
func (d *Decoder) image(width, height int, alpha bool) (pixel.Image, error) {
	b, err := d.scratch(4 * width * height)
	if err != nil {
		return pixel.Image{}, err
	}
	return pixel.Image{Pix: words(b.bytes), Stride: width, Width: width, Height: height, Alpha: alpha}, nil
}

// words views bytes as pixels. Both supported architectures allow unaligned words.
func words(b []byte) []uint32 {
	if len(b) < 4 {
		return nil
	}
	return unsafe.Slice((*uint32)(unsafe.Pointer(&b[0])), len(b)/4)
}

// checkStated compares the size inside an encoded image with its descriptor's.
func checkStated(format string, statedWidth, statedHeight, width, height int) error {
	if statedWidth != width || statedHeight != height {
		return wire.Malformed("%s data of %d×%d pixels in an image of %d×%d",
			format, statedWidth, statedHeight, width, height)
	}
	return wire.CheckSize(width, height)
}

// checkYield refuses data too short to fill n units, before memory is set aside for them.
func checkYield(format string, data []byte, unitsPerByte, n int) error {
	if len(data)*unitsPerByte < n {
		return wire.Malformed("%s data of %d bytes is too short for its image", format, len(data))
	}
	return nil
}

func truncated(format string) error {
	return wire.Malformed("%s data ends before its image does", format)
}
