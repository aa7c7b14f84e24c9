package validate

import (
	stdjson "encoding/json"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spicectl/spicectl/schema"
)

// exactNumbers keeps each number as written, in the type that the validator takes. That
// panics on a huge exponent and takes seconds on a huge integer, so they are bounded first.
var exactNumbers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, v *any) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	text, err := dec.ReadValue()
	if err != nil {
		return err
	}
	*v = stdjson.Number(text)
	return schema.CheckNumber(text)
}))

func parse(text []byte) (value any, err error) {
	err = json.Unmarshal(text, &value, exactNumbers)
	return value, err
}
