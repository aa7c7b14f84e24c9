package display

import (
	"errors"
	"image"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/pkg/session/internal/codec"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

func refused(err error) bool {
	return errors.Is(err, wire.ErrMalformed) || errors.Is(err, wire.ErrUnsupported)
}

func list(m ...wire.Message) []wire.Message { return m }

func TestABadMessageFailsTheDisplay(t *testing.T) {
	one, box := image.Pt(1, 1), image.Rect(0, 0, 512, 512)
	stroke := func(line fields, path ...any) wire.Message {
		return message(wire.DisplayDrawStroke, 0, box, noClip, append(pointer{1}, path...), line, solid(1), put, put)
	}
	indexed := func(flags uint8, palette any) wire.Message {
		return copyImage(0, row(1), imageOf(wire.ImageBitmap, 0, 0, one, uint8(codec.Index8), flags, one, 1, palette, uint8(0)))
	}
	keepPalette := func(id int) wire.Message { return indexed(wire.BitmapCachePalette, pointer{uint64(id), uint16(1), 5}) }
	many := func(n int, each func(int) wire.Message) (all []wire.Message) {
		for i := range n {
			all = append(all, each(i+1))
		}
		return all
	}
	keep, use := copyImage(0, row(1), words(wire.ImageCacheMe, 7, 1)), copyImage(0, row(1), cached(7))
	for want, messages := range map[string][]wire.Message{
		"DRAW_FILL: malformed: surface 9 does not exist": list(fillRect(9, box, 0)),
		"DRAW_COPY: malformed: surface 8 does not exist": list(copyImage(0, box, surfaceImage(8))),
		"a box from":                 list(fillRect(0, image.Rectangle{Min: one}, 0)),
		"no source image":            list(copyImage(0, box, nil)),
		"is not within its image":    list(copyImage(0, row(2), words(0, 0, 1))),
		"image type 77":              list(copyImage(0, box, imageOf(77, 0, 0, one))),
		"offset 9999":                list(message(wire.DisplayDrawCopy, 0, box, noClip, 9999, box, put, uint8(0), noMask)),
		"4294967295 items":           list(message(wire.DisplayDrawInvers, 0, box, uint8(1), -1, noMask)),
		"clip type 2":                list(message(wire.DisplayDrawInvers, 0, box, uint8(2), noMask)),
		"brush type 3":               list(message(wire.DisplayDrawFill, 0, box, noClip, uint8(3), put, noMask)),
		"not a one-bit picture":      list(keep, message(wire.DisplayDrawInvers, 0, box, noClip, uint8(0), one, cached(7))),
		"image 0x7 is not in the":    list(keep, message(wire.DisplayInvalList, uint16(1), uint8(1), uint64(7)), use),
		"0x7 is not in the cache":    list(keep, message(wire.DisplayInvalAllPixmaps, uint8(0)), use),
		"only in a lossy form":       list(copyImage(0, row(1), lossyImage(t, 7)), copyImage(0, row(1), imageOf(wire.ImageFromCacheLossless, 0, 7, one))),
		"palette 0x3 is not":         list(keepPalette(3), message(wire.DisplayInvalPalette, uint64(3)), indexed(wire.BitmapPaletteFromCache, uint64(3))),
		"palette 0x4 is not":         list(keepPalette(4), message(wire.DisplayInvalAllPalettes), indexed(wire.BitmapPaletteFromCache, uint64(4))),
		"4096 cached palettes":       many(maxPalettes+1, keepPalette),
		"more than 10000 surfaces":   many(maxSurfaces, func(id int) wire.Message { return offScreen(id, one, wire.SurfaceA8) }),
		"memory budget":              list(offScreen(1, image.Pt(4096, 4096), wire.SurfaceXRGB)),
		"the limit is 16384 a side":  list(primary(16385, 1)),
		"surface format 24":          list(offScreen(1, one, 24)),
		"DRAW_COMPOSITE: unsupport":  list(message(wire.DisplayDrawComposite)),
		"message 999: unsupported":   list(message(999)),
		"video codec 3":              list(newStream(0, 0, 3, box)),
		"the limit is 64 streams":    list(newStream(64, 0, wire.VideoMJPEG, box)),
		"stream 5 does not exist":    list(message(wire.DisplayStreamData, 5, 0, 0)),
		"STREAM_DATA: malformed":     list(newStream(0, 0, wire.VideoMJPEG, box), message(wire.DisplayStreamData, 0, 0, 4, 0)),
		"fewer than four points":     list(stroke(noClip, uint8(wire.PathBegin|wire.PathBezier), 2, one, one)),
		"dashes of no length":        list(stroke(fields{uint8(wire.LineStyled), uint8(1), pointer{0}}, uint8(wire.PathBegin), 1, one)),
		"a stroke of more than":      list(stroke(noClip, uint8(wire.PathBegin), maxPoints, make([]byte, 8*maxPoints))),
		"glyphs that are not bitmap": list(message(wire.DisplayDrawText, 0, box, noClip, pointer{uint16(0), uint8(0)})),
	} {
		s := smallSet()
		err := s.Run(0, &script{messages: slices.Concat(list(primary(512, 512), fillRect(0, box, 1)), messages)})
		if !refused(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := s.picture(); err == nil || !strings.Contains(err.Error(), "display channel 0: ") {
			t.Errorf("after %q, a reader got %v", want, err)
		}
	}
}

const maxPoints = 300_000 // past the limit of one line

// smallSet has a budget that keeps absurd sizes quick.
func smallSet() *Set {
	s := newSet(Options{})
	s.budget = codec.NewBudget(16 << 20)
	s.shared.budget = s.budget
	return s
}

func TestEveryTruncatedMessageIsRefused(t *testing.T) {
	messages := buildScene(1, len(sceneKinds))
	start := list(primary(1, 1), offScreen(cellSurface, cellSize, wire.SurfaceXRGB), offScreen(otherSurface, cellSize, wire.SurfaceXRGB))
	for _, m := range messages {
		for n := 0; n < len(m.Body); n += 1 + n/8 {
			err := smallSet().Run(0, &script{messages: append(start, wire.Message{Type: m.Type, Body: m.Body[:n]})})
			if !refused(err) || !strings.HasPrefix(err.Error(), wire.DisplayName(m.Type)+": ") {
				t.Fatalf("%d of the %d bytes of %s gave %v", n, len(m.Body), wire.DisplayName(m.Type), err)
			}
		}
	}
}

// FuzzDisplay sends any two messages to a display that has surfaces, a stream and a cached image.
func FuzzDisplay(f *testing.F) {
	data := twoTone(f)
	seeds := append(buildScene(1, 2*len(sceneKinds)), newStream(1, 0, wire.VideoMJPEG, cell),
		message(wire.DisplayStreamData, 0, 0, len(data), data), message(wire.DisplayStreamClip, 0, clipTo(cell)),
		message(wire.DisplayInvalList, uint16(1), uint8(1), uint64(7)), copyImage(0, row(1), cached(7)),
		message(wire.DisplayInvalAllPixmaps, uint8(1), uint8(wire.ChannelDisplay), uint8(1), uint64(5)))
	for i, m := range seeds[1:] {
		if len(m.Body) < 3000 && len(seeds[i].Body) < 3000 {
			f.Add(m.Type, m.Body, seeds[i].Type, seeds[i].Body)
		}
	}
	start := list(primary(cellSize.X, cellSize.Y), offScreen(cellSurface, cellSize, wire.SurfaceARGB), offScreen(otherSurface, cellSize, wire.Surface565),
		newStream(0, 0, wire.VideoMJPEG, cell), copyImage(0, row(1), words(wire.ImageCacheMe, 7, 1)))
	f.Fuzz(func(t *testing.T, kind uint16, body []byte, kind2 uint16, body2 []byte) {
		s := smallSet()
		err := s.Run(0, &script{messages: slices.Concat(start, []wire.Message{{Type: kind, Body: body}, {Type: kind2, Body: body2}})})
		if !errors.Is(err, io.EOF) {
			if _, served := s.picture(); !refused(err) || served == nil {
				t.Fatalf("the channel ended with %v, and a reader got %v", err, served)
			}
		}
		if s.shared.clear(); s.budget.Used() != 0 {
			t.Fatalf("%d bytes of the budget were not given back", s.budget.Used())
		}
	})
}
