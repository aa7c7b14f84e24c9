package server

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
)

// request is a line's envelope.
type request struct {
	id     control.RequestID
	method []byte
	params []byte // both may be parts of the line
}

// parser reads the envelopes of one client, and reuses its memory.
type parser struct {
	dec  jsontext.Decoder
	text bytes.Buffer
}

func (p *parser) reset(line []byte) {
	p.text = *bytes.NewBuffer(line)
	p.dec.Reset(&p.text, jsontext.AllowDuplicateNames(true)) // read minds the known names
}

// parse reads an envelope. On failure it still gives the id, if it met one.
func (p *parser) parse(line []byte) (req request, err error) {
	if req, ok := readPlain(line); ok {
		return req, nil
	}
	p.reset(line)
	if err = req.read(&p.dec, line); len(line) > 64<<10 {
		p.reset(nil) // or it would keep a huge line alive
	}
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
	// next gives a part of line, which unlike the decoder's own text outlasts later reads.
	next := func() ([]byte, error) {
		text, err := dec.ReadValue()
		end := int(dec.InputOffset())
		return line[end-len(text) : end], err
	}
	for dec.PeekKind() != '}' {
		key, err := next()
		if err != nil {
			return err
		}
		value, err := next()
		if err != nil {
			return err
		}
		var field *[]byte
		name := dispatch.Unquote(key)
		switch string(name) {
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
		*field = value
	}
	_, _ = dec.ReadToken() // the brace that was peeked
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
	req.method = dispatch.Unquote(method)
	return nil
}
