package conformance

import (
	"os"
	"strings"
	"testing"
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
