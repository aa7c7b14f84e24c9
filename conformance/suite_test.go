package conformance

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/internal/play"
)

func TestRulesPageIsCurrent(t *testing.T) {
	var want strings.Builder
	if err := WriteRules(&want); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../docs/rules.md"); err != nil || string(got) != want.String() {
		t.Errorf("docs/rules.md is stale (%v); run go generate ./conformance", err)
	}
}

func TestSharesNoCodeWithOurServer(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".", "../cmd/spicectl-conformance").Output()
	if err != nil || !strings.Contains(string(out), "/schema\n") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	if strings.Contains(string(out), "/pkg/control") {
		t.Errorf("the suite depends on pkg/control:\n%s", out)
	}
}

func TestEachCaseHasAStableNameAndARule(t *testing.T) {
	other, err := loadSuite(2)
	if err != nil {
		t.Fatal(err)
	}
	seen, reseeded := map[string]bool{}, false
	for i, c := range theSuite(t).cases {
		if seen[c.Name] || c.Name != other.cases[i].Name || !knownLine.MatchString(c.Name+": why") {
			t.Errorf("the name %q is taken, depends on the seed or cannot be listed as known", c.Name)
		}
		if seen[c.Name] = true; c.Rule.Text == "" || len(c.Steps) == 0 {
			t.Errorf("%s has no steps, or its rule no text", c.Name)
		}
		reseeded = reseeded || !slices.Equal(c.Steps, other.cases[i].Steps)
	}
	if !reseeded {
		t.Error("the seed changes no request")
	}
}

func TestLevelsFollowTheServersClaims(t *testing.T) {
	for _, c := range []struct {
		name, version, listed string
		level, skip           string
	}{
		{"hello-first/recovers", "1.0", "", "MUST", ""},
		{"line-crlf/crlf", "1.5", "", "SHOULD", ""},
		{"socket-other-file/regular-file", "1.2", "", "SHOULD", ""},
		{"socket-other-file/regular-file", "1.5", "", "MUST", ""},
		{"socket-other-file/regular-file", "1.10", "", "MUST", ""},
		{"key-extended/left", "1.1", "", "SHOULD", "it needs protocol 1.2"},
		{"drawn-each/three-draws", "1.0", "", "SHOULD", "the server does not claim surface_drawn"},
		{"drawn-each/three-draws", "1.0", "surface_drawn", "SHOULD", ""},
		{"drawn-each/three-draws", "1.1", "", "MUST", ""},
		{"schema/resize/width/missing", "1.2", "", "SHOULD", "the server does not claim resize"},
		{"schema/resize/width/missing", "1.3", "", "MUST", ""},
		{"schema/press/keys/missing", "1.5", "", "SHOULD", "the server does not claim press"},
		{"schema/press/keys/missing", "1.5", "press", "SHOULD", ""},
		{"schema/send_key/scancode/above-maximum", "1.0", "", "MUST", ""},
		{"schema/paste/text/too-long", "1.5", "", "SHOULD", "it holds for spicectl alone"},
	} {
		hello := play.Hello{Name: "other", Version: c.version, Methods: []string{c.listed}, Events: []string{c.listed}}
		r := runner{suite: theSuite(t), hello: hello, Options: Options{Server: mutated()}}
		cases, err := r.selected(under(c.name))
		if err != nil {
			t.Fatal(err)
		}
		if level, skip := r.applies(cases[0]); level != c.level || skip != c.skip {
			t.Errorf("%+v: got %s, %q", c, level, skip)
		}
	}
}
