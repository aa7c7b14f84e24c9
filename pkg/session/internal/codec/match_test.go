package codec

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// oneImage stands for a window in which every image is the same but for where it starts.
type oneImage []byte

func (o oneImage) fetch(dst []byte, back uint32, offset int) error {
	if offset += 4 * int(back%97); back%97 == 0 || offset+len(dst) > len(o) {
		return wire.Malformed("no such pixels")
	}
	copy(dst, o[offset:])
	return nil
}

var earlierImage = func() oneImage {
	o := make(oneImage, 1<<21)
	for i := range o {
		o[i] = byte(hash(i, 0))
	}
	return o
}()

// plainUnpack is the twin of unpack: a byte at a time, with Go's own checks for damage.
func plainUnpack(src []byte, units int, u unit, history earlier) (out, rest []byte, ok bool) {
	defer func() { ok = recover() == nil && ok }()
	next := func() int { b := src[0]; src = src[1:]; return int(b) }
	number := func(n int) (v int) {
		for i := range n {
			v += next() << (8 * i)
		}
		return v
	}
	size := []int{1, 2, 4}[u]
	for len(out) < units*size {
		token := next()
		if token < 32 {
			for range token + 1 {
				switch a := byte(next()); u {
				case unitByte:
					out = append(out, a)
				case unit555:
					out = append(out, byte(next()), a)
				default:
					out = append(out, a, byte(next()), byte(next()), 0)
				}
			}
			continue
		}
		length := token / 32
		for more := length == 7; more; {
			b := next()
			length, more = length+b, b == 255
		}
		length += []int{2, 1, 0}[u]

		var offset, back int
		if history == nil {
			if offset = token%32*256 + next(); offset == 8191 {
				offset += next()*256 + next()
			}
		} else {
			offset = token%16 + next()*16
			if flags := next(); token&16 == 0 {
				back = flags%64 + number(flags/64)*64
			} else {
				back = number(flags / 64)
				offset += flags%32<<12 + number(flags/32%2)<<17
			}
		}
		for i := range length * size {
			if back == 0 {
				out = append(out, out[len(out)-(offset+1)*size])
			} else {
				out = append(out, 0)
				if history.fetch(out[len(out)-1:], uint32(back), offset*size+i) != nil {
					return nil, nil, false
				}
			}
		}
	}
	return out, src, len(out) == units*size
}

// agree runs both twins, and reports whether the stream was sound.
func agree(t *testing.T, src []byte, units int, u unit, glz bool) bool {
	var history earlier
	if glz {
		history = earlierImage
	}
	want, wantRest, ok := plainUnpack(src, units, u, history)
	got := make([]byte, units<<u, units<<u+slack)
	rest, err := unpack(got, src[:len(src):len(src)], u, history)
	switch {
	case ok != (err == nil):
		t.Fatalf("unpack says %v, and its twin says that sound is %v", err, ok)
	case !ok:
		expectKind(t, err)
	case !bytes.Equal(got, want) || len(rest) != len(wantRest):
		t.Fatal("the twins differ")
	}
	return ok
}

// randomStream writes at least so many units, with every form of token.
func randomStream(r *rand.Rand, least int, u unit, glz bool) (src []byte, units int) {
	small := func(limit int) int { return r.IntN(min(limit, 2<<r.IntN(19))) }
	for units < least {
		if units == 0 || r.IntN(3) == 0 {
			n := 1 + small(32)
			src, units = append(src, byte(n-1)), units+n
			for range n * (int(u) + 1) {
				src = append(src, byte(r.Uint32()))
			}
			continue
		}
		length, token := 1+small(1<<r.IntN(11)), len(src)
		src = append(src, byte(min(length, 7)<<5))
		for left := length - 7; left >= 0; left -= 255 {
			src = append(src, byte(min(left, 255)))
		}
		offset, back := small(units), 0
		if glz && r.IntN(2) == 0 {
			offset, back = small(400_000), 1+97*r.IntN(1<<r.IntN(17))
		}
		switch extra := []byte{byte(back), byte(back >> 8), byte(back >> 16)}; {
		case !glz && offset < 8191:
			src[token] |= byte(offset >> 8)
			src = append(src, byte(offset))
		case !glz:
			src[token] |= 31
			src = append(src, 255, byte((offset-8191)>>8), byte(offset-8191))
		case offset < 1<<12:
			extra = bytes.TrimRight([]byte{byte(back >> 6), byte(back >> 14), byte(back >> 22)}, "\x00")
			src[token] |= byte(offset & 15)
			src = append(append(src, byte(offset>>4), byte(len(extra)<<6|back&63)), extra...)
		default:
			extra = bytes.TrimRight(extra, "\x00")
			src[token] |= byte(16 | offset&15)
			flags := len(extra)<<6 | offset>>12&31
			if offset >= 1<<17 {
				flags, extra = flags|32, append(extra, byte(offset>>17))
			}
			src = append(append(src, byte(offset>>4), byte(flags)), extra...)
		}
		units += length + u.shortestMatch() - 1
	}
	return src, units
}

func TestUnpackAgreesWithItsTwin(t *testing.T) {
	for seed := range 240 {
		r, u, glz := seeded(seed), unit(seed%3), seed%2 == 0
		src, units := randomStream(r, 1<<r.IntN(16), u, glz)
		if !agree(t, src, units, u, glz) {
			t.Fatalf("seed %d: a sound stream was refused", seed)
		}
		if agree(t, src[:r.IntN(len(src))], units, u, glz) {
			t.Fatalf("seed %d: a truncated stream was accepted", seed)
		}
		src[r.IntN(len(src))] = byte(r.Uint32())
		agree(t, src, units, u, glz)
	}
}

func FuzzUnpack(f *testing.F) {
	for seed := range 6 {
		src, units := randomStream(seeded(seed), 300, unit(seed%3), seed%2 == 0)
		f.Add(src, uint16(units), uint8(seed%3), seed%2 == 0)
	}
	f.Fuzz(func(t *testing.T, src []byte, units uint16, u uint8, glz bool) {
		agree(t, src, int(units), unit(u%3), glz)
	})
}
