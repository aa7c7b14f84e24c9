package pixel

import "unsafe"

// PairRGB masks the colours of a pair.
const PairRGB = RGB<<32 | RGB

// Pairs views words two at a time, the left one in the low half, and leaves out an odd last one.
// Every supported platform allows the unaligned loads.
func Pairs(words []uint32) []uint64 {
	if len(words) < 2 {
		return nil
	}
	return unsafe.Slice((*uint64)(unsafe.Pointer(&words[0])), len(words)/2)
}
