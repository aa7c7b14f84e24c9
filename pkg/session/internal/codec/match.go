package codec

import (
	"encoding/binary"
	"unsafe"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// unit is what an LZ or GLZ stream counts in, as the log of its decoded size in bytes.
type unit uint8

const (
	unitByte unit = iota // palette indices or alpha
	unit555              // two bytes, high byte first in the stream
	unitRGB              // three bytes in the stream, and a word once decoded
)

// shortestMatch is the length that a match's length field counts from.
func (u unit) shortestMatch() int { return 3 - int(u) }

// earlier is the GLZ window, as one plane of one image sees it.
type earlier interface {
	// fetch fills dst from a byte offset in the same plane of the image so many back.
	fetch(dst []byte, back uint32, offset int) error
}

// unpack fills dst from a stream of literal runs and matches, and returns the rest of src.
// LZ and GLZ differ only in how a match says where it is; history is nil for LZ.
// dst has slack bytes of spare capacity, which unpack may overwrite.
func unpack(dst, src []byte, u unit, history earlier) ([]byte, error) {
	size, in, out := len(dst), 0, 0
	dst = dst[:size+slack]
	shift, shortest := u&3, u.shortestMatch()
	for out < size {
		// The shortest token is two bytes.
		if in+1 >= len(src) {
			return nil, truncated("LZ")
		}
		token := int(src[in])
		in++
		if token < 32 {
			n := (token + 1) << shift
			if n > size-out {
				return nil, errOverrun
			}
			if u == unitRGB && in+n+4 <= len(src) {
				// Two pixels at a time. An odd one's partner falls on what comes next, or on the slack.
				for i, j := in, out; j < out+n; i, j = i+6, j+8 {
					pair := *at[uint64](src, i)
					*at[uint64](dst, j) = pair&pixel.RGB | pair<<8&(pixel.RGB<<32)
				}
				in, out = in+n-n>>2, out+n
				continue
			}
			used := literals(dst[out:out+n], src[in:], u)
			if used == 0 {
				return nil, truncated("LZ")
			}
			in, out = in+used, out+n
			continue
		}

		n := token>>5 - 1
		if n == 6 {
			n, in = extend(n, src, in)
		}
		n = (n + shortest) << shift
		var place uint64
		if in+8 <= len(src) {
			place = *at[uint64](src, in)
		} else {
			var tail [8]byte
			copy(tail[:], src[in:])
			place = binary.LittleEndian.Uint64(tail[:])
		}
		var offset, used int
		var back uint32
		if history == nil {
			offset, used = placeLZ(token, place)
		} else {
			offset, back, used = placeGLZ(token, place)
		}
		if in += used; in > len(src) {
			return nil, truncated("LZ")
		}
		if n > size-out {
			return nil, errOverrun
		}

		if back != 0 {
			if err := history.fetch(dst[out:out+n], back, offset<<shift); err != nil {
				return nil, err
			}
			out += n
			continue
		}
		distance := (offset + 1) << shift
		if distance > out {
			return nil, wire.Malformed("an LZ match starts before its image")
		}
		// Short matches move whole blocks, and may spill onto what comes next or the slack.
		end := out + n
		switch {
		case n > longMatch:
			repeat(dst[out-distance:end], distance)
		case distance >= 16 || distance >= n:
			for ; out < end; out += 16 {
				*at[[16]byte](dst, out) = *at[[16]byte](dst, out-distance)
			}
		case distance > 4:
			for ; out < end; out += 4 {
				*at[uint32](dst, out) = *at[uint32](dst, out-distance)
			}
		case distance == 3:
			repeat(dst[out-distance:end], distance)
		default: // a run of one pixel, of 1, 2 or 4 bytes
			pattern := uint64(*at[uint32](dst, out-distance)) & (1<<(8*distance&63) - 1) * spread[distance&7]
			for ; out < end; out += 32 {
				block := at[[4]uint64](dst, out)
				block[0], block[1], block[2], block[3] = pattern, pattern, pattern, pattern
			}
		}
		out = end
	}
	return src[in:], nil
}

// longMatch is the size in bytes past which a call to copy pays for itself.
const longMatch = 1024

// spread, times a number of so many bytes, repeats it across a word.
var spread = [8]uint64{1: 0x0101010101010101, 2: 0x0001000100010001, 4: 0x0000000100000001}

// at views b from byte i as a T, with no bounds check.
func at[T any](b []byte, i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), i))
}

var errOverrun = wire.Malformed("LZ data runs past its image")

// literals fills dst with units from src. It returns the bytes used, or 0 if there are too few.
func literals(dst, src []byte, u unit) int {
	used := len(dst)
	if u == unitRGB {
		used = used / 4 * 3
	}
	switch {
	case used > len(src):
		return 0
	case u == unitByte:
		copy(dst, src)
	case u == unit555:
		for i := 0; i < len(dst); i += 2 {
			dst[i], dst[i+1] = src[i+1], src[i]
		}
	default:
		RGB24.convert(words(dst), src, nil)
	}
	return used
}

// extend adds bytes from src to a length, up to the first that is not 255 or the end of src.
func extend(n int, src []byte, in int) (length, next int) {
	for more := true; more && in < len(src); in++ {
		n += int(src[in])
		more = src[in] == 255
	}
	return n, in
}

// repeat fills b with copies of its first period bytes, doubling them each time.
func repeat(b []byte, period int) {
	for period < len(b) {
		period += copy(b[period:], b[:period])
	}
}

// placeLZ reads a match's offset from its token and the bytes that follow its length.
// The largest 13-bit offset announces 16 more bits.
func placeLZ(token int, next uint64) (offset, used int) {
	const far = 1<<13 - 1
	offset = token&31<<8 | int(next&0xff)
	if offset == far {
		return far + int(next&0xff00|next>>16&0xff), 3
	}
	return offset, 1
}

// placeGLZ also reads how many images back the match lies. The offset has 12, 17 or 25
// bits; it counts backwards in this image, and from the start of an earlier one.
func placeGLZ(token int, next uint64) (offset int, back uint32, used int) {
	offset = token&15 | int(next&0xff)<<4
	extra := next >> 14 & 3 * 8
	back = uint32(next>>16) & (1<<extra - 1)
	used = 2 + int(extra/8)
	if token&16 == 0 {
		return offset, back<<6 | uint32(next>>8&63), used
	}
	offset |= int(next>>8&31) << 12
	if next&(1<<13) != 0 {
		return offset | int(next>>(16+extra)&0xff)<<17, back, used + 1
	}
	return offset, back, used
}
