package validate

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The validator panics on a huge exponent and takes seconds on a huge integer, so numbers
// are bounded first. Every float64 fits.
const (
	maxNumberLength   = 400
	maxExponentDigits = 3
)

// exactNumbers keeps each number as written, in the type that the validator takes.
var exactNumbers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, v *any) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	text, err := dec.ReadValue()
	if err != nil {
		return err
	}
	*v, err = Number(text)
	return err
}))

// Number takes a JSON number as written, unless it is too large to judge.
func Number(text []byte) (stdjson.Number, error) {
	var exponent []byte
	if i := bytes.IndexAny(text, "eE"); i >= 0 {
		exponent = bytes.TrimLeft(text[i+1:], "+-0")
	}
	if len(text) > maxNumberLength || len(exponent) > maxExponentDigits {
		return "", fmt.Errorf("the number %.24s is out of range", text)
	}
	return stdjson.Number(text), nil
}

func parse(text []byte) (value any, err error) {
	err = json.Unmarshal(text, &value, exactNumbers)
	return value, err
}
