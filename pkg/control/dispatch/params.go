package dispatch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/spicectl/spicectl/pkg/control"
)

// reader checks and decodes params in one pass, as params.gen.go directs. It skips what
// the schema does not describe, so a huge line costs no more memory than itself. A
// general validator took half of a request's time; it judges this one in the tests.
//
// After a fault every value reads as zero and every loop ends.
type reader struct {
	dec     jsontext.Decoder
	text    bytes.Buffer
	fault   *control.Error
	special *control.Error // a fault with a code of its own, which any other outranks
}

var readers = sync.Pool{New: func() any { return new(reader) }}

// readParams has read take a verb's params, which are JSON or nil.
func readParams[P any](params []byte, read func(*reader) P) (P, error) {
	if len(params) == 0 || string(params) == "null" {
		params = []byte("{}")
	}
	r := readers.Get().(*reader)
	r.reset(params)
	defer readers.Put(r)
	defer r.reset(nil)

	p := read(r)
	if _, err := r.dec.ReadToken(); !errors.Is(err, io.EOF) {
		r.fail("must be one JSON object and nothing more")
	}
	if fault := cmp.Or(r.fault, r.special); fault != nil {
		return p, fault
	}
	return p, nil
}

func (r *reader) reset(params []byte) {
	r.text, r.fault, r.special = *bytes.NewBuffer(params), nil, nil
	// object minds the known names. Remembering all would cost many times a huge line's size.
	r.dec.Reset(&r.text, jsontext.AllowDuplicateNames(true))
}

// refusal names the value that was last read, and the rule that it breaks.
func (r *reader) refusal(code control.Code, rule string) *control.Error {
	field := strings.Join(slices.AppendSeq([]string{"params"}, r.dec.StackPointer().Tokens()), ".")
	return control.Errorf(code, "%.200s: %s", field, rule)
}

func (r *reader) fail(format string, args ...any) {
	if r.fault == nil {
		r.fault = r.refusal(control.ErrBadParams, fmt.Sprintf(format, args...))
	}
}

// ok records a syntax error, and reports whether reading may go on.
func (r *reader) ok(err error) bool {
	if syntax, is := errors.AsType[*jsontext.SyntacticError](err); is {
		r.fail("is not JSON: %.200v", syntax.Err)
	} else if err != nil {
		r.fail("is not JSON: %v", err)
	}
	return r.fault == nil
}

// expect reports whether the next value starts as one of kinds does.
func (r *reader) expect(kinds, want string) bool {
	if r.fault == nil && strings.IndexByte(kinds, byte(r.dec.PeekKind())) < 0 && r.ok(r.dec.SkipValue()) {
		r.fail("must be %s", want)
	}
	return r.fault == nil
}

// value returns the text of the next value, or nil after a fault.
func (r *reader) value(kinds, want string) jsontext.Value {
	if !r.expect(kinds, want) {
		return nil
	}
	text, err := r.dec.ReadValue()
	r.ok(err)
	return text
}

func (r *reader) delimiter() bool {
	_, err := r.dec.ReadToken()
	return r.ok(err)
}

// object yields each of names that is given, for the caller to read its value. The first
// few of them are required; null for any other means absent.
func (r *reader) object(required int, names ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !r.expect("{", "an object") || !r.delimiter() {
			return
		}
		var seen uint64
		for r.fault == nil && r.dec.PeekKind() != '}' {
			name := Unquote(r.value(`"`, "a name"))
			i := slices.IndexFunc(names, func(known string) bool { return known == string(name) })
			if i >= 0 && seen>>i&1 == 1 {
				r.fail("is given twice")
			} else if i >= 0 {
				seen |= 1 << i
			}
			if i < 0 || i >= required && r.dec.PeekKind() == 'n' {
				r.ok(r.dec.SkipValue())
			} else if !yield(names[i]) {
				return
			}
		}
		if missing := bits.TrailingZeros64(^seen); r.delimiter() && missing < required {
			r.fail("needs the field %s", names[missing])
		}
	}
}

func list[T any](r *reader, least, most int, item func(*reader) T) []T {
	items := []T{}
	if !r.expect("[", "a list") || !r.delimiter() {
		return nil
	}
	for r.fault == nil && r.dec.PeekKind() != ']' {
		if items = append(items, item(r)); len(items) > most {
			r.fail("the list may hold at most %d items", most)
		}
	}
	if r.delimiter() && len(items) < least {
		r.fail("must hold at least %d items", least)
	}
	return items
}

// readNothing is for a verb with no params.
func readNothing(params []byte) error {
	if string(params) == "{}" {
		return nil
	}
	_, err := readParams(params, func(r *reader) jsontext.Value { return r.value("{", "an object") })
	return err
}
