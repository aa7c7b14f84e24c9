// Package play carries out the steps of one scenario. A file adds steps with define.
// It knows the server and the guest of that scenario, and nothing of selecting or grading cases.
package play

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/client"
	"github.com/spicectl/spicectl/conformance/internal/host"
	"github.com/spicectl/spicectl/conformance/internal/match"
	"github.com/spicectl/spicectl/conformance/internal/script"
)

// Setting is where a scenario plays.
type Setting struct {
	Contract *client.Contract
	Socket   string
	Host     *host.Host // nil when attached to a running server
	Timeout  time.Duration
	Log      *client.Transcript
}

// stage is a scenario in progress.
type stage struct {
	Setting
	args     string // what the step has not read yet
	vars     match.Vars
	clients  map[string]*client.Conn
	current  string
	requests int
	scratch  map[string]any // what a family of steps remembers
}

var steps = map[string]func(*stage){}

// define adds a step. One whose name starts with "guest" or "server" needs launch mode.
func define(name string, do func(*stage)) bool {
	steps[name] = do
	return true
}

// failure unwinds a step, as FailNow does a test, so that steps read as straight lines.
type failure struct{ error }

func (s *stage) failf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func (s *stage) check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func (s *stage) try(do func(*stage)) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	do(s)
	return nil
}

func newStage(set Setting) *stage {
	return &stage{Setting: set, vars: match.Vars{}, clients: map[string]*client.Conn{}, scratch: map[string]any{}}
}

// Play runs a scenario, and returns why it failed and at which step, if at one.
func Play(set Setting, scenario *script.Scenario) (at string, err error) {
	s := newStage(set)
	defer s.hangUp()
	needs := Analyse(scenario)
	for _, step := range scenario.Steps {
		if !needs.startsServer && step.Name != "needs" && step.Name != "guest with" {
			if err := s.try((*stage).launch); err != nil {
				return "", err
			}
		}
		at := client.Printable(step.String())
		if launches(step) {
			s.Log.Add("--", at)
		}
		s.args = step.Args
		if err := s.try(steps[step.Name]); err != nil {
			return at, err
		}
		if s.args != "" {
			return at, fmt.Errorf("the step takes no argument %q", s.args)
		}
	}
	if err := s.try((*stage).finish); err != nil || needs.endsServer {
		return "", err
	}
	// A server that the case has killed or wedged fails this case, not the next.
	s.Log = &client.Transcript{}
	if err := s.try((*stage).finishAfresh); err != nil {
		return "", fmt.Errorf("the server does not serve the next client: %w", err)
	}
	return "", nil
}

// finish judges whatever else the server has to say, and lets it see every client leave.
func (s *stage) finish() {
	const linger = 100 * time.Millisecond // for a server that does not take a half-close as a close
	for name, c := range s.clients {
		c.CloseWrite()
		_, err := c.Take(time.Now().Add(linger), func(*client.Line) bool { return false })
		c.Close()
		delete(s.clients, name)
		if !errors.Is(err, client.ErrClosed) && !errors.Is(err, client.ErrTimeout) {
			s.check(err)
		}
	}
}

func (s *stage) finishAfresh() {
	s.conn()
	s.finish()
}

func (s *stage) hangUp() {
	for _, c := range s.clients {
		c.Close()
	}
}

func (s *stage) deadline() time.Time { return time.Now().Add(s.Timeout) }

// eventually repeats a check until it passes.
func (s *stage) eventually(check func() error) {
	for deadline := s.deadline(); ; time.Sleep(5 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			s.failf("%w: %w", client.ErrTimeout, err)
		}
	}
}

// Needs is what a scenario asks of a server and of the run.
type Needs struct {
	Verbs, Events []string
	Version       string
	Name          string // the one server that it holds for
	Launch        bool
	Unknown       []string // steps that do not exist

	startsServer, endsServer bool
}

var rawMethod = regexp.MustCompile(`(?i)method\\?":\s*\\?"(\w+)`)

func launches(step script.Step) bool {
	return strings.HasPrefix(step.Name, "guest ") || strings.HasPrefix(step.Name, "server ")
}

// Analyse reads a scenario's needs from its steps.
func Analyse(scenario *script.Scenario) Needs {
	var n Needs
	for _, step := range scenario.Steps {
		first, rest, _ := strings.Cut(step.Args, " ")
		n.Launch = n.Launch || launches(step)
		if steps[step.Name] == nil {
			n.Unknown = append(n.Unknown, step.Name)
		}
		switch step.Name {
		case "call", "until", "accepts":
			n.Verbs = append(n.Verbs, first)
		case "start":
			verb, _, _ := strings.Cut(rest, " ")
			n.Verbs = append(n.Verbs, verb)
		case "send", "write":
			for _, m := range rawMethod.FindAllStringSubmatch(step.Args, -1) {
				n.Verbs = append(n.Verbs, m[1])
			}
		case "event", "no-event", "tally":
			n.Events = append(n.Events, first)
		case "needs":
			n.add(strings.Fields(step.Args))
		case "server launch":
			n.startsServer = true
		case "server start":
			n.startsServer, n.endsServer = true, true
		case "server exits", "server leaves", "guest disconnect":
			n.endsServer = true
		}
	}
	slices.Sort(n.Verbs)
	n.Verbs = slices.Compact(n.Verbs)
	return n
}

func (n *Needs) add(words []string) {
	for _, word := range words {
		switch {
		case word == "spicectl":
			n.Name = word
		case word == "launch":
			n.Launch = true
		case strings.Contains(word, "."):
			n.Version = word
		default: // a verb or an event: whichever the schemas have
			n.Verbs, n.Events = append(n.Verbs, word), append(n.Events, word)
		}
	}
}

var _ = define("needs", func(s *stage) { s.args = "" })
