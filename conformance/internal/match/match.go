// Package match compares JSON values with the patterns of scenarios, and fills in their
// variables. It knows nothing of the protocol.
package match

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Decode reads the JSON value at the start of text, with its numbers as written.
func Decode(text string) (value any, rest string, err error) {
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	err = dec.Decode(&value)
	return value, strings.TrimSpace(text[dec.InputOffset():]), err
}

// Encode writes a value that is made of what Decode gives.
func Encode(value any) string {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Number returns n as Decode would give it.
func Number[T int | int64](n T) json.Number { return json.Number(strconv.FormatInt(int64(n), 10)) }

// Vars holds the values that a scenario has saved.
type Vars map[string]any

// Expand returns value with each "$NAME" and "$repeat N TEXT" replaced. "$$" starts a
// string with a plain dollar sign.
func (v Vars) Expand(value any) (_ any, err error) {
	switch value := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(value))
		for key, item := range value {
			if out[key], err = v.Expand(item); err != nil {
				return nil, err
			}
		}
		return out, nil
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			if out[i], err = v.Expand(item); err != nil {
				return nil, err
			}
		}
		return out, nil
	case string:
		name, special := strings.CutPrefix(value, "$")
		if !special || strings.HasPrefix(name, "$") {
			return name, nil
		}
		if args, ok := strings.CutPrefix(name, "repeat "); ok {
			count, text, _ := strings.Cut(args, " ")
			n, err := strconv.ParseUint(count, 10, 31)
			return strings.Repeat(text, int(n)), err
		}
		if saved, ok := v[name]; ok {
			return saved, nil
		}
		return nil, fmt.Errorf("the scenario has not saved %s", value)
	}
	return value, nil
}

// Match returns how got differs from the pattern, or nil. docs/conformance.md lists the patterns.
func (v Vars) Match(pattern, got any) error { return v.match("", pattern, got) }

func (v Vars) match(path string, pattern, got any) error {
	switch pattern := pattern.(type) {
	case map[string]any:
		return v.object(path, pattern, got)
	case []any:
		return v.list(path, pattern, got)
	case string:
		return v.text(path, pattern, got)
	}
	return equal(path, pattern, got)
}

func (v Vars) object(path string, pattern map[string]any, got any) error {
	if item, ok := pattern["$has"]; ok {
		list, _ := got.([]any)
		if !slices.ContainsFunc(list, func(x any) bool { return v.Match(item, x) == nil }) {
			return differs(path, got, "a list with "+Encode(item))
		}
		return nil
	}
	if choices, ok := pattern["$or"].([]any); ok {
		if !slices.ContainsFunc(choices, func(p any) bool { return v.Match(p, got) == nil }) {
			return differs(path, got, "one of "+Encode(choices))
		}
		return nil
	}
	object, ok := got.(map[string]any)
	if !ok {
		return differs(path, got, "an object")
	}
	for _, key := range slices.Sorted(maps.Keys(pattern)) {
		inner := strings.TrimPrefix(path+"."+key, ".")
		item, present := object[key]
		switch absent := pattern[key] == "$absent"; {
		case absent && present:
			return differs(inner, item, "no such key")
		case !absent && !present:
			return errors.New(inner + " is missing")
		case present:
			if err := v.match(inner, pattern[key], item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v Vars) list(path string, pattern []any, got any) error {
	list, ok := got.([]any)
	want := pattern
	if n := len(want) - 1; n >= 0 && want[n] == "$..." {
		want, list = want[:n], list[:min(n, len(list))]
	}
	if !ok || len(list) != len(want) {
		return differs(path, got, Encode(pattern))
	}
	for i := range want {
		if err := v.match(fmt.Sprintf("%s[%d]", path, i), want[i], list[i]); err != nil {
			return err
		}
	}
	return nil
}

var comparison = regexp.MustCompile(`^\$(<=|>=|<|>)(.+)$`)

func (v Vars) text(path, pattern string, got any) error {
	if pattern == "$any" {
		return nil
	}
	if name, ok := strings.CutPrefix(pattern, "$="); ok {
		v[name] = got
		return nil
	}
	if expr, ok := strings.CutPrefix(pattern, "$~"); ok {
		text, _ := got.(string)
		if found, err := regexp.MatchString(expr, text); !found {
			return errors.Join(differs(path, got, "text that matches "+expr), err)
		}
		return nil
	}
	if m := comparison.FindStringSubmatch(pattern); m != nil {
		bound, saved := v[m[2]]
		if !saved {
			bound = json.Number(m[2])
		}
		order, ok := compare(got, bound)
		if !ok || !strings.Contains(m[1], "<=>"[order+1:][:1]) {
			return differs(path, got, fmt.Sprint(m[1], " ", bound))
		}
		return nil
	}
	want, err := v.Expand(pattern)
	if err != nil {
		return err
	}
	return equal(path, want, got)
}

func equal(path string, want, got any) error {
	if order, ok := compare(got, want); ok && order == 0 || !ok && Encode(want) == Encode(got) {
		return nil
	}
	return differs(path, got, fmt.Sprintf("%.200s", Encode(want)))
}

// compare orders two numbers, with enough bits for any 64-bit integer.
func compare(a, b any) (order int, ok bool) {
	var parsed [2]*big.Float
	for i, value := range []any{a, b} {
		text, _ := value.(json.Number)
		if parsed[i], ok = new(big.Float).SetPrec(128).SetString(string(text)); !ok {
			return 0, false
		}
	}
	return parsed[0].Cmp(parsed[1]), true
}

func differs(path string, got any, want string) error {
	if path == "" {
		path = "the value"
	}
	return fmt.Errorf("%s is %.200s; expected %s", path, Encode(got), want)
}
