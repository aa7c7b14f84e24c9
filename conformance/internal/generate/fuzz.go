package generate

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"hash/crc32"
	"math/big"
	"math/rand"

	fuzz "github.com/google/gofuzz"

	"github.com/spicectl/spicectl/schema"
)

// fuzzer walks a schema for the shape of a valid value, and takes its leaves from gofuzz.
type fuzzer struct {
	*rand.Rand
	leaves *fuzz.Fuzzer
}

// newFuzzer gives each case its own stream, so that a new verb changes no other's values.
func newFuzzer(seed int64, name string) fuzzer {
	source := rand.NewSource(seed<<32 ^ int64(crc32.ChecksumIEEE([]byte(name))))
	return fuzzer{rand.New(source), fuzz.New().NilChance(0).RandSource(source)}
}

func leaf[T any](f fuzzer) (value T) {
	f.leaves.Fuzz(&value)
	return value
}

// value falls back on the example's for a string with a pattern, which chance would not meet.
func (f fuzzer) value(n *schema.Node, example any) any {
	if n.Nullable() && f.Intn(8) == 0 {
		return nil
	}
	switch n.Kind() {
	case "integer", "number":
		return f.number(ranges(n)[f.Intn(len(ranges(n)))])
	case "boolean":
		return leaf[bool](f)
	case "array":
		list := make([]any, min(*cmp.Or(n.MinItems, new(0))+f.Intn(4), *cmp.Or(n.MaxItems, new(1<<10))))
		for i := range list {
			list[i] = f.value(n.Items, nil)
		}
		return list
	case "object":
		examples, _ := example.(map[string]any)
		object := map[string]any{}
		for _, p := range n.Properties {
			if n.Requires(p.Name) || f.Intn(3) > 0 {
				object[p.Name] = f.value(p.Value, examples[p.Name])
			}
		}
		return object
	}
	switch choices := n.Choices(); {
	case choices != nil:
		return literal(choices[f.Intn(len(choices))])
	case n.Pattern != "":
		return cmp.Or(example, least(n))
	case n.IsBytes():
		return base64.StdEncoding.EncodeToString(leaf[[]byte](f))
	}
	text := []rune(leaf[string](f))
	for len(text) < *cmp.Or(n.MinLength, new(0)) {
		text = append(text, []rune(leaf[string](f))...)
	}
	return literal(string(text[:min(len(text), *cmp.Or(n.MaxLength, new(len(text))))]))
}

// number favours no magnitude: small offsets from the minimum are as likely as large ones.
func (f fuzzer) number(r *schema.Node) json.Number {
	offset := new(big.Int).SetUint64(leaf[uint64](f) >> f.Intn(64))
	low, hasLow := new(big.Int).SetString(cmp.Or(string(r.Minimum), "0"), 10)
	high, hasHigh := new(big.Int).SetString(string(r.Maximum), 10)
	switch {
	case !hasLow:
		return json.Number(r.Minimum)
	case !hasHigh && r.Maximum != nil:
		return json.Number(r.Maximum)
	case hasHigh:
		offset.Mod(offset, high.Add(high.Sub(high, low), big.NewInt(1)))
	}
	return json.Number(offset.Add(offset, low).String())
}
