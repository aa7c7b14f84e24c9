package control

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/segmentio/asm/base64"
)

// ReadResult fills result from a verb's JSON, for a [Transport]. It also returns r's error.
func ReadResult(r io.Reader, result any) error {
	var l lifter
	if _, err := io.Copy(&l, r); err != nil || result == nil {
		return err
	}
	return decodeResult(l.text.Bytes(), l.payload(), result)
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
	if data != nil && field != nil && *field != nil && len(*field) == 0 { // or they were a nested object's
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
