package server

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// maxPlain is far too short for params to reach the decoder's limit on nesting.
const maxPlain = 1 << 10

// readPlain reads an envelope as nearly every client writes it: an integer id, a method and params,
// in that order. It is several times as fast as [request.read], which takes any other line.
func readPlain(line []byte) (req request, ok bool) {
	ok = len(line) <= maxPlain
	skip := func(text string) {
		if ok = ok && len(line) >= len(text) && string(line[:len(text)]) == text; ok {
			line = line[len(text):]
		}
		if ok && len(line) > 0 && line[0] == ' ' && text != `"` { // as Python spaces it
			line = line[1:]
		}
	}
	span := func(first, last byte) (text []byte) {
		n := 0
		for ok && n < len(line) && first <= line[n] && line[n] <= last {
			n++
		}
		text, line, ok = line[:n], line[n:], n > 0
		return text
	}
	skip(`{"id":`)
	id := span('0', '9')
	skip(`,`)
	skip(`"method":`)
	skip(`"`)
	req.method = span('_', 'z')
	skip(`",`)
	skip(`"params":`)
	if !ok || len(id) > 1 && id[0] == '0' || req.id.UnmarshalJSON(id) != nil ||
		!bytes.HasPrefix(line, []byte("{")) || !bytes.HasSuffix(line, []byte("}}")) {
		return req, false
	}
	req.params = line[:len(line)-1]
	return req, len(req.params) == 2 || jsontext.Value(req.params).IsValid(jsontext.AllowDuplicateNames(true))
}
