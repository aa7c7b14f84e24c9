package display

import (
	"encoding/binary"
	"image"
	"slices"

	"github.com/spicectl/spicectl/pkg/session/internal/codec"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// fields lists the fields of a message. Integers go by their size, an int as 32 bits.
type fields []any

// pointer is fields that come later in the body, and are named by their offset. Nil is none.
type pointer []any

func message(kind uint16, all ...any) wire.Message {
	var body wire.Body
	var offsets []int
	var targets []pointer
	var put func(...any)
	put = func(all ...any) {
		for _, field := range all {
			switch v := field.(type) {
			case fields:
				put(v...)
			case pointer:
				if v != nil {
					offsets, targets = append(offsets, len(body)), append(targets, v)
				}
				body = body.U32(0)
			case int:
				body = body.I32(int32(v))
			case image.Point:
				body = body.Point(v)
			case image.Rectangle:
				body = body.Rect(v)
			default:
				var err error
				if body, err = binary.Append(body, binary.LittleEndian, v); err != nil {
					panic(err)
				}
			}
		}
	}
	put(all...)
	for i := 0; i < len(targets); i++ { //nolint:intrange // targets grows meanwhile
		binary.LittleEndian.PutUint32(body[offsets[i]:], uint32(len(body)))
		put(targets[i]...)
	}
	return wire.Message{Type: kind, Body: body}
}

var (
	noClip = fields{uint8(0)}
	noMask = fields{uint8(0), image.Point{}, pointer(nil)}
)

const put = uint16(wire.RopPut)

func clipTo(rects ...image.Rectangle) fields {
	f := fields{uint8(1), len(rects)}
	for _, r := range rects {
		f = append(f, r)
	}
	return f
}

func solid(color uint32) fields { return fields{uint8(wire.BrushSolid), color} }

func primary(width, height int) wire.Message {
	return message(wire.DisplaySurfaceCreate, 0, width, height, wire.SurfaceXRGB, wire.SurfacePrimary)
}

func offScreen(id int, size image.Point, format int) wire.Message {
	return message(wire.DisplaySurfaceCreate, id, size, format, 0)
}

func fillRect(surface int, box image.Rectangle, color uint32) wire.Message {
	return message(wire.DisplayDrawFill, surface, box, noClip, solid(color), put, noMask)
}

func copyImage(surface int, box image.Rectangle, source pointer) wire.Message {
	return message(wire.DisplayDrawCopy, surface, box, noClip, source, box.Sub(box.Min), put, uint8(0), noMask)
}

func imageOf(kind, flags uint8, id uint64, size image.Point, rest ...any) pointer {
	return append(pointer{id, kind, flags, size}, rest...)
}

func surfaceImage(id int) pointer { return imageOf(wire.ImageSurface, 0, 0, image.Point{}, id) }

func cached(id uint64) pointer { return imageOf(wire.ImageFromCache, 0, id, image.Point{}) }

// words is a top-down 32-bit bitmap of one row.
func words(flags uint8, id uint64, row ...uint32) pointer {
	size := image.Pt(len(row), 1)
	return imageOf(wire.ImageBitmap, flags, id, size,
		uint8(codec.RGB32), uint8(wire.BitmapTopDown), size, 4*len(row), pointer(nil), slices.Clone(pixel.Bytes(row)))
}
