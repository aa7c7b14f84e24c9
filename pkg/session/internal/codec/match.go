package codec

import (
	"encoding/binary"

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

// earlier finds the same plane of the image so many before this one in the GLZ window.
type earlier interface {
	plane(back uint32) ([]byte, error)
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
			used := literals(dst[out:out+n], src[in:], u)
			if used == 0 {
				return nil, truncated("LZ")
			}
			in, out = in+used, out+n
			continue
		}

		n := token>>5 - 1
		for more := n == 6; more && in < len(src); in++ {
			n += int(src[in])
			more = src[in] == 255
		}
		n = (n + shortest) << shift
		var place uint64
		if in+8 <= len(src) {
			place = binary.LittleEndian.Uint64(src[in:])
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
			from, err := history.plane(back)
			if err != nil {
				return nil, err
			}
			if offset <<= shift; offset+n > len(from) {
				return nil, wire.Malformed("a GLZ match runs past the image that it refers to")
			}
			copy(dst[out:out+n], from[offset:])
			out += n
			continue
		}
		distance := (offset + 1) << shift
		if distance > out {
			return nil, wire.Malformed("an LZ match starts before its image")
		}
		if n <= 32 && n <= distance {
			*(*[32]byte)(dst[out:]) = *(*[32]byte)(dst[out-distance:])
		} else {
			repeat(dst[out-distance:out+n], distance)
		}
		out += n
	}
	return src[in:], nil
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
	case used == len(src):
		RGB24.convert(words(dst), src, nil)
	default:
		row := words(dst)
		for i := range row {
			row[i] = binary.LittleEndian.Uint32(src[3*i:]) & pixel.RGB
		}
	}
	return used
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
