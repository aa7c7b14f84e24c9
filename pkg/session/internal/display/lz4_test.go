package display

import (
	"encoding/binary"
	"image"
	"slices"
	"testing"

	"github.com/pierrec/lz4/v4"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/codec"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// keepLZ4 draws the corner of a plain LZ4 image, and has it cached as image 7.
func keepLZ4(t testing.TB, size image.Point, color uint32) wire.Message {
	raw := pixel.Bytes(slices.Repeat([]uint32{color}, size.X*size.Y))
	block := make([]byte, lz4.CompressBlockBound(len(raw)))
	block = block[:lab.Must(lz4.CompressBlock(raw, block, nil))(t)]
	data := append(binary.BigEndian.AppendUint32([]byte{1, byte(codec.RGB32)}, uint32(len(block))), block...)
	return copyImage(0, row(1), imageOf(wire.ImageLZ4, wire.ImageCacheMe, 7, size, len(data), data))
}

func TestACachedLZ4ImageIsDecodedForItsFirstUseOnly(t *testing.T) {
	twoDisplays(t, func(t *testing.T, s *Set, first, second *feed) {
		first.say(keepLZ4(t, image.Pt(9, 9), 5))
		if s.shared.pixmaps[7].image != nil {
			t.Error("an image that nobody has asked for is kept decoded")
		}
		for range 2 {
			second.say(fillRect(0, row(1), 0), copyImage(0, row(1), cached(7)))
			expectSecond(t, s, 5)
			if e := s.shared.pixmaps[7]; e.image == nil || e.lz4 != nil {
				t.Error("an image in use is still compressed")
			}
		}
		first.say(forget7, keepLZ4(t, image.Pt(9, 9), 6))
		second.say(copyImage(0, row(1), cached(7)))
		expectSecond(t, s, 6)
	})
}

func TestALateDecodingDoesNotReplaceANewerImage(t *testing.T) {
	twoDisplays(t, func(t *testing.T, s *Set, first, second *feed) {
		first.say(keepLZ4(t, image.Pt(9, 9), 5))
		old := lab.Must(s.shared.get(7, false))(t)
		first.say(forget7, keepLZ4(t, image.Pt(9, 9), 6))
		s.shared.keepDecoded(7, old.lz4, pixel.New(9, 9))
		second.say(copyImage(0, row(1), cached(7)))
		expectSecond(t, s, 6)
	})
}

// BenchmarkWallpaper repaints a thousand small parts of one cached picture.
func BenchmarkWallpaper(b *testing.B) {
	messages := append(list(primary(64, 64), keepLZ4(b, image.Pt(1920, 1080), 5)),
		slices.Repeat(list(copyImage(0, image.Rect(0, 0, 64, 64), cached(7))), 1000)...)
	for b.Loop() {
		play(b, messages...)
	}
}
