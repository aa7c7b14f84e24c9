package server

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/spicectl/spicectl/pkg/control"
)

// request is a line's envelope.
type request struct {
	id     control.RequestID
	method string
	params []byte // part of the line
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// parseRequest reads an envelope. On failure it still gives the id, if it met one.
func parseRequest(line []byte) (request, error) {
	dec := decoders.Get().(*jsontext.Decoder)
	dec.Reset(bytes.NewBuffer(line), jsontext.AllowDuplicateNames(true)) // read minds the known names
	var req request
	err := req.read(dec, line)
	dec.Reset(&bytes.Buffer{})
	decoders.Put(dec)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return req, control.Errorf(control.ErrBadParams, "the line is not JSON: %.200v, at byte %d", syntax.Err, syntax.ByteOffset)
	} else if err != nil {
		return req, control.Errorf(control.ErrBadParams, "%v", err)
	}
	return req, nil
}

func (req *request) read(dec *jsontext.Decoder, line []byte) error {
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return cmp.Or(err, errors.New("a request must be a JSON object"))
	}
	var id, method []byte
	var fault error // reading goes on after one, in search of the id
	for {
		key, err := dec.ReadToken()
		if err != nil {
			return err
		}
		if key.Kind() == '}' {
			break
		}
		name := key.String()
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		var field *[]byte
		switch name {
		case "id":
			field = &id
			if err := req.id.UnmarshalJSON(value); err != nil {
				fault = fmt.Errorf("id: %w", err)
			}
		case "method":
			field = &method
		case "params":
			field = &req.params
		default:
			continue
		}
		if *field != nil {
			fault = fmt.Errorf("%s: given twice", name)
		}
		end := int(dec.InputOffset())
		*field = line[end-len(value) : end]
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("a line must hold one JSON object and nothing more")
	}
	switch {
	case fault != nil:
		return fault
	case id == nil:
		return errors.New("id: required")
	case method == nil || method[0] != '"':
		return errors.New("method: required, as a string")
	}
	name, err := jsontext.AppendUnquote(nil, method)
	req.method = string(name)
	return err
}
