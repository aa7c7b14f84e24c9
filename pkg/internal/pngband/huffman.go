package pngband

import (
	"math/bits"
	"slices"
)

// The numbers and layouts here are those of RFC 1951, sections 3.2.5 and 3.2.7.
const (
	endOfBlock = 256
	numSymbols = 286
	maxBits    = 15
)

// A word is some bits above a byte that counts them.
type word uint32

// code is the Huffman code of one band.
type code struct {
	lengths  [numSymbols]uint8
	symbols  [numSymbols]word
	byteBits [256]uint16      // symbols again, in the form that the inner loop wants
	runs     [maxRun + 1]word // whole matches: length and distance
}

// matchLength returns the symbol and the extra bits for a run of pairs.
func matchLength(pairs uint64) (symbol, extra, extraBits int) {
	if pairs == maxRun {
		return 285, 0, 0
	}
	v := int(pairs)*pairBytes - 3
	extraBits = max(bits.Len(uint(v))-3, 0)
	return 257 + 4*extraBits + v>>extraBits, v & (1<<extraBits - 1), extraBits
}

// fit builds a code that suits tokens.
func (c *code) fit(tokens []token) {
	counts := countSymbols(tokens)
	codeLengths(c.lengths[:], counts[:], maxBits)
	assignCodes(c.symbols[:], c.lengths[:])
	for b := range c.byteBits {
		c.byteBits[b] = uint16(c.symbols[b] >> 8)
	}
	for pairs := uint64(1); pairs <= maxRun; pairs++ {
		const distance = 0b10 // the only distance code, then the extra bit that makes 5 into 6
		symbol, extra, extraBits := matchLength(pairs)
		n := int(c.lengths[symbol])
		c.runs[pairs] = c.symbols[symbol] + word((extra|distance<<extraBits)<<n<<8|(extraBits+2))
	}
}

// countSymbols counts a short band exactly, and samples a long one.
func countSymbols(tokens []token) (counts [numSymbols]uint32) {
	const samples = 512
	step := len(tokens)/samples | 1 // odd, so as not to lock on to columns of text
	for i := 0; i < len(tokens); i += step {
		t := tokens[i]
		switch v := t &^ kindMask; t & kindMask {
		case pairToken:
			counts[byte(v>>32)]++
			counts[byte(v>>40)]++
			counts[byte(v>>48)]++
			fallthrough
		case singleToken:
			counts[byte(v>>16)]++
			counts[byte(v>>8)]++
			fallthrough
		case filterToken:
			counts[byte(v)]++
		case runToken:
			symbol, _, _ := matchLength((v-1)%maxRun + 1)
			counts[symbol]++
			counts[numSymbols-1] += uint32((v - 1) / maxRun)
		}
	}
	if step > 1 {
		// The sample may have missed any symbol.
		for s := range counts {
			counts[s] = counts[s]*4 + 1
		}
	}
	counts[endOfBlock] = 1
	return counts
}

// codeLengths gives each counted symbol, of which there must be two, its length in a Huffman code.
// If one is over the limit it flattens the counts and tries again.
func codeLengths(lengths []uint8, counts []uint32, limit uint8) {
	const symbolBits = 9
	var (
		store  [numSymbols]uint64
		weight [2 * numSymbols]uint32
		parent [2 * numSymbols]uint16
		depth  [2 * numSymbols]uint8
	)
	// Most symbols of a sampled band have the least count, and need no sorting.
	leaves := store[:0]
	for s, n := range counts {
		if n == 1 {
			leaves = append(leaves, 1<<symbolBits|uint64(s))
		}
	}
	rare := len(leaves)
	for s, n := range counts {
		if n > 1 {
			leaves = append(leaves, uint64(n)<<symbolBits|uint64(s))
		}
	}
	slices.Sort(leaves[rare:])

	n := len(leaves)
	root := 2*n - 2
	for floor := uint32(1); ; floor *= 2 {
		for i, l := range leaves {
			weight[i] = max(uint32(l>>symbolBits), floor)
		}
		// Leaves and joined nodes are each in order of weight, so the lightest heads one of them.
		leaf, node := 0, n
		for next := n; next <= root; next++ {
			weight[next] = 0
			for range 2 {
				lightest := node
				if leaf < n && (node == next || weight[leaf] <= weight[node]) {
					lightest = leaf
					leaf++
				} else {
					node++
				}
				weight[next] += weight[lightest]
				parent[lightest] = uint16(next)
			}
		}
		for i := root - 1; i >= 0; i-- {
			depth[i] = depth[parent[i]] + 1
		}
		if slices.Max(depth[:n]) <= limit {
			break
		}
	}
	clear(lengths)
	for i, l := range leaves {
		lengths[l&(1<<symbolBits-1)] = depth[i]
	}
}

// assignCodes makes the canonical code with the given lengths.
func assignCodes(words []word, lengths []uint8) {
	var count, next [maxBits + 1]uint16
	for _, n := range lengths {
		count[n]++
	}
	for n := 2; n <= maxBits; n++ {
		next[n] = (next[n-1] + count[n-1]) << 1
	}
	for s, n := range lengths {
		words[s] = word(bits.Reverse16(next[n])>>(16-n))<<8 | word(n)
		next[n]++
	}
}

// writeHeader starts a block that is not the last, and describes the code.
func (c *code) writeHeader(w *bitWriter) {
	const (
		dynamicBlock                 = 0b100
		repeat, fewZeros, manyZeros  = 16, 17, 18
		numDistances, numLengthCodes = 5, 19
	)
	var all [numSymbols + numDistances]uint8
	copy(all[:], c.lengths[:])
	all[len(all)-1] = 1

	type step struct{ symbol, extra, extraBits uint8 }
	steps := make([]step, 0, len(all))
	var counts [numLengthCodes]uint32
	for i := 0; i < len(all); {
		same := 1
		for i+same < len(all) && all[i+same] == all[i] && same < 138 {
			same++
			if all[i] != 0 && same == 6 {
				break
			}
		}
		var s step
		switch {
		case all[i] == 0 && same >= 11:
			s = step{manyZeros, uint8(same - 11), 7}
		case all[i] == 0 && same >= 3:
			s = step{fewZeros, uint8(same - 3), 3}
		case i > 0 && all[i-1] == all[i] && same >= 3:
			s = step{repeat, uint8(same - 3), 2}
		default:
			s, same = step{symbol: all[i]}, 1
		}
		steps = append(steps, s)
		counts[s.symbol]++
		i += same
	}

	var lengths [numLengthCodes]uint8
	var words [numLengthCodes]word
	codeLengths(lengths[:], counts[:], 7)
	assignCodes(words[:], lengths[:])
	w.put(dynamicBlock, 3)
	w.put(numSymbols-257, 5)
	w.put(numDistances-1, 5)
	w.put(numLengthCodes-4, 4)
	for _, s := range [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15} {
		w.put(uint64(lengths[s]), 3)
	}
	for _, s := range steps {
		w.putWord(words[s.symbol])
		w.put(uint64(s.extra), uint64(s.extraBits))
	}
}
