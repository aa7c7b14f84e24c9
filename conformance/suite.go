package conformance

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/spicectl/spicectl/conformance/internal/client"
	"github.com/spicectl/spicectl/conformance/internal/generate"
	"github.com/spicectl/spicectl/conformance/internal/play"
	"github.com/spicectl/spicectl/conformance/internal/script"
	"github.com/spicectl/spicectl/schema"
)

//go:embed scenarios
var scenarios embed.FS

// helloCase takes the blame when a server cannot be greeted at all.
const helloCase = "hello-result/succeeds"

type suite struct {
	contract *client.Contract
	sections []*script.Section
	rules    map[string]*script.Rule
	cases    []*script.Scenario
}

func loadSuite(seed int64) (*suite, error) { return newSuite(schema.FS, seed) }

func newSuite(schemas fs.FS, seed int64) (*suite, error) {
	contract, contractErr := client.NewContract(schemas)
	sections, err := script.Load(scenarios, "scenarios")
	if err = errors.Join(contractErr, err); err != nil {
		return nil, err
	}
	s := &suite{contract: contract, sections: sections, rules: map[string]*script.Rule{}}
	for _, section := range sections {
		for _, rule := range section.Rules {
			s.rules[rule.Name] = rule
			s.cases = append(s.cases, rule.Scenarios...)
		}
	}
	for _, c := range s.cases {
		if unknown := play.Analyse(c).Unknown; unknown != nil {
			return nil, fmt.Errorf("scenario %s: there is no step %q", c.Name, unknown[0])
		}
	}
	s.cases = append(s.cases, generate.Cases(contract, s.rules, seed)...)
	return s, nil
}

func (s *suite) selected(run *regexp.Regexp) ([]*script.Scenario, error) {
	cases := slices.DeleteFunc(slices.Clone(s.cases), func(c *script.Scenario) bool { return run != nil && !run.MatchString(c.Name) })
	if len(cases) == 0 {
		return nil, fmt.Errorf("no case matches %q; --list shows their names", run)
	}
	return cases, nil
}

// Case is one check.
type Case struct {
	Name     string `json:"name"`
	Level    string `json:"level"` // MUST or SHOULD
	Rule     string `json:"rule"`
	RuleText string `json:"rule_text"`
}

func describe(c *script.Scenario) Case {
	return Case{Name: c.Name, Level: c.Rule.Level, Rule: c.Rule.Name, RuleText: c.Rule.Text}
}

// List returns the cases that match run, or all if it is nil, with their levels for a server
// of the latest version.
func List(run *regexp.Regexp) ([]Case, error) {
	s, err := loadSuite(0)
	if err != nil {
		return nil, err
	}
	selected, err := s.selected(run)
	latest := runner{suite: s, hello: play.Hello{Version: s.contract.Version}}
	cases := make([]Case, len(selected))
	for i, c := range selected {
		cases[i] = describe(c)
		cases[i].Level, _ = latest.applies(c)
	}
	return cases, err
}

// applies returns a case's level for this server, and why it must be skipped, if it must.
// A MUST needs the server's version to include the rule and all that the case uses.
func (r *runner) applies(c *script.Scenario) (level, skip string) {
	needs := play.Analyse(c)
	binding := c.Rule.Level == script.Must && !c.Advisory && needs.Name == "" && r.hello.Reaches(cmp.Or(c.Rule.Since, "1.0"))
	input := false
	use := func(name, since string, optional bool, listed []string) {
		binding = binding && r.hello.Reaches(since)
		if !slices.Contains(listed, name) && (optional || !r.hello.Reaches(since)) {
			skip = "the server does not claim " + name
		}
	}
	for _, name := range needs.Verbs {
		if v := r.contract.Verb[strings.ToLower(name)]; v != nil {
			use(v.Name, v.Since, false, r.hello.Methods)
			input = input || v.Effect == schema.Input
		}
	}
	for _, name := range needs.Events {
		if e := r.contract.Event[name]; e != nil {
			use(name, e.Since, e.Optional, r.hello.Events)
		}
	}
	switch {
	case skip != "":
	case needs.Version != "" && !r.hello.Reaches(needs.Version):
		skip = "it needs protocol " + needs.Version
	case needs.Name != "" && needs.Name != r.hello.Name:
		skip = "it holds for " + needs.Name + " alone"
	case needs.Launch && r.Server == nil:
		skip = "it needs the suite to launch the server"
	case input && r.Server == nil && !r.AllowInput:
		skip = "it could change the guest, and --allow-input was not given"
	}
	if binding {
		return script.Must, skip
	}
	return script.Should, skip
}

const rulesPreface = `<!-- Generated from conformance/scenarios by go generate. Do not edit. -->

# The rules

The [schemas](../schema/README.md) give the shape of each line. These rules say the rest. Each has a
stable name, which the cases of the [conformance suite](conformance.md) cite.

spicectl keeps every rule. For another server, a rule is a MUST only where Ryll's protocol text says it
for the version that the server claims, and a SHOULD otherwise. "MUST from 1.3" is a SHOULD for an
earlier version. "spicectl only" marks spicectl's own limits, and rules where Ryll's text prescribes
something else: no other server is held to them.
`

// WriteRules writes every rule as a Markdown page.
func WriteRules(w io.Writer) error {
	s, err := loadSuite(0)
	if err != nil {
		return err
	}
	var page strings.Builder
	page.WriteString(rulesPreface)
	for _, section := range s.sections {
		fmt.Fprintf(&page, "\n## %s\n\n| Rule | Level | Statement |\n|---|---|---|\n", section.Title)
		for _, rule := range section.Rules {
			level := rule.Level
			if rule.Since != "" {
				level += " from " + rule.Since
			}
			general := func(c *script.Scenario) bool { return play.Analyse(c).Name == "" }
			if len(rule.Scenarios) > 0 && !slices.ContainsFunc(rule.Scenarios, general) {
				level += ", spicectl only"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", rule.Name, level, strings.ReplaceAll(rule.Text, "|", `\|`))
		}
	}
	_, err = io.WriteString(w, page.String())
	return err
}
