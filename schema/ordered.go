package schema

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Ordered is a JSON object that keeps the order of its file, which is the order of
// arguments and of the reference page.
type Ordered[T any] []Member[T]

// Member is one name of an object, with its value.
type Member[T any] struct {
	Name  string
	Value T
}

// Get returns the value of a name, or the zero value.
func (o Ordered[T]) Get(name string) (value T) {
	for _, m := range o {
		if m.Name == name {
			return m.Value
		}
	}
	return value
}

// UnmarshalJSONFrom reads an object.
func (o *Ordered[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if token, err := dec.ReadToken(); err != nil || token.Kind() != '{' {
		return errors.Join(err, errors.New("not an object"))
	}
	*o = Ordered[T]{}
	for dec.PeekKind() != '}' {
		var m Member[T]
		if err := json.UnmarshalDecode(dec, &m.Name); err != nil {
			return err
		}
		if err := json.UnmarshalDecode(dec, &m.Value); err != nil {
			return err
		}
		*o = append(*o, m)
	}
	_, err := dec.ReadToken()
	return err
}

// MarshalJSONTo writes an object.
func (o Ordered[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	err := enc.WriteToken(jsontext.BeginObject)
	for _, m := range o {
		err = errors.Join(err, enc.WriteToken(jsontext.String(m.Name)), json.MarshalEncode(enc, m.Value))
	}
	return errors.Join(err, enc.WriteToken(jsontext.EndObject))
}
