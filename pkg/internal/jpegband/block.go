package jpegband

import "github.com/spicectl/spicectl/pkg/session/pixel"

// A block is 8×8 samples of a plane, centred on zero, with fractionBits below the point.
type block [64]int32

const fractionBits = 2

func (b *block) flat() bool { return [63]int32(b[:63]) == [63]int32(b[1:]) }

// split turns 8×8 pixels into y, and into the quarters of cb and cr that start at corner. If
// the pixels are all alike it says so, and sets only the first sample of y.
func split(y, cb, cr *block, corner int, pix []uint32, stride int) (flat bool) {
	first := uint64(pix[0]) * (1<<32 + 1)
	flat = true
	for row := 0; row < 8 && flat; row++ {
		p := pixel.Pairs(pix[row*stride:][:8])
		flat = ((p[0]^first)|(p[1]^first)|(p[2]^first)|(p[3]^first))&pixel.PairRGB == 0
	}
	if flat {
		y[0], _ = brightness(first)
		b, r := differences(first, first)
		for at := corner; at < corner+32; at += 8 {
			*(*[4]int32)(cb[at:]), *(*[4]int32)(cr[at:]) = [4]int32{b, b, b, b}, [4]int32{r, r, r, r}
		}
		return true
	}
	for row := range 4 {
		upper, lower := pixel.Pairs(pix[2*row*stride:][:8]), pixel.Pairs(pix[(2*row+1)*stride:][:8])
		out, blue, red := y[16*row:][:16], cb[corner+8*row:][:4], cr[corner+8*row:][:4]
		for i := range 4 {
			u, l := upper[i], lower[i]
			out[2*i], out[2*i+1] = brightness(u)
			out[2*i+8], out[2*i+9] = brightness(l)
			blue[i], red[i] = differences(u, l)
		}
	}
	return false
}

const (
	blueAndRed = 0x00ff00ff00ff00ff // of a pair
	green      = 0x0000ff000000ff00
)

// brightness gives JFIF's Y for a pair of pixels. The weights are in 256ths, and the products
// add up in the top 16 bits of each pixel.
func brightness(pair uint64) (left, right int32) {
	v := (pair&blueAndRed)*(29<<16|77) + (pair&green)*(150<<8)
	const shift, centre = 24 - fractionBits, 128 << fractionBits
	return int32(uint32(v)>>shift) - centre, int32(v>>(32+shift)) - centre
}

// differences gives JFIF's Cb and Cr for the mean of two pairs.
func differences(upper, lower uint64) (cb, cr int32) {
	sides, middle := upper&blueAndRed+lower&blueAndRed, upper&green+lower&green
	sides, middle = sides+sides>>32, middle+middle>>32
	b, g, r := int32(sides&0xffff), int32(middle>>8&0xffff), int32(sides>>16&0xffff)
	const shift = 18 - fractionBits
	return (32768*(b-g) - 11058*(r-g)) >> shift, (32768*(r-g) - 5329*(b-g)) >> shift
}

// transform is the discrete cosine transform, but for a gain on each coefficient.
func (b *block) transform() {
	var turned block
	transformRows(&turned, b)
	transformRows(b, &turned)
}

// transformRows writes each row's transform as a column, by Arai, Agui and Nakajima's
// factorisation, which has five products.
func transformRows(out, in *block) {
	const bits, cos4, cos6, cos2LessCos6, cos2PlusCos6 = 12, 2896, 1567, 2217, 5352 // of sixteenths of π
	for i := range 8 {
		v := (*[8]int32)(in[8*i:])
		outer, inner := v[0]+v[7], v[3]+v[4]
		second, third := v[1]+v[6], v[2]+v[5]
		out[i], out[32+i] = outer+inner+(second+third), outer+inner-(second+third)
		even := (outer - inner + second - third) * cos4 >> bits
		out[16+i], out[48+i] = outer-inner+even, outer-inner-even

		d0, d1, d2, d3 := v[0]-v[7], v[1]-v[6], v[2]-v[5], v[3]-v[4]
		shared, middle := (d3+d2-d1-d0)*cos6, (d1+d2)*cos4>>bits
		low, high := ((d3+d2)*cos2LessCos6+shared)>>bits, ((d1+d0)*cos2PlusCos6+shared)>>bits
		out[8+i], out[56+i] = d0+middle+high, d0+middle-high
		out[40+i], out[24+i] = d0-middle+low, d0-middle-low
	}
}
