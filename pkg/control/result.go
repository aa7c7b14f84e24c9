package control

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/segmentio/asm/base64"
)

// DecodeResult fills result from a verb's JSON, for a [Transport].
func DecodeResult(text []byte, result any) error {
	text, data := liftPayload(text)
	return decodeResult(text, data, result)
}

const payloadField = "data_base64"

var payloadOpening = []byte(`"` + payloadField + `":"`)

// liftPayload takes a large picture out of JSON, and leaves an empty string. A JSON decoder
// would take several times as long over it as base64 does. Whatever is unusual stays in.
func liftPayload(text []byte) (rest, data []byte) {
	const worthIt = 16 << 10
	start := bytes.Index(text[:min(len(text), worthIt)], payloadOpening)
	if start < 0 || len(text) < worthIt {
		return text, nil
	}
	start += len(payloadOpening)
	end := start + max(0, bytes.IndexByte(text[start:], '"'))
	data = make([]byte, base64.StdEncoding.DecodedLen(end-start))
	n, err := base64.StdEncoding.Decode(data, text[start:end])
	if err != nil || n == 0 {
		return text, nil
	}
	return slices.Concat(text[:start], text[end:]), data[:n]
}

// decodeResult fills result from JSON and the bytes that were lifted from it, if any.
func decodeResult(text, data []byte, result any) error {
	field := payloadOf(result)
	if at := bytes.Index(text, payloadOpening); data != nil && field == nil && at >= 0 {
		at += len(payloadOpening)
		text = slices.Concat(text[:at], []byte(base64.StdEncoding.EncodeToString(data)), text[at:])
	}
	if err := json.Unmarshal(text, result); err != nil {
		return fmt.Errorf("the server sent a bad result: %w", err)
	}
	if data != nil && field != nil {
		*field = data
	}
	return nil
}

// payloadOf returns a result's field for the picture, if it has one.
func payloadOf(result any) *[]byte {
	if v := reflect.Indirect(reflect.ValueOf(result)); v.Kind() == reflect.Struct && v.CanAddr() {
		for f, value := range v.Fields() {
			if f.Tag.Get("json") == payloadField {
				field, _ := value.Addr().Interface().(*[]byte)
				return field
			}
		}
	}
	return nil
}
