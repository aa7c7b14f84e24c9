package generate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/spicectl/spicectl/schema"
)

// variant is a valid value with one thing changed.
type variant struct {
	path, name string
	value      any
	code       string // of the refusal; empty where the value is still valid
	rule       string
	level      schema.Level
}

func keeps(n *schema.Node, keyword, name string, value any) variant {
	return variant{name: name, value: value, level: n.Level(keyword)}
}

func breaks(n *schema.Node, keyword, name string, value any) variant {
	return variant{name: name, value: value, level: n.Level(keyword), code: n.Code(keyword)}
}

func (v variant) citing(rule string) variant {
	v.rule = rule
	return v
}

func variants(n *schema.Node, base any) []variant {
	if base == nil {
		base = least(n)
	}
	all := typeVariants(n, base)
	switch n.Kind() {
	case "integer", "number":
		return append(all, numberVariants(n)...)
	case "string":
		return append(all, stringVariants(n)...)
	case "boolean":
		return append(all, keeps(n, "type", "true", true), keeps(n, "type", "false", false))
	case "array":
		return append(all, listVariants(n, base.([]any))...)
	case "object":
		return append(all, objectVariants(n, func(string) map[string]any { return base.(map[string]any) })...)
	}
	return all
}

func typeVariants(n *schema.Node, base any) []variant {
	null := breaks(n, "type", "null", nil)
	if n.Nullable() {
		null = keeps(n, "type", "null", nil).citing(ruleNull)
	}
	// Each is the mistake that a lenient decoder is most likely to let through.
	var wrong any
	switch n.Kind() {
	case "integer", "number", "boolean":
		wrong = fmt.Sprint(base)
	case "string":
		wrong = 1
	case "array", "object", "id":
		wrong = true
	}
	container := any([]any{base})
	if n.Kind() == "array" {
		container = map[string]any{}
	}
	return []variant{
		null,
		breaks(n, "type", "wrong-scalar", wrong),
		breaks(n, "type", "wrong-container", container),
		breaks(n, "type", "named-in-error", wrong).citing(ruleMessage),
	}
}

// plus adds to a bound, which may be past what a float64 holds exactly.
func plus(bound []byte, delta float64) json.Number {
	f, _ := new(big.Float).SetPrec(128).SetString(string(bound))
	return json.Number(f.Add(f, big.NewFloat(delta)).Text('f', -1))
}

// ranges returns the ranges that hold a number's valid values.
func ranges(n *schema.Node) []*schema.Node {
	if len(n.AnyOf) > 0 {
		return n.AnyOf
	}
	return []*schema.Node{n}
}

func numberVariants(n *schema.Node) []variant {
	var all []variant
	if n.Kind() == "integer" {
		all = append(all, breaks(n, "type", "fraction", plus(n.Minimum, 0.5)))
	}
	edge := func(keyword, past string, bound []byte, outer []byte, step float64) {
		switch {
		case bound == nil:
		case string(bound) == string(outer):
			all = append(all, keeps(n, keyword, keyword, json.Number(bound)))
		default:
			all = append(all, keeps(n, "anyOf", "at-"+string(bound), json.Number(bound)),
				breaks(n, "anyOf", past+string(bound), plus(bound, step)))
		}
	}
	for _, r := range ranges(n) {
		edge("minimum", "below-", r.Minimum, n.Minimum, -1)
		edge("maximum", "above-", r.Maximum, n.Maximum, 1)
	}
	if n.Minimum != nil {
		all = append(all, breaks(n, "minimum", "below-minimum", plus(n.Minimum, -1)))
	}
	if n.Maximum != nil {
		all = append(all, breaks(n, "maximum", "above-maximum", plus(n.Maximum, 1)))
	}
	return all
}

// letters is a string that the step builds only when it runs. It is base64 too.
func letters(n int) string { return fmt.Sprintf("$repeat %d a", n) }

func stringVariants(n *schema.Node) []variant {
	var all []variant
	if choices := n.Choices(); choices != nil {
		for _, choice := range choices {
			all = append(all, keeps(n, "enum", "enum-"+choice, literal(choice)))
		}
		all = append(all, breaks(n, "enum", "not-in-enum", "sideways?"))
		if upper := strings.ToUpper(choices[0]); !slices.Contains(choices, upper) {
			all = append(all, breaks(n, "enum", "upper-case-enum", literal(upper)))
		}
		return all
	}
	fits := func(text string) bool {
		found, _ := regexp.MatchString(n.Pattern, text)
		return found
	}
	for _, text := range []string{"?", "a", "1", " "} {
		if !fits(text) {
			all = append(all, breaks(n, "pattern", "not-the-pattern", text))
			break
		}
	}
	shortest := *cmp.Or(n.MinLength, new(0))
	if fits(strings.Repeat("a", shortest)) && (!n.IsBytes() || shortest%4 == 0) {
		all = append(all, keeps(n, "minLength", "shortest", letters(shortest)))
	}
	if shortest > 0 {
		all = append(all, breaks(n, "minLength", "too-short", letters(shortest-1)))
	}
	if n.MaxLength != nil {
		if n.Pattern == "" && (!n.IsBytes() || *n.MaxLength%4 == 0) {
			all = append(all, keeps(n, "maxLength", "longest", letters(*n.MaxLength)))
		}
		all = append(all, breaks(n, "maxLength", "too-long", letters(*n.MaxLength+1)))
	}
	return all
}

func listVariants(n *schema.Node, base []any) []variant {
	if len(base) == 0 {
		base = []any{least(n.Items)}
	}
	of := func(count int) []any { return slices.Repeat(base[:1], count) }
	fewest := *cmp.Or(n.MinItems, new(0))
	all := []variant{keeps(n, "minItems", "fewest", of(fewest))}
	if fewest > 0 {
		all = append(all, breaks(n, "minItems", "too-few", of(fewest-1)))
	}
	if n.MaxItems != nil {
		all = append(all, keeps(n, "maxItems", "most", of(*n.MaxItems)), breaks(n, "maxItems", "too-many", of(*n.MaxItems+1)))
	}
	for _, v := range variants(n.Items, base[0]) {
		if v.rule == ruleMessage && v.path == "" {
			continue // an item has no name
		}
		v.path, v.value = join("0", v.path), append([]any{v.value}, base[1:]...)
		all = append(all, v)
	}
	return all
}

// objectVariants varies each field of the object that base gives for that field.
func objectVariants(n *schema.Node, base func(field string) map[string]any) []variant {
	with := func(object map[string]any, key string, value any) map[string]any {
		object = maps.Clone(object)
		object[key] = value
		return object
	}
	var all []variant
	if n.Values == nil {
		extra := map[string]any{"list": []any{1, nil}}
		all = append(all, variant{name: "unknown-field", rule: ruleUnknown, value: with(base(""), "from_a_later_version", extra)})
	}
	for _, p := range n.Properties {
		object := base(p.Name)
		without := maps.Clone(object)
		delete(without, p.Name)
		own := []variant{keeps(n, "required", "missing", without)}
		if n.Requires(p.Name) {
			own = []variant{
				breaks(n, "required", "missing", without),
				breaks(n, "required", "upper-case-key", with(without, strings.ToUpper(p.Name), object[p.Name])).citing(ruleCase),
			}
		}
		for _, v := range variants(p.Value, object[p.Name]) {
			v.value = with(object, p.Name, v.value)
			own = append(own, v)
		}
		for _, v := range own {
			v.path = join(p.Name, v.path)
			all = append(all, v)
		}
	}
	return all
}

func join(outer, inner string) string { return strings.TrimSuffix(outer+"."+inner, ".") }

// least returns a small valid value, for a field that no example sets.
func least(n *schema.Node) any {
	switch n.Kind() {
	case "integer", "number":
		return json.Number(cmp.Or(string(ranges(n)[0].Minimum), "0"))
	case "boolean":
		return false
	case "array":
		return slices.Repeat([]any{least(n.Items)}, *cmp.Or(n.MinItems, new(0)))
	case "object":
		object := map[string]any{}
		for _, name := range n.Required {
			object[name] = least(n.Properties.Get(name))
		}
		return object
	}
	if choices := n.Choices(); choices != nil {
		return literal(choices[0])
	}
	if value := decode(n.Default); value != nil {
		return value
	}
	return strings.Repeat("a", *cmp.Or(n.MinLength, new(0)))
}
