package schema

import (
	"bytes"
	"fmt"
)

// CheckNumber refuses a JSON number whose exact value would take long to work out, as that
// of 1e9999999 would. Every float64 passes.
func CheckNumber(text []byte) error {
	const maxLength, maxExponentDigits = 400, 3
	var exponent []byte
	if i := bytes.IndexAny(text, "eE"); i >= 0 {
		exponent = bytes.TrimLeft(text[i+1:], "+-0")
	}
	if len(text) > maxLength || len(exponent) > maxExponentDigits {
		return fmt.Errorf("the number %.24s is out of range", text)
	}
	return nil
}
