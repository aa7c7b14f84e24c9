package pngband

// adler is the two sums of Adler-32 over n bytes, both started at 0, so that stretches summed
// apart can be joined.
type adler struct{ a, b, n uint64 }

const adlerBase = 65521

// then returns the sums of s followed by t, reduced.
func (s adler) then(t adler) adler {
	return adler{(s.a + t.a) % adlerBase, (s.b + s.a*t.n + t.b) % adlerBase, s.n + t.n}
}

// pairSums returns the sums over a pair's bytes in the file's order: R, G, B, R, G, B.
// Each product adds four 16-bit lanes, with their weights, into its top lane.
func pairSums(t token) (a, b uint64) {
	blueRed, green := t&0x00ff00ff00ff00ff, t>>8&0x000000ff000000ff
	return (blueRed + green) * 0x0001000100010001 >> 48, (blueRed*0x0004000600010003 + green*0x0005000000020000) >> 48
}

// checksum sums the bytes that tokens stand for.
func checksum(tokens []token) adler {
	var a, b, n, pairA, pairB uint64
	for _, t := range tokens {
		if t < runToken {
			pairA, pairB = pairSums(t)
			a, b, n = a+pairA, b+pairBytes*a+pairB, n+pairBytes
			continue
		}
		switch v := t &^ kindMask; t & kindMask {
		case runToken:
			a, b, n = a+v*pairA, b+v*(pairBytes*a+pairB)+pairBytes/2*pairA*v*(v-1), n+v*pairBytes
		case singleToken:
			pairA, pairB = pairSums(v << 32)
			a, b, n = a+pairA, b+3*a+pairB, n+3
		default:
			// Reducing at each row keeps the sums far from overflow.
			a, b, n = (a+v)%adlerBase, (b+a+v)%adlerBase, n+1
		}
	}
	return adler{a % adlerBase, b % adlerBase, n}
}
