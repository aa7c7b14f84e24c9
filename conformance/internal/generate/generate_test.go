package generate

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/spicectl/spicectl/conformance/internal/client"
	"github.com/spicectl/spicectl/conformance/internal/match"
	"github.com/spicectl/spicectl/conformance/internal/script"
	"github.com/spicectl/spicectl/schema"
)

const newVerb = `{
  "title": "spin", "x-effect": "input", "x-waits": true,
  "x-errors": {"timeout": "", "bad_state": "", "unknown_key": ""},
  "properties": {"result": {"type": "object"}, "params": {"type": "object", "required": ["way"], "properties": {
    "way": {"type": "string", "enum": ["left", "right"], "x-error": {"enum": "bad_state"}},
    "speed": {"type": ["number", "null"], "minimum": 0.5, "maximum": 2.5},
    "label": {"type": ["string", "null"], "minLength": 2, "maxLength": 4, "x-level": {"maxLength": "OURS"}},
    "areas": {"type": ["array", "null"], "minItems": 1, "maxItems": 3, "items": {"$ref": "../types/region.json"}}
  }}},
  "examples": [
    {"params": {"way": "left", "label": "$x"}, "result": {}},
    {"params": {"way": "right"}, "error": {"code": "timeout", "message": ""}},
    {"params": {"way": "right", "label": "zz"}, "error": {"code": "unknown_key", "message": ""}}
  ]
}`

// withNewVerb returns the real schemas and one more file.
func withNewVerb(t *testing.T) *client.Contract {
	files := fstest.MapFS{"verbs/spin.json": {Data: []byte(newVerb)}}
	_ = fs.WalkDir(schema.FS, ".", func(path string, _ fs.DirEntry, _ error) error {
		if data, err := schema.FS.ReadFile(path); err == nil {
			files[path] = &fstest.MapFile{Data: data}
		}
		return nil
	})
	contract, err := client.NewContract(files)
	if err != nil {
		t.Fatal(err)
	}
	return contract
}

func TestANewVerbGetsItsCases(t *testing.T) {
	got := map[string]string{}
	for _, c := range Cases(withNewVerb(t), nil, 1) {
		var steps []string
		for _, step := range c.Steps {
			steps = append(steps, step.String())
		}
		got[c.Name] = strings.Join(steps, "; ")
	}
	const base = `"label":"$$x","way":"left"}`
	for name, want := range map[string]string{
		"example-1":             `accepts spin {` + base + ` 100ms timeout`,
		"example-2":             `accepts spin {"way":"right"} 100ms timeout timeout`,
		"example-3":             `call spin {"label":"zz","way":"right"} => unknown_key`,
		"way/missing":           `call spin {"label":"$$x"} => bad_params`,
		"way/enum-right":        `accepts spin {"label":"$$x","way":"right"} 0s timeout unknown_key`,
		"way/not-in-enum":       `call spin {"label":"$$x","way":"sideways?"} => bad_state`,
		"speed/above-maximum":   `call spin {"label":"$$x","speed":3.5,"way":"left"} => bad_params`,
		"label/too-long":        `needs spicectl; call spin {"label":"$repeat 5 a","way":"left"} => bad_params`,
		"areas/too-few":         `call spin {"areas":[],` + base + ` => bad_params`,
		"areas.0.width/maximum": `accepts spin {"areas":[{"height":1,"width":16384,"x":0,"y":0}],` + base + ` 0s timeout unknown_key`,
	} {
		if got["schema/spin/"+name] != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got["schema/spin/"+name], want)
		}
	}
}

// The generator reasons about the schemas by itself, and the validator is its judge.
func TestCasesAgreeWithTheValidator(t *testing.T) {
	contract := withNewVerb(t)
	for seed := range int64(10) {
		for _, c := range Cases(contract, nil, seed) {
			if seed > 0 && !strings.Contains(c.Name, "/fuzz-") || strings.Contains(c.Name, "/example-") {
				continue
			}
			i := slices.IndexFunc(c.Steps, func(s script.Step) bool { return s.Name == "accepts" || s.Name == "call" })
			if i < 0 {
				continue
			}
			verb, rest, _ := strings.Cut(c.Steps[i].Args, " ")
			params, _, _ := match.Decode(rest)
			params, err := match.Vars{}.Expand(params)
			if err != nil {
				t.Fatal(c.Name, err)
			}
			if err := contract.JSON(contract.Verb[verb].ParamsRef(), []byte(match.Encode(params))); (err == nil) != (c.Steps[i].Name == "accepts") {
				t.Errorf("%s, seed %d: %.200s, but the validator says %v", c.Name, seed, c.Steps[i], err)
			}
		}
	}
}
