package dispatch

import (
	"bytes"
	"cmp"
	"errors"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	fuzz "github.com/google/gofuzz"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/schema"
)

// TestTypesRoundTrip fills each type with values that its schema allows, bounds included.
// Its JSON, by reflection and by the generated writer, must pass the schema and come back equal.
func TestTypesRoundTrip(t *testing.T) {
	protocol, err := schema.Load(schema.FS)
	if err != nil {
		t.Fatal(err)
	}
	nodes := map[string]*schema.Node{}
	for _, v := range protocol.Verbs {
		nodes[v.ParamsRef()], nodes[v.ResultRef()] = v.Params, v.Result
	}
	for _, e := range protocol.Events {
		nodes[e.File()] = e.Data
	}
	for ref, zero := range typesByRef {
		t.Run(ref, func(t *testing.T) {
			for seed := range int64(40) {
				sent := reflect.New(reflect.TypeOf(zero))
				fuzz.NewWithSeed(seed).NilChance(0).Funcs(func(_ *struct{}, c fuzz.Continue) {
					fill(t, c, sent.Elem(), nodes[ref])
				}).Fuzz(new(struct{}))

				plain, _ := json.Marshal(sent.Interface())
				texts := [][]byte{plain}
				if _, isEvent := zero.(control.Event); isEvent {
					texts = append(texts, appendValue(nil, sent.Elem().Interface()))
				} else if strings.HasSuffix(ref, "result") {
					texts = append(texts, appendValue(nil, sent.Interface()))
				}
				for _, text := range texts {
					got := reflect.New(reflect.TypeOf(zero))
					err := errors.Join(judge.JSON(ref, text), control.ReadResult(bytes.NewReader(text), got.Interface()))
					if err != nil || !reflect.DeepEqual(sent.Interface(), got.Interface()) {
						t.Fatalf("seed %d: %v\n%s\nsent %+v\n got %+v", seed, err, text, sent, got)
					}
				}
			}
		})
	}
}

func fill(t *testing.T, c fuzz.Continue, v reflect.Value, n *schema.Node) {
	switch {
	case v.Kind() == reflect.Pointer:
		if c.RandBool() {
			v.Set(reflect.New(v.Type().Elem()))
			fill(t, c, v.Elem(), n)
		}
	case n.Kind() == "id":
		id, _ := json.Marshal([]any{int64(c.RandUint64()), c.RandString()}[c.Intn(2)])
		_ = json.Unmarshal(id, v.Addr().Interface())
	case n.Enum != nil:
		v.SetString(n.Choices()[c.Intn(len(n.Choices()))])
	case n.Pattern != "":
		v.SetString(strconv.Itoa(c.Int()) + "." + strconv.Itoa(c.Int())) // only versions have one
	case n.Kind() == "string" && !n.IsBytes():
		text := []rune(c.RandString() + strings.Repeat("x", or(n.MinLength, 0)))
		v.SetString(string(text[:min(len(text), or(n.MaxLength, len(text)))]))
	case n.Kind() == "integer", n.Kind() == "number" && n.Maximum != nil:
		if n.AnyOf != nil {
			n = n.AnyOf[c.Intn(len(n.AnyOf))]
		}
		text := []string{string(n.Minimum), string(n.Maximum)}[c.Intn(2)]
		low, lowOK := new(big.Int).SetString(string(n.Minimum), 10)
		if high, ok := new(big.Int).SetString(string(n.Maximum), 10); ok && lowOK && c.RandBool() {
			text = low.Add(low, high.Rand(c.Rand, high.Sub(high, low))).String()
		}
		if err := json.Unmarshal([]byte(text), v.Addr().Interface()); err != nil {
			t.Fatalf("%s cannot hold %s: %v", v.Type(), text, err)
		}
	case n.Items != nil:
		size := min(or(n.MinItems, 0)+c.Intn(3), or(n.MaxItems, 99))
		v.Set(reflect.MakeSlice(v.Type(), size, size))
		for i := range size {
			fill(t, c, v.Index(i), n.Items)
		}
	case n.Values != nil:
		item := reflect.New(v.Type().Elem()).Elem()
		fill(t, c, item, n.Values)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf(c.RandString()), item)
	case n.Kind() == "object":
		if v.NumField() != len(n.Properties) {
			t.Fatalf("%s has %d fields, and its schema %d", v.Type(), v.NumField(), len(n.Properties))
		}
		for field, value := range v.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			fill(t, c, value, n.Properties.Get(name))
		}
	default:
		c.Fuzz(v.Addr().Interface())
	}
}

func or(bound *int, fallback int) int { return *cmp.Or(bound, &fallback) }
