package screen

import (
	"image"
	"io"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/brisk"
	"github.com/spicectl/spicectl/pkg/internal/jpegband"
	"github.com/spicectl/spicectl/pkg/internal/pngband"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

const (
	maxEncoders  = 8       // goroutines for one picture
	longEncoding = 1 << 20 // pixels, which take a few milliseconds

	// The bands of a photograph are nearly a second copy of the surface, so they are kept only
	// while screenshots keep coming.
	smallFile     = 512 << 10
	largeFileLife = 5 * time.Second
)

// An encoding is the bands of a picture in one frame. Some may be missing.
type encoding struct {
	kind
	frame uint64
	bands []band
}

// kind is what two pictures must share for one's bands to serve the other.
type kind struct {
	format Format
	area   image.Rectangle
	size   image.Point
}

// A band is in one of the formats, or is missing.
type band struct {
	png  pngband.Band
	jpeg jpegband.Band
}

func (b band) size() int { return b.png.Size() + len(b.jpeg) }

// A shelf keeps one encoding for the next picture.
type shelf struct {
	atomic.Pointer[encoding]
	timer *time.Timer // under readersMu
}

// shelfFor keeps plain screenshots apart, so that a client's crops and thumbnails do not evict them.
func (f *surface) shelfFor(k kind) *shelf {
	if k == (kind{PNG, f.img.Bounds(), f.img.Bounds().Max}) {
		return &f.plain
	}
	return &f.other
}

// reuse returns the bands of the last such picture that still hold for snap, which then need not be read.
func (f *surface) reuse(snap *snapshot, format Format, frame uint64) *encoding {
	fresh := &encoding{kind{format, snap.area, snap.size}, frame, make([]band, len(snap.bands))}
	old := f.shelfFor(fresh.kind).Load()
	if old == nil || old.kind != fresh.kind {
		return fresh
	}
	for i, band := range old.bands {
		r := snap.bands[i].from
		if band.size() > 0 && slices.Max(f.record.rows[r.Min.Y:r.Max.Y]) <= old.frame && !snap.pointer.bounds().Overlaps(r) {
			fresh.bands[i], snap.bands[i].done = band, true
		}
	}
	return fresh
}

// keep stores bands for the next picture, less those that show the pointer.
func (f *surface) keep(e *encoding, snap *snapshot) {
	size := 0
	for i := range e.bands {
		if snap.pointer.bounds().Overlaps(snap.bands[i].from) {
			e.bands[i] = band{}
		}
		size += e.bands[i].size()
	}
	f.readersMu.Lock()
	defer f.readersMu.Unlock()
	s := f.shelfFor(e.kind)
	s.Store(e)
	stopTimer(s.timer)
	if size > smallFile {
		s.timer = time.AfterFunc(largeFileLife, func() { s.CompareAndSwap(e, nil) })
	}
}

// encode fills in the missing bands, in parallel, and returns the file.
func (e *encoding) encode(snap *snapshot) [][]byte {
	var missing []int
	pixels := 0
	for i, b := range e.bands {
		if b.size() == 0 {
			missing, pixels = append(missing, i), pixels+size(snap.bands[i].from)
		}
	}
	if pixels >= longEncoding {
		brisk.Rouse()
	}
	var next atomic.Int32
	work := func() {
		for n := int(next.Add(1)); n <= len(missing); n = int(next.Add(1)) {
			i := missing[n-1]
			if lend := func(use func(*pixel.Image)) { snap.read(i, use) }; e.format == JPEG {
				e.bands[i].jpeg = jpegband.Encode(lend)
			} else {
				e.bands[i].png = pngband.Encode(lend)
			}
		}
	}
	// Waking a thread costs about as much as a band does.
	var helpers sync.WaitGroup
	for range min(len(missing)/2, runtime.GOMAXPROCS(0), runtime.NumCPU(), maxEncoders) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()

	pngs, jpegs := make([]pngband.Band, len(e.bands)), make([]jpegband.Band, len(e.bands))
	for i, b := range e.bands {
		pngs[i], jpegs[i] = b.png, b.jpeg
	}
	if e.format == JPEG {
		return jpegband.File(e.size.X, e.size.Y, bandRows, jpegs)
	}
	return pngband.File(e.size.X, e.size.Y, pngs)
}

func writeRGBA(w io.Writer, src *snapshot) (total int64, err error) {
	buf := make([]uint32, src.size.X*min(bandRows, src.size.Y))
	for i := range src.bands {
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
