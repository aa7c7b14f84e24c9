package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/schema"
	"github.com/spicectl/spicectl/schema/validate"
)

var judge = validate.New(schema.FS)

// verdict gives the code with which a verb refuses params, or "" if they reach its method.
func verdict(v *Verb, params string) (code control.Code, message string) {
	defer func() {
		// Calling a method of the nil handler panics; so must nothing else.
		if p := recover(); p != nil && strings.Contains(string(debug.Stack()), "readParams") {
			panic(p)
		}
	}()
	_, err := v.invoke(context.Background(), nil, []byte(params))
	refusal, _ := errors.AsType[*control.Error](err)
	return refusal.Code, refusal.Message
}

// compare holds the generated checks to jsonschema's verdict, and returns that.
func compare(t *testing.T, v *Verb, spec *schema.Verb, params string) (valid bool) {
	err := judge.JSON(spec.ParamsRef(), []byte(params))
	faults, judged := errors.AsType[validate.Faults](err)
	code, message := verdict(v, params)
	switch {
	case err != nil && !judged: // a repeated name or a huge number, which we may be skipping
	case err == nil && strings.Contains(message, "base64"): // JSON Schema does not look inside
	case (err == nil) != (code == ""):
		t.Fatalf("%s %.300s\njsonschema: %.300v\nwe: %s %s", v.Name, params, err, code, message)
	case code != "" && code != control.ErrBadParams && faults[0].Keyword != "enum":
		t.Fatalf("%s %.300s\njsonschema: %v\nwe: %s", v.Name, params, err, code)
	}
	return err == nil
}

var strays = []string{`null`, `true`, `0`, `-0`, `1.0`, `1.5`, `2e0`, `1e30`, `-1`, `""`, `"1"`, `[]`, `[0]`, `{}`, `{"x":1}`}

// around writes a value that is usually valid, and often on or just past a bound.
func around(rng *rand.Rand, n *schema.Node) string {
	pick := func(options ...string) string { return options[rng.IntN(len(options))] }
	size := func(least, most *int) int {
		if most != nil && *most <= 1<<16 && rng.IntN(10) == 0 {
			return *most + rng.IntN(2)
		}
		return max(0, *cmp.Or(least, new(0))+rng.IntN(4)-1)
	}
	var parts []string
	switch {
	case rng.IntN(12) == 0:
		return pick(strays...)
	case n.Enum != nil:
		return `"` + pick(n.Choices()...) + pick(`"`, `"`, `"`, `x"`)
	case n.Pattern != "":
		return pick(`"1.0"`, `"10.25"`, `"1"`, `"1.0\n"`, `"v1.0"`)
	case n.Kind() == "string":
		return `"` + strings.Repeat(pick("A", `\u0041`, "é", "😀"), size(n.MinLength, n.MaxLength)) + `"`
	case n.Kind() == "boolean":
		return pick("true", "false")
	case n.Items != nil:
		item := around(rng, n.Items)
		return "[" + strings.TrimSuffix(strings.Repeat(item+",", size(n.MinItems, n.MaxItems)), ",") + "]"
	case n.Kind() == "object":
		for _, p := range n.Properties {
			if rng.IntN(10) > 0 && (n.Requires(p.Name) || rng.IntN(2) == 0) {
				parts = append(parts, fmt.Sprintf("%q:%s", p.Name, around(rng, p.Value)))
			} else {
				parts = append(parts, fmt.Sprintf("%q:%s", strings.ToUpper(p.Name), pick(strays...)))
			}
		}
		rng.Shuffle(len(parts), reflect.Swapper(parts))
		return "{" + strings.Join(parts, ",") + "}"
	case n.AnyOf != nil && rng.IntN(4) > 0:
		n = n.AnyOf[rng.IntN(len(n.AnyOf))]
	}
	x, ok := new(big.Int).SetString(pick(string(n.Minimum), string(n.Maximum)), 10)
	if !ok {
		return pick(strays...)
	}
	return x.Add(x, big.NewInt([]int64{0, 0, 0, 0, -1, 1}[rng.IntN(6)])).String() + pick("", "", ".0", "e0")
}

func TestChecksAgreeWithJSONSchema(t *testing.T) {
	for _, v := range verbs {
		spec, err := schema.LoadVerb(schema.FS, v.Name)
		if err != nil {
			t.Fatal(err)
		}
		rng, verdicts := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
		for range 400 {
			if params := around(rng, spec.Params); params != "null" {
				verdicts[compare(t, v, spec, params)]++
			}
		}
		if verdicts[true] < 10 || verdicts[false] < 10 {
			t.Errorf("%s: too few of one kind were tried: %v", v.Name, verdicts)
		}
	}
}

func FuzzParams(f *testing.F) {
	specs := make([]*schema.Verb, len(verbs))
	for i, v := range verbs {
		specs[i], _ = schema.LoadVerb(schema.FS, v.Name)
		for _, x := range specs[i].Examples {
			f.Add(uint8(i), string(x.Params))
		}
	}
	f.Fuzz(func(t *testing.T, verb uint8, params string) {
		if i := int(verb) % len(verbs); jsontext.Value(params).Kind() != 'n' && params != "" {
			compare(t, verbs[i], specs[i], params)
		}
	})
}

func TestValuesAreThoseOfAPlainDecoder(t *testing.T) {
	const params = `{"png_base64":"\/w==","region":{"x":1,"y":2,"width":3,"height":4},"timeout_ms":0,"tolerance":null}`
	var want control.WaitImageParams
	got, err := readParams([]byte(params), readWaitImageParams)
	if err := errors.Join(err, json.Unmarshal([]byte(params), &want)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v: %v", got, want, err)
	}
}

// No verb takes a fraction yet, but the generator lets one.
func TestNumber(t *testing.T) {
	for text, want := range map[string]bool{"0.5": true, "1": true, "1.01": false, "-1": false, "1e999": false, `"1"`: false} {
		if _, err := readParams([]byte(text), func(r *reader) float64 { return r.number(0, 1) }); (err == nil) != want {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
