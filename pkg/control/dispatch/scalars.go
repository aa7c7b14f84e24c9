package dispatch

import (
	"bytes"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/asm/base64"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/schema"
)

// Unquote returns the text of a valid JSON string, in place if it can.
func Unquote(quoted []byte) []byte {
	if len(quoted) > 0 && bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}

func (r *reader) boolean() bool { return string(r.value("tf", "true or false")) == "true" }

func (r *reader) chars(least, most int) []byte {
	text := Unquote(r.value(`"`, "a string"))
	if len(text) > most || len(text) < least*utf8.UTFMax { // otherwise there is no need to count
		if n := utf8.RuneCount(text); n > most {
			r.fail("may have at most %d characters, and has %d", most, n)
		} else if n < least {
			r.fail("must have at least %d characters", least)
		}
	}
	return text
}

func (r *reader) string(least, most int) string { return string(r.chars(least, most)) }

func (r *reader) matching(pattern, text string) string {
	if !regexp.MustCompile(pattern).MatchString(text) {
		r.fail("must match %s", pattern)
	}
	return text
}

func (r *reader) bytes(least, most int) []byte {
	text := r.chars(least, most)
	if r.fault != nil {
		return nil
	}
	data := make([]byte, base64.StdEncoding.DecodedLen(len(text)))
	n, err := base64.StdEncoding.Decode(data, text)
	if err != nil {
		r.fail("must be standard base64: %v", err)
	}
	return data[:n]
}

func enum[T ~string](r *reader, code control.Code, choices ...T) T {
	text := Unquote(r.value(`"`, "a string"))
	for _, choice := range choices {
		if string(choice) == string(text) {
			return choice
		}
	}
	if rule := fmt.Sprintf("must be one of %q", choices); code == control.ErrBadParams {
		r.fail("%s", rule)
	} else if r.special == nil {
		r.special = r.refusal(code, rule)
	}
	return ""
}

func (r *reader) number(least, most float64) float64 {
	x, err := strconv.ParseFloat(string(r.value("0", "a number")), 64)
	if err != nil || x < least || x > most {
		r.fail("must be from %g to %g", least, most)
	}
	return x
}

type whole interface {
	int | uint8 | uint16 | uint32 | uint64
}

// integer takes the ends of one or more ranges, in pairs.
func integer[T whole](r *reader, ends ...T) T {
	text := r.value("0", "an integer")
	if r.fault != nil {
		return 0
	}
	n, fits := parseWhole[T](text)
	for i := 0; fits && i < len(ends); i += 2 {
		if ends[i] <= n && n <= ends[i+1] {
			return n
		}
	}
	var ranges []string
	for i := 0; i < len(ends); i += 2 {
		ranges = append(ranges, fmt.Sprintf("from %d to %d", ends[i], ends[i+1]))
	}
	r.fail("must be an integer %s, and is %.24s", strings.Join(ranges, " or "), text)
	return 0
}

// parseWhole also takes an integer that is written like 28.0 or 2.8e1, as JSON Schema does.
func parseWhole[T whole](text []byte) (n T, fits bool) {
	if i, err := strconv.Atoi(string(text)); err == nil && i >= 0 {
		return T(i), int(T(i)) == i
	}
	if schema.CheckNumber(text) != nil {
		return 0, false
	}
	exact, _ := new(big.Rat).SetString(string(text))
	if n = T(exact.Num().Uint64()); exact.Sign() < 0 {
		n = T(exact.Num().Int64())
	}
	return n, fmt.Sprint(n) == exact.RatString()
}
