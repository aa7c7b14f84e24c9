package conformance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/script"
)

type fault struct {
	target, what string
	mutations    []mutation
}

var faults []fault

// faulty adds a server that does what it says. Every case under target, which is a rule or
// one case, must catch it.
func faulty(target, what string, mutations ...mutation) bool {
	faults = append(faults, fault{target, what, mutations})
	return true
}

func TestFaultyServersAreCaught(t *testing.T) {
	t.Parallel()
	for _, f := range faults {
		t.Run(f.target+"/"+f.what, func(t *testing.T) {
			t.Parallel()
			for _, c := range f.cases(t) {
				if r := f.meet(t, c); !f.caughtBy(c, r) {
					t.Errorf("%s did not catch it as it should (it %s):\n%s", c.Name, r.Status, r.Detail())
				}
			}
		})
	}
}

func (f fault) cases(t *testing.T) (cases []*script.Scenario) {
	for _, c := range theSuite(t).cases {
		if c.Name == f.target || strings.HasPrefix(c.Name, f.target+"/") {
			cases = append(cases, c)
		}
	}
	if cases == nil {
		t.Errorf("the fault %q names %s, which is no rule or case", f.what, f.target)
	}
	return cases
}

func (f fault) marks() *mutant {
	var m mutant
	for _, mutate := range f.mutations {
		mutate(&m)
	}
	return &m
}

// meet runs one case. A fault that hangs is given little time at first, and more if a busy
// machine made an earlier step run out of it.
func (f fault) meet(t *testing.T, c *script.Scenario) (r Result) {
	timeouts := []time.Duration{patience}
	if marks := f.marks(); marks.hangs != "" {
		timeouts = []time.Duration{500 * time.Millisecond, 3 * time.Second, patience}
	} else if marks.hasty {
		timeouts = slices.Repeat(timeouts, 20)
	}
	for _, timeout := range timeouts {
		run := &runner{suite: theSuite(t), hello: ourHello(t), Options: Options{Server: mutated(f.mutations...), Strict: true, Timeout: timeout}}
		w := worker{runner: run}
		r = w.runCase(t.Context(), c)
		if w.discard(); f.caughtBy(c, r) {
			break
		}
	}
	return r
}

// caughtBy wants a failure for the case's own rule, at one of its steps, and by running out
// of time only where the fault says so.
func (f fault) caughtBy(c *script.Scenario, r Result) bool {
	if r.Status != Failed || r.Rule != c.Rule.Name || r.Step == "" {
		return false
	}
	if step := f.marks().hangs; step != "" {
		return strings.HasPrefix(r.Step, step)
	}
	return !strings.Contains(r.Reason, "timed out")
}

// Were the mutant itself at fault, the catches above would prove nothing.
func TestMutantWithNoFaultPasses(t *testing.T) {
	var targets []string
	for _, f := range faults {
		targets = append(targets, f.target)
	}
	report := mustRun(t, Options{Server: mutated(), Run: under(targets...), Strict: true, Timeout: patience})
	if report.Count(Passed) != len(report.Results) {
		t.Error(text(report))
	}
}

func TestEveryRuleAndScenarioHasAFault(t *testing.T) {
	s := theSuite(t)
	caught := map[*script.Scenario]bool{}
	for _, f := range faults {
		for _, c := range f.cases(t) {
			caught[c] = true
		}
	}
	for _, c := range s.cases {
		if !c.Generated && !caught[c] {
			t.Errorf("the scenario %s has no faulty server to catch", c.Name)
		}
	}
	for _, rule := range s.rules {
		if !slices.ContainsFunc(s.cases, func(c *script.Scenario) bool { return c.Rule == rule && caught[c] }) {
			t.Errorf("no faulty server breaks the rule %s", rule.Name)
		}
	}
}
