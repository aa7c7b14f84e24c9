package dispatch

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/schema"
	"github.com/spicectl/spicectl/schema/validate"
)

var judge = validate.New(schema.FS)

// anyNames leaves repeated names to paramReader, which minds only the known ones.
// Remembering every name of a huge line would cost many times its size.
var anyNames = jsontext.AllowDuplicateNames(true)

// Schema returns the verb's schema, which is read on first use.
func (v *Verb) Schema() *schema.Verb {
	v.load.Do(func() {
		var err error
		if v.spec, err = schema.LoadVerb(schema.FS, v.Name); err != nil {
			panic(err) // the table was generated from this very file
		}
	})
	return v.spec
}

// check validates params, and returns them in a form that decodes.
func (v *Verb) check(params []byte) ([]byte, error) {
	if len(params) == 0 || string(params) == "null" {
		params = []byte("{}")
	}
	spec := v.Schema()
	r := paramReader{dec: jsontext.NewDecoder(bytes.NewBuffer(params), anyNames)}
	value, err := r.read(spec.Params)
	if err != nil {
		return nil, badParams(r.dec.StackPointer(), err)
	}
	if _, err := r.dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, badParams("", errors.New("must be one JSON object and nothing more"))
	}
	if err := judge.Value(spec.ParamsRef(), value); err != nil {
		return nil, refusal(spec.Params, err)
	}
	if r.respelt {
		return stdjson.Marshal(value)
	}
	return params, nil
}

func badParams(at jsontext.Pointer, cause error) error {
	field := strings.Join(append([]string{"params"}, slices.Collect(at.Tokens())...), ".")
	return control.Errorf(control.ErrBadParams, "%.200s: %v", field, cause)
}

// refusal gives the faults their code: one that the schema names, unless another fault is
// plain bad_params.
func refusal(params *schema.Node, err error) error {
	faults, ok := errors.AsType[validate.Faults](err)
	if !ok {
		return err
	}
	var code control.Code
	for i, f := range faults {
		n := params
		for _, step := range f.Path {
			if n.Items != nil {
				n = n.Items
			} else {
				n = n.Properties.Get(step)
			}
		}
		if code != control.ErrBadParams {
			code = control.Code(n.Code(f.Keyword))
		}
		faults[i].Path = append([]string{"params"}, f.Path...)
	}
	return control.Errorf(code, "%v", faults[:min(len(faults), 8)])
}

// paramReader builds the value that the validator judges. It follows the schema, skipping
// what that does not describe, so that a huge line cannot become a huger tree.
type paramReader struct {
	dec     *jsontext.Decoder
	respelt bool // an integer was written like 1.0, which is valid but does not decode
}

func (r *paramReader) read(n *schema.Node) (any, error) {
	switch kind := r.dec.PeekKind(); {
	case kind == '{' && n.Kind() == "object":
		return r.object(n)
	case kind == '[' && n.Kind() == "array":
		return r.array(n)
	case kind == '{':
		return map[string]any{}, r.dec.SkipValue()
	case kind == '[':
		return []any{}, r.dec.SkipValue()
	case kind == '0':
		return r.number(n)
	}
	var value any
	err := json.UnmarshalDecode(r.dec, &value)
	return value, err
}

func (r *paramReader) object(n *schema.Node) (any, error) {
	object := map[string]any{}
	_, err := r.dec.ReadToken()
	for err == nil {
		var key jsontext.Token
		if key, err = r.dec.ReadToken(); err != nil || key.Kind() == '}' {
			break
		}
		name := key.String()
		if _, seen := object[name]; seen {
			err = errors.New("given twice")
		} else if field := n.Properties.Get(name); field != nil {
			object[name], err = r.read(field)
		} else {
			err = r.dec.SkipValue()
		}
	}
	return object, err
}

func (r *paramReader) array(n *schema.Node) (any, error) {
	list := []any{}
	_, err := r.dec.ReadToken()
	for err == nil && r.dec.PeekKind() != ']' {
		if len(list) == *n.MaxItems {
			return nil, fmt.Errorf("the list may hold at most %d items", *n.MaxItems)
		}
		var item any
		item, err = r.read(n.Items)
		list = append(list, item)
	}
	if err == nil {
		_, err = r.dec.ReadToken()
	}
	return list, err
}

func (r *paramReader) number(n *schema.Node) (any, error) {
	text, err := r.dec.ReadValue()
	if err != nil {
		return nil, err
	}
	number, err := validate.Number(text)
	if _, notPlain := strconv.ParseUint(string(number), 10, 64); err != nil || notPlain == nil || n.Kind() != "integer" {
		return number, err
	}
	if exact, ok := new(big.Rat).SetString(string(number)); ok && exact.IsInt() {
		plain := stdjson.Number(exact.Num().String())
		r.respelt = r.respelt || plain != number
		return plain, nil
	}
	return number, nil
}

// decode fills a verb's params from validated JSON. Only bad base64 is left to fail.
func decode(params []byte, p any) error {
	err := json.Unmarshal(params, p, anyNames)
	if fault, ok := errors.AsType[*json.SemanticError](err); ok {
		return badParams(fault.JSONPointer, fault.Err)
	}
	return err
}
