// Package generate turns the schemas into cases, in the steps that scenarios are written in.
// It names no verb but hello, which opens every connection.
package generate

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/spicectl/spicectl/conformance/internal/client"
	"github.com/spicectl/spicectl/conformance/internal/match"
	"github.com/spicectl/spicectl/conformance/internal/script"
	"github.com/spicectl/spicectl/schema"
)

// The rules that generated cases cite.
const (
	ruleValid   = "params-valid"
	ruleInvalid = "params-invalid"
	ruleNull    = "params-null"
	ruleCase    = "keys-case-sensitive"
	ruleUnknown = "unknown-fields"
	ruleMessage = "error-names-field"
	ruleID      = "id-echo"
)

const (
	fuzzCases    = 4       // for each verb with params
	exampleGrace = "100ms" // lets an example that waits only briefly show its result
)

// Cases returns the cases of every verb. Their names do not depend on the seed.
func Cases(contract *client.Contract, rules map[string]*script.Rule, seed int64) []*script.Scenario {
	g := generator{contract: contract, rules: rules}
	g.ids()
	for _, verb := range contract.Verbs {
		g.verb = verb
		g.examples()
		g.fields()
		for i := range min(fuzzCases, fuzzCases*len(verb.Params.Properties)) {
			name := fmt.Sprint("fuzz-", i+1)
			params := newFuzzer(seed, verb.Name+name).value(verb.Params, g.base(""))
			g.add(name, ruleValid, schema.Must, g.accepts(params))
		}
	}
	return g.cases
}

type generator struct {
	contract *client.Contract
	rules    map[string]*script.Rule
	verb     *schema.Verb
	cases    []*script.Scenario
}

func (g *generator) add(name, rule string, level schema.Level, lines ...string) {
	c := &script.Scenario{Name: "schema/" + name, Rule: g.rules[rule], Generated: true, Advisory: level != schema.Must}
	if g.verb != nil {
		c.Name = "schema/" + g.verb.Name + "/" + name
		if g.verb.Name == "hello" {
			lines = slices.Insert(lines, 0, "dial")
		}
	}
	if level == schema.Ours {
		lines = slices.Insert(lines, 0, "needs spicectl")
	}
	for _, line := range lines {
		c.Steps = append(c.Steps, script.NewStep(line))
	}
	g.cases = append(g.cases, c)
}

func (g *generator) ids() {
	for _, id := range [][2]string{
		{"zero", "0"},
		{"negative", "-1"},
		{"past-float", "9007199254740993"},
		{"minimum", string(g.contract.IDs.Minimum)},
		{"maximum", string(g.contract.IDs.Maximum)},
		{"string", `"first"`},
		{"empty-string", `""`},
		{"digits", `"007"`},
		{"escapes", `"a\"\\\n\u0000<é😀\ud83d\ude00"`},
		{"long-string", `"` + strings.Repeat("x", 70000) + `"`},
	} {
		g.add("id/"+id[0], ruleID, schema.Must,
			`send {"id": `+id[1]+`, "method": "status", "params": {}}`, `expect {"id": `+id[1]+`, "ok": true}`,
			`send {"id": `+id[1]+`, "method": "no_such_verb", "params": {}}`, `expect {"id": `+id[1]+`, "ok": false}`)
	}
}

func (g *generator) examples() {
	for i, e := range g.verb.Examples {
		name, params := fmt.Sprint("example-", i+1), decode(e.Params)
		switch {
		case e.Error == nil:
			g.add(name, ruleValid, schema.Must, g.step("accepts", params, exampleGrace, g.excuses(g.isVerdict)))
		case g.isVerdict(e.Error.Code) || g.contract.JSON(g.verb.ParamsRef(), e.Params) != nil:
			g.add(name, ruleInvalid, g.levelOf(e), g.step("call", params, "=>", e.Error.Code))
		default:
			g.add(name, ruleValid, schema.Must, g.step("accepts", params, exampleGrace, g.excuses(g.isVerdict), e.Error.Code))
		}
	}
}

// levelOf gives an example of an error the weakest level of the params that it sets.
func (g *generator) levelOf(e schema.Exchange) schema.Level {
	level := schema.Must
	params, _ := decode(e.Params).(map[string]any)
	for _, p := range g.verb.Params.Properties {
		if _, set := params[p.Name]; set && e.Error.Code == "bad_params" {
			for _, l := range p.Value.Levels {
				if level != schema.Ours && l != schema.Must {
					level = l
				}
			}
		}
	}
	return level
}

// isVerdict reports whether a code depends on the request alone, and not on the guest.
// A listed bad_params may mean a position off this guest's screen.
func (g *generator) isVerdict(code string) bool {
	return code != "bad_params" && g.contract.Codes.Get(code).Status == http.StatusBadRequest
}

// excuses lists the codes with which the verb may refuse params that pass its schema.
func (g *generator) excuses(except func(code string) bool) string {
	var codes []string
	for _, listed := range g.verb.Errors {
		if !except(listed.Name) {
			codes = append(codes, listed.Name)
		}
	}
	return strings.Join(codes, " ")
}

// forBreach reports whether a code stands for a broken keyword, as bad_state does.
func (g *generator) forBreach(code string) (found bool) {
	g.verb.Params.Walk("", func(_ string, n *schema.Node) {
		found = found || slices.Contains(slices.Collect(maps.Values(n.Errors)), code)
	})
	return found
}

func (g *generator) accepts(params any) string {
	return g.step("accepts", params, "0s", g.excuses(g.forBreach))
}

func (g *generator) step(name string, params any, rest ...string) string {
	return strings.Join(append([]string{name, g.verb.Name, match.Encode(params)}, rest...), " ")
}

// base returns valid params: those of an example, where possible one that sets the field.
func (g *generator) base(field string) map[string]any {
	var first map[string]any
	for _, e := range g.verb.Examples {
		params, _ := decode(e.Params).(map[string]any)
		switch {
		case e.Error != nil:
		case params[field] != nil:
			return params
		case first == nil:
			first = params
		}
	}
	if first == nil {
		return least(g.verb.Params).(map[string]any)
	}
	return first
}

func (g *generator) fields() {
	variants := objectVariants(g.verb.Params, g.base)
	for _, v := range variants {
		name := strings.TrimPrefix(v.path+"/"+v.name, "/")
		level := cmp.Or(v.level, schema.Must)
		switch {
		case v.code == "":
			g.add(name, cmp.Or(v.rule, ruleValid), level, g.accepts(v.value))
		case v.rule == ruleMessage:
			field := v.path[strings.LastIndex(v.path, ".")+1:]
			g.add(name, v.rule, level, g.step("call", v.value, "=>", v.code, match.Encode(regexp.QuoteMeta(field))))
		default:
			g.add(name, cmp.Or(v.rule, ruleInvalid), level, g.step("call", v.value, "=>", v.code))
		}
	}
}

// decode reads an example, with its strings safe from being taken for variables.
func decode(text []byte) any {
	value, _, _ := match.Decode(string(text))
	return literal(value)
}

func literal(value any) any {
	switch value := value.(type) {
	case string:
		if strings.HasPrefix(value, "$") {
			return "$" + value
		}
	case []any:
		for i := range value {
			value[i] = literal(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = literal(value[key])
		}
	}
	return value
}
