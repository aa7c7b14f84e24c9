package pngband

// adler is the two sums of Adler-32 over n bytes, both started at 0, so that stretches summed
// apart can be joined.
type adler struct{ a, b, n uint64 }

const adlerBase = 65521

// then returns the sums of s followed by t, reduced.
func (s adler) then(t adler) adler {
	return adler{(s.a + t.a) % adlerBase, (s.b + s.a*t.n + t.b) % adlerBase, s.n + t.n}
}

// lanes spreads a pair's colours over 16-bit lanes, in which a few pairs can be added up.
func lanes(t token) (blueRed, green uint64) {
	return t & 0x00ff00ff00ff00ff, t >> 8 & 0x000000ff000000ff
}

// pairSums returns the sums over a pair's bytes in the file's order: R, G, B, R, G, B.
// Each product adds four 16-bit lanes, with their weights, into its top lane.
func pairSums(blueRed, green uint64) (a, b uint64) {
	return (blueRed + green) * 0x0001000100010001 >> 48, (blueRed*0x0004000600010003 + green*0x0005000000020000) >> 48
}

// group is the most pairs whose sums fit in the lanes.
const group = 8

// groupSums returns the sums over a group of pairs, with one set of products for them all.
func groupSums(pairs *[group]token) (a, b uint64) {
	var blueRed, green, earlierBlueRed, earlierGreen uint64
	for i := 0; i < group; i += 2 {
		br0, g0 := lanes(pairs[i])
		br1, g1 := lanes(pairs[i+1])
		earlierBlueRed, earlierGreen = earlierBlueRed+2*blueRed+br0, earlierGreen+2*green+g0
		blueRed, green = blueRed+br0+br1, green+g0+g1
	}
	a, b = pairSums(blueRed, green)
	earlier, _ := pairSums(earlierBlueRed, earlierGreen)
	return a, b + pairBytes*earlier
}

// checksum sums the bytes that tokens stand for.
func checksum(tokens []token) adler {
	var a, b, n, pairA, pairB uint64
	for i := 0; i < len(tokens); i++ {
		// A photograph is nearly all pairs. A token must follow the group, to be the one that a run repeats.
		for i%group == 0 && i+group < len(tokens) {
			g := (*[group + 1]token)(tokens[i:])
			if g[0]|g[1]|g[2]|g[3]|g[4]|g[5]|g[6]|g[7]|g[8] >= runToken {
				break
			}
			groupA, groupB := groupSums((*[group]token)(g[:]))
			a, b, n, i = a+groupA, b+group*pairBytes*a+groupB, n+group*pairBytes, i+group
		}
		t := tokens[i]
		if t < runToken {
			pairA, pairB = pairSums(lanes(t))
			a, b, n = a+pairA, b+pairBytes*a+pairB, n+pairBytes
			continue
		}
		switch v := t &^ kindMask; t & kindMask {
		case runToken:
			a, b, n = a+v*pairA, b+v*(pairBytes*a+pairB)+pairBytes/2*pairA*v*(v-1), n+v*pairBytes
		case singleToken:
			pairA, pairB = pairSums(lanes(v << 32))
			a, b, n = a+pairA, b+3*a+pairB, n+3
		default:
			// Reducing at each row keeps the sums far from overflow.
			a, b, n = (a+v)%adlerBase, (b+a+v)%adlerBase, n+1
		}
	}
	return adler{a % adlerBase, b % adlerBase, n}
}
