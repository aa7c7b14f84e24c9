package server

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

var plainLines = []string{
	`{"id":0,"method":"status","params":{}}`,
	`{"id": 922337203685477580, "method": "send_key", "params": {"scancode": 28, "state": "up"}}`,
	`{"id":17,"method":"press","params":{"keys":"a","x":{"y":[1]}}}`,
}

// checkPlain has the decoder judge a line that readPlain takes.
func checkPlain(t *testing.T, line []byte) (taken bool) {
	got, ok := readPlain(line)
	if !ok {
		return false
	}
	var p parser
	var want request
	p.reset(line)
	if err := want.read(&p.dec, line); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%q was read as %+v, want %+v (%v)", line, got, want, err)
	}
	return true
}

func TestPlainLinesAreReadAsTheDecoderReadsThem(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"", " ", "\t", "0", "9", "-", "{", "}", `"`, ",", ":", `\`, "`", "\xff", `,"id":2`, `},"params":{`, "{}"}
	for _, line := range plainLines {
		if !checkPlain(t, []byte(line)) {
			t.Errorf("%s is not plain", line)
		}
		for range 10_000 {
			changed := []byte(line)
			for range 1 + rng.IntN(2) {
				at := rng.IntN(len(changed))
				changed = slices.Replace(changed, at, at+rng.IntN(2), []byte(pieces[rng.IntN(len(pieces))])...)
			}
			checkPlain(t, changed)
		}
	}
}

func FuzzPlain(f *testing.F) {
	for _, line := range plainLines {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) { checkPlain(t, line) })
}
