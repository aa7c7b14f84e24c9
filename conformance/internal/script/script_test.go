package script

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const sample = "section S\n# why\nrule a MUST since 1.3\n  One\n  two.\nscenario x\n  guest keys 1E 9E\r\n  close\n"

func load(files ...string) ([]*Section, error) {
	fsys := fstest.MapFS{}
	for i, text := range files {
		fsys["d/"+string(rune('a'+i))+".txt"] = &fstest.MapFile{Data: []byte(text)}
	}
	return Load(fsys, "d")
}

func TestLoad(t *testing.T) {
	sections, err := load(sample, "section S\nrule b SHOULD\n  Three.")
	if err != nil || len(sections) != 1 || len(sections[0].Rules) != 2 {
		t.Fatal(sections, err)
	}
	rule := sections[0].Rules[0]
	if rule.Level != Must || rule.Since != "1.3" || rule.Text != "One two." || rule.Scenarios[0].Name != "a/x" ||
		!slices.Equal(rule.Scenarios[0].Steps, []Step{{"guest keys", "1E 9E"}, {"close", ""}}) {
		t.Errorf("got %+v and %+v", rule, rule.Scenarios[0])
	}
}

func TestLoadNamesTheLineAtFault(t *testing.T) {
	for second, want := range map[string]string{
		"rule b MUST":                 "d/b.txt:1: a file starts with",
		"section T\nrule a SHOULD":    "d/b.txt:2: the name a is taken",
		"section T\nrule b MAY":       "d/b.txt:2: ",
		"section T\n\nscenario first": "d/b.txt:3: ",
	} {
		if _, err := load(sample, second); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", second, err, want)
		}
	}
}
