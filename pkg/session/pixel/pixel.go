// Package pixel is the one picture format that decoders, the canvas and encoders share.
// It knows nothing else of the project.
package pixel

import (
	"image"
	"image/color"
	"unsafe"
)

// Image is a picture of 0xAARRGGBB words, top row first. In memory that is B, G, R, A,
// which is SPICE's own 32-bit layout, so most bitmaps are copied without conversion.
type Image struct {
	Pix           []uint32
	Stride        int // words from the start of one row to the start of the next
	Width, Height int
	// Alpha says that the top byte is premultiplied alpha. Otherwise the picture is
	// opaque, the top byte is arbitrary, and every reader must ignore it.
	Alpha bool

	roll *roll
}

// RGB masks the colour of a word.
const RGB = 0x00ffffff

// New returns a black, opaque picture.
func New(width, height int) *Image {
	return &Image{Pix: make([]uint32, width*height), Stride: width, Width: width, Height: height}
}

// Row returns the pixels of row y.
func (m *Image) Row(y int) []uint32 {
	return m.Pix[y*m.Stride:][:m.Width]
}

// Crop returns the part of m inside r, sharing its pixels, with its origin at 0, 0.
func (m *Image) Crop(r image.Rectangle) Image {
	r = r.Intersect(m.Bounds())
	return Image{
		Pix:    m.Pix[r.Min.Y*m.Stride+r.Min.X:],
		Stride: m.Stride, Width: r.Dx(), Height: r.Dy(), Alpha: m.Alpha,
	}
}

// Bounds implements [image.Image].
func (m *Image) Bounds() image.Rectangle { return image.Rect(0, 0, m.Width, m.Height) }

// ColorModel implements [image.Image].
func (m *Image) ColorModel() color.Model { return color.RGBAModel }

// At implements [image.Image].
func (m *Image) At(x, y int) color.Color {
	if !image.Pt(x, y).In(m.Bounds()) {
		return color.RGBA{}
	}
	p := m.Pix[y*m.Stride+x]
	if !m.Alpha {
		p |= 0xff << 24
	}
	return color.RGBA{R: uint8(p >> 16), G: uint8(p >> 8), B: uint8(p), A: uint8(p >> 24)}
}

// Bytes views words as their B, G, R, A bytes. Every supported platform is little-endian.
func Bytes(words []uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}
