// Package script reads the files that hold the rules and their scenarios. It knows their
// layout, and not what a step does.
package script

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// The levels of a rule.
const (
	Must   = "MUST"
	Should = "SHOULD"
)

// Section is one file.
type Section struct {
	Title string
	Rules []*Rule
}

// Rule is one statement of the protocol.
type Rule struct {
	Name, Level string
	Since       string // the version from which a MUST is one; before it, it is a SHOULD
	Text        string
	Scenarios   []*Scenario
}

// Scenario is one case.
type Scenario struct {
	Name  string
	Rule  *Rule
	Steps []Step
	// The rest is for generated cases.
	Generated bool
	Advisory  bool // a SHOULD, whatever the rule's level
}

// Step is one line of a scenario.
type Step struct {
	Name string // one word, or two where the first is "guest" or "server"
	Args string
}

// NewStep splits a line into its name and arguments.
func NewStep(line string) Step {
	name, args, _ := strings.Cut(line, " ")
	if name == "guest" || name == "server" {
		second, rest, _ := strings.Cut(args, " ")
		name, args = name+" "+second, rest
	}
	return Step{name, strings.TrimSpace(args)}
}

func (s Step) String() string { return strings.TrimSpace(s.Name + " " + s.Args) }

// Load reads every .txt file of a folder, in order of name.
func Load(fsys fs.FS, dir string) ([]*Section, error) {
	files, err := fs.Glob(fsys, dir+"/*.txt")
	if err != nil {
		return nil, err
	}
	p := parser{names: map[string]bool{}}
	for _, file := range files {
		text, err := fs.ReadFile(fsys, file)
		if err != nil {
			return nil, err
		}
		p.section, p.rule, p.scenario = nil, nil, nil
		for i, line := range strings.Split(string(text), "\n") {
			if err := p.line(strings.TrimRight(line, " \t\r")); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
			}
		}
	}
	return p.sections, nil
}

type parser struct {
	sections []*Section
	names    map[string]bool
	section  *Section
	rule     *Rule
	scenario *Scenario
}

var (
	ruleLine     = regexp.MustCompile(`^rule ([a-z0-9-]+) (?:SHOULD|MUST(?: since (\d+\.\d+))?)$`)
	scenarioLine = regexp.MustCompile(`^scenario ([a-z0-9-]+)$`)
)

func (p *parser) line(line string) error {
	text := strings.TrimSpace(line)
	indented := text != line
	title, isSection := strings.CutPrefix(line, "section ")
	rule, scenario := ruleLine.FindStringSubmatch(line), scenarioLine.FindStringSubmatch(line)
	switch {
	case text == "" || text[0] == '#':
	case isSection:
		// Files that give the same title share a section.
		i := slices.IndexFunc(p.sections, func(s *Section) bool { return s.Title == title })
		if i < 0 {
			i, p.sections = len(p.sections), append(p.sections, &Section{Title: title})
		}
		p.section, p.rule, p.scenario = p.sections[i], nil, nil
	case p.section == nil:
		return errors.New(`a file starts with "section TITLE"`)
	case rule != nil:
		p.rule, p.scenario = &Rule{Name: rule[1], Level: strings.Fields(line)[2], Since: rule[2]}, nil
		p.section.Rules = append(p.section.Rules, p.rule)
		return p.claim(p.rule.Name)
	case scenario != nil && p.rule != nil:
		p.scenario = &Scenario{Name: p.rule.Name + "/" + scenario[1], Rule: p.rule}
		p.rule.Scenarios = append(p.rule.Scenarios, p.scenario)
		return p.claim(p.scenario.Name)
	case indented && p.scenario != nil:
		p.scenario.Steps = append(p.scenario.Steps, NewStep(text))
	case indented && p.rule != nil:
		p.rule.Text = strings.TrimSpace(p.rule.Text + " " + text)
	default:
		return fmt.Errorf(`%q is not "rule NAME MUST [since VERSION]", "rule NAME SHOULD", "scenario NAME" after a rule, or indented under one`, line)
	}
	return nil
}

func (p *parser) claim(name string) error {
	if p.names[name] {
		return fmt.Errorf("the name %s is taken", name)
	}
	p.names[name] = true
	return nil
}
