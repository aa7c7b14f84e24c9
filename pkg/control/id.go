package control

import (
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// RequestID is a string or a signed 64-bit integer, kept as its JSON so that it comes back
// exactly. The zero value is no id.
type RequestID struct{ text string }

// IntID returns the id n.
func IntID(n int64) RequestID { return RequestID{strconv.FormatInt(n, 10)} }

// String returns the id as JSON.
func (id RequestID) String() string { return id.text }

// MarshalJSON writes the id as it was read.
func (id RequestID) MarshalJSON() ([]byte, error) { return []byte(id.text), nil }

// UnmarshalJSON reads an id from valid JSON.
func (id *RequestID) UnmarshalJSON(text []byte) error {
	s := string(text)
	if jsontext.Value(text).Kind() != '"' {
		if _, err := strconv.ParseInt(s, 10, 64); err != nil {
			return errors.New("must be a string or a signed 64-bit integer")
		}
	}
	id.text = s
	return nil
}
