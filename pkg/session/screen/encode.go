package screen

import (
	"bytes"
	"image"
	"image/jpeg"
	"io"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/pngband"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

const (
	jpegQuality = 85 // small text stays legible
	maxEncoders = 8  // goroutines for one PNG

	// The bands of a photograph are nearly a second copy of the surface, so they are kept only
	// while screenshots keep coming.
	smallPNG     = 512 << 10
	largePNGLife = 5 * time.Second
)

// pngCache is the bands of a whole surface in one frame. Some may be missing.
type pngCache struct {
	frame uint64
	bands []pngband.Band
}

func newPNGCache(bands int, frame uint64) *pngCache {
	return &pngCache{frame, make([]pngband.Band, bands)}
}

// reusePNG returns the bands of the last PNG that still hold for snap, which then need not be read.
func (f *surface) reusePNG(snap *snapshot, frame uint64) *pngCache {
	fresh, old := newPNGCache(len(snap.bands), frame), f.png.Load()
	if old == nil {
		return fresh
	}
	for i, band := range old.bands {
		r := snap.band(i)
		if band.Size() > 0 && slices.Max(f.record.rows[r.Min.Y:r.Max.Y]) <= old.frame && !snap.pointer.bounds().Overlaps(r) {
			fresh.bands[i], snap.bands[i].done = band, true
		}
	}
	return fresh
}

// keepPNG stores bands for the next screenshot, less those that show the pointer.
func (f *surface) keepPNG(c *pngCache, snap *snapshot) {
	size := 0
	for i := range c.bands {
		if snap.pointer.bounds().Overlaps(snap.band(i)) {
			c.bands[i] = pngband.Band{}
		}
		size += c.bands[i].Size()
	}
	f.readersMu.Lock()
	defer f.readersMu.Unlock()
	f.png.Store(c)
	stopTimer(f.pngTimer)
	if size > smallPNG {
		f.pngTimer = time.AfterFunc(largePNGLife, func() { f.png.CompareAndSwap(c, nil) })
	}
}

// encodePNG fills in the missing bands, in parallel, and returns the file.
func encodePNG(src *source, bands []pngband.Band) [][]byte {
	var missing []int
	for i, b := range bands {
		if b.Size() == 0 {
			missing = append(missing, i)
		}
	}
	var next atomic.Int32
	work := func() {
		for n := int(next.Add(1)); n <= len(missing); n = int(next.Add(1)) {
			i := missing[n-1]
			bands[i] = pngband.Encode(func(use func(*pixel.Image)) { src.read(i, use) })
		}
	}
	// Waking a thread costs about as much as a band does.
	var helpers sync.WaitGroup
	for range min(len(missing)/2, runtime.GOMAXPROCS(0), runtime.NumCPU(), maxEncoders) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return pngband.File(src.width, src.height, bands)
}

func encodeJPEG(src *source) ([][]byte, error) {
	img := image.NewRGBA(image.Rect(0, 0, src.width, src.height))
	if _, err := writeRGBA(bytes.NewBuffer(img.Pix[:0]), src); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err := jpeg.Encode(&out, img, &jpeg.Options{Quality: jpegQuality})
	return [][]byte{out.Bytes()}, err
}

func writeRGBA(w io.Writer, src *source) (total int64, err error) {
	buf := make([]uint32, src.width*min(bandRows, src.height))
	for i := range src.bands() {
		var band []uint32
		src.read(i, func(rows *pixel.Image) {
			band = buf[:rows.Width*rows.Height]
			for y := range rows.Height {
				toRGBA(band[y*rows.Width:], rows.Row(y))
			}
		})
		n, err := w.Write(pixel.Bytes(band))
		if total += int64(n); err != nil {
			return total, err
		}
	}
	return total, nil
}

func toRGBA(dst, src []uint32) {
	for len(src) >= 4 && len(dst) >= 4 {
		dst[0], dst[1], dst[2], dst[3] = rgbaWord(src[0]), rgbaWord(src[1]), rgbaWord(src[2]), rgbaWord(src[3])
		dst, src = dst[4:], src[4:]
	}
	for x, p := range src {
		dst[x] = rgbaWord(p)
	}
}

func rgbaWord(p uint32) uint32 { return bits.ReverseBytes32(p<<8 | 0xff) }
