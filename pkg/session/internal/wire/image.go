package wire

// The kinds of image.
const (
	ImageBitmap            = 0
	ImageQUIC              = 1
	ImageLZPalette         = 100
	ImageLZ                = 101
	ImageGLZ               = 102
	ImageFromCache         = 103
	ImageSurface           = 104
	ImageJPEG              = 105
	ImageFromCacheLossless = 106
	ImageZlibGLZ           = 107
	ImageJPEGAlpha         = 108
	ImageLZ4               = 109
)

// The flags of an image.
const (
	ImageCacheMe = 1 << iota
	ImageHighBitsSet
	ImageReplaceMe
)

// The flags of a bitmap.
const (
	BitmapCachePalette = 1 << iota
	BitmapPaletteFromCache
	BitmapTopDown
)

// ImageRef is an image in a drawing message: its encoded data, or the name of a picture that
// the client has already.
type ImageRef struct {
	Present       bool
	ID            uint64
	Kind, Flags   uint8
	Width, Height int
	Data          []byte

	Format  uint8 // of a bitmap
	Stride  int
	TopDown bool
	Palette Palette
	Inner   int    // the size of the inflated GLZ data, or of the JPEG before the alpha
	Surface uint32 // for ImageSurface
}

// Palette is the colours of an indexed image, as 32-bit fields in the surface's format.
type Palette struct {
	ID              uint64
	Keep, FromCache bool
	Colors          []byte
}

func (m *ImageRef) read(outer *Reader) {
	r, ok := outer.pointer()
	if !ok {
		return
	}
	m.Present, m.ID, m.Kind, m.Flags = true, r.U64(), r.U8(), r.U8()
	m.Width, m.Height = int(r.U32()), int(r.U32())
	size := 0
	switch m.Kind {
	case ImageBitmap:
		m.Format = r.U8()
		flags := r.U8()
		m.Width, m.Height, m.Stride = int(r.U32()), int(r.U32()), int(r.U32())
		m.TopDown, size = flags&BitmapTopDown != 0, m.Stride*m.Height
		m.Palette.read(&r, flags)
	case ImageLZPalette:
		flags := r.U8()
		size = int(r.U32())
		m.Palette.read(&r, flags)
	case ImageQUIC, ImageLZ, ImageGLZ, ImageJPEG, ImageLZ4:
		size = int(r.U32())
	case ImageJPEGAlpha:
		m.TopDown = r.U8()&1 != 0
		fallthrough
	case ImageZlibGLZ:
		m.Inner, size = int(r.U32()), int(r.U32())
	case ImageSurface:
		m.Surface = r.U32()
	case ImageFromCache, ImageFromCacheLossless:
	default:
		r.Fail(Unsupported("image type %d", m.Kind))
	}
	m.Data = r.Bytes(size)
	outer.join(&r)
}

func (p *Palette) read(outer *Reader, flags uint8) {
	if p.FromCache = flags&BitmapPaletteFromCache != 0; p.FromCache {
		p.ID = outer.U64()
	} else if r, ok := outer.pointer(); ok {
		p.Keep, p.ID = flags&BitmapCachePalette != 0, r.U64()
		p.Colors = r.Bytes(4 * int(r.U16()))
		outer.join(&r)
	}
}
