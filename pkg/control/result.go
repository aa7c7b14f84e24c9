package control

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/asm/base64"
)

// fastBytes decodes base64 several times as fast as the standard library does.
var fastBytes = json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, data *[]byte) error {
	if dec.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	text, err := dec.ReadValue()
	if err != nil {
		return err
	}
	if bytes.IndexByte(text, '\\') >= 0 { // some encoders escape the slash
		return json.Unmarshal(text, data)
	}
	text = text[1 : len(text)-1]
	*data = make([]byte, base64.StdEncoding.DecodedLen(len(text)))
	n, err := base64.StdEncoding.Decode(*data, text)
	*data = (*data)[:n]
	return err
}))

// DecodeResult fills result from a verb's JSON, for a [Transport].
func DecodeResult(text []byte, result any) error {
	if err := json.Unmarshal(text, result, fastBytes); err != nil {
		return fmt.Errorf("the server sent a bad result: %w", err)
	}
	return nil
}
