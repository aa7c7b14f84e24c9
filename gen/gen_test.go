package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/spicectl/spicectl/schema"
)

func TestOutputsAreFresh(t *testing.T) {
	files, err := generate(schema.FS)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join("..", name)); !bytes.Equal(got, want) {
			t.Errorf("%s is stale: run go generate ./...", name)
		}
	}
	if bytes.Contains(files["schema/catalogue.json"], []byte("$ref")) {
		t.Error("the catalogue holds a $ref")
	}
}

// withFixtures is the real schemas and testdata's, where old is replaced in one file.
func withFixtures(t *testing.T, file, old, replacement string) fs.FS {
	all := fstest.MapFS{}
	for _, fsys := range []fs.FS{schema.FS, os.DirFS("testdata")} {
		names, _ := fs.Glob(fsys, "*/*.json")
		for _, name := range append(names, "errors.json") {
			if text, err := fs.ReadFile(fsys, name); err == nil {
				all[name] = &fstest.MapFile{Data: text}
			}
		}
	}
	if !bytes.Contains(all[file].Data, []byte(old)) {
		t.Fatalf("%s does not hold %s", file, old)
	}
	all[file].Data = bytes.Replace(all[file].Data, []byte(old), []byte(replacement), 1)
	return all
}

func TestNewVerbReachesEveryOutput(t *testing.T) {
	files, err := generate(withFixtures(t, "verbs/ring.json", "", ""))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if !bytes.Contains(text, []byte(`"ring"`)) && !bytes.Contains(text, []byte("Ring")) {
			t.Errorf("%s lacks the new verb", name)
		}
	}
}

func TestRefusals(t *testing.T) {
	const verb, event = "verbs/ring.json", "events/rang.json"
	for _, c := range []struct{ file, old, new, want string }{
		{verb, `"maximum": 9`, `"maximun": 9`, `unknown object member name "maximun"`},
		{verb, `"title": "ring"`, `"title": "bell"`, "not the file's name"},
		{verb, `"result": {"type"`, `"reply": {"type"`, "needs the properties params and result"},
		{verb, `types/region.json`, `types/nowhere.json`, `$ref "../types/nowhere.json"`},
		{verb, `../types/region.json`, `ring.json`, "leads back to itself"},
		{verb, `"description": "Rings the bell.",`, ``, "it has no description"},
		{verb, `"x-effect": "input"`, `"x-effect": "input", "x-since": "one"`, "is not a version"},
		{verb, `"x-effect": "input"`, `"x-effect": "loud"`, "x-effect"},
		{verb, `"x-effect": "input"`, `"x-effect": "input", "x-outcome": {"success": "rang"}`, "not an event with a request_id"},
		{verb, `{"bad_state": "No such tone."`, `{"cracked": "It is.", "bad_state": "No."`, "cracked is not in errors.json"},
		{verb, `{"enum": "bad_state"}`, `{"enum": "timeout"}`, "params.tone gives timeout"},
		{verb, `"maxItems": 3`, `"maxItems": 3, "x-level": {"maxItems": "MAY"}`, "not SHOULD or OURS"},
		{verb, `"maxItems": 3`, `"minItems": 0`, "without maxItems"},
		{verb, `"items": {"type": "boolean"}`, `"minItems": 0`, "without items"},
		{verb, `"items": {"type": "boolean"}`, `"items": {}`, "no known type"},
		{verb, `"items": {"type": "boolean"}`, `"items": {"type": ["boolean", "string"]}`, "several types"},
		{verb, `"items": {"type": "boolean"}`, `"items": {"type": "object", "additionalProperties": {"type": "string"}}`, "is a map"},
		{verb, `"items": {"type": "boolean"}`, `"items": {"type": ["boolean", "null"]}`, "may hold null"},
		{verb, `"maxItems": 3`, `"maxItems": 3, "anyOf": [{"minimum": 1, "maximum": 2}]`, "is not an integer"},
		{verb, `{"enum": "bad_state"}`, `{"type": "bad_state"}`, "only enum may have one"},
		{verb, `, "maximum": 9`, ``, "without both bounds"},
		{verb, `"maximum": 9`, `"maximum": 9, "anyOf": [{"minimum": 1}]`, "not a list of ranges"},
		{verb, `"maximum": 9`, `"maximum": 9, "x-axis": "z"`, "x-axis"},
		{verb, `"maximum": 9`, `"maximum": 9, "enum": [1]`, "other than strings"},
		{verb, `"title": "tone", `, ``, "params.tone needs a title"},
		{verb, `"title": "tone"`, `"title": "key_state"`, "already names another type"},
		{verb, `"high", null]`, `"high"]`, "null in both type and enum"},
		{verb, `"default": "low"`, `"default": "mid"`, "the default of params.tone is invalid"},
		{verb, `"required": ["times"]`, `"required": []`, "params.times must be required or accept null"},
		{verb, `"required": ["times"]`, `"required": ["times", "volume"]`, "requires volume"},
		{verb, `"description": "How often.", `, ``, "params.times has no description"},
		{verb, `"pattern": {`, `"thePattern": {`, "thePattern is not in snake_case"},
		{verb, `"result": {"type": "object"`, `"result": {"type": "string"`, "result is not a plain object"},
		{verb, `"params": {"times": 2}`, `"params": {"times": 12}`, "example 1: params is invalid"},
		{verb, `"result": {}}`, `"result": []}`, "example 1: result is invalid"},
		{verb, `, "result": {}}`, `}`, "needs a result or an error"},
		{verb, `"result": {}}`, `"error": {"code": "busy"}}`, "example 1 gives busy"},
		{verb, `"description": "Twice.", `, ``, "example 1 has no description"},
		{event, `"droppable"`, `"soon"`, "x-delivery"},
		{event, `[{"loud": true}]`, `[]`, "no examples"},
		{event, `[{"loud": true}]`, `[{"loud": 1}]`, "example 1 is invalid"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			_, err := generate(withFixtures(t, c.file, c.old, c.new))
			if err == nil || !strings.Contains(err.Error(), c.file+": ") || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
