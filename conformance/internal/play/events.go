package play

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/client"
	"github.com/spicectl/spicectl/conformance/internal/match"
)

// The steps that read.
var (
	_ = define("expect", func(s *stage) {
		pattern := s.pattern()
		s.check(s.vars.Match(pattern, s.take("a line", func(*client.Line) bool { return true }).Value))
	})
	_ = define("event", func(s *stage) {
		name, pattern := s.word(), s.data()
		s.check(s.vars.Match(pattern, s.take(name, named(name)).Value))
	})
	_ = define("no-event", func(s *stage) { s.none(s.word(), named) })
	_ = define("no-reply", func(s *stage) {
		s.none(s.word(), func(label string) func(*client.Line) bool { return answers(match.Encode(label)) })
	})
	_ = define("tally", (*stage).tally)
)

func named(event string) func(*client.Line) bool {
	return func(l *client.Line) bool { return l.Event == event }
}

// data takes the optional pattern of an event's data.
func (s *stage) data() any {
	if !s.more() {
		return map[string]any{}
	}
	return map[string]any{"data": s.pattern()}
}

// none checks that a line has not come, nor comes in the optional time.
func (s *stage) none(name string, pick func(string) func(*client.Line) bool) {
	quiet := 50 * time.Millisecond
	if s.more() {
		quiet = s.duration()
	}
	s.barrier()
	_, err := s.conn().Take(time.Now().Add(quiet), pick(name))
	if err == nil {
		s.failf("%s came; expected none", name)
	}
	if !errors.Is(err, client.ErrTimeout) {
		s.check(err)
	}
}

// tally EVENT N [PATTERN] reads until those delivered and those reported dropped make N, no more, and
// saves both counts.
func (s *stage) tally() {
	name, produced, pattern := s.word(), int64(s.number()), s.data()
	var delivered, dropped int64
	counts := func(l *client.Line) bool { return l.Event == name || l.Event == "dropped" }
	sum := func() string { return fmt.Sprintf("%d delivered and %d dropped", delivered, dropped) }
	count := func(l *client.Line) {
		if l.Event == name {
			delivered++
			s.check(s.vars.Match(pattern, l.Value))
			return
		}
		n, _ := l.Value["data"].(map[string]any)["count"].(json.Number).Int64()
		if dropped += n; n == 0 {
			s.failf("dropped came with nothing to report")
		}
	}
	for delivered+dropped < produced {
		count(s.take(fmt.Sprintf("the rest of %d events, after %s", produced, sum()), counts))
	}
	s.barrier()
	if extra, err := s.conn().Take(time.Now().Add(20*time.Millisecond), counts); err == nil {
		count(extra)
	} else if !errors.Is(err, client.ErrTimeout) {
		s.check(err)
	}
	if delivered+dropped != produced {
		s.failf("%s, but %d were produced", sum(), produced)
	}
	s.vars["delivered"], s.vars["dropped"] = match.Number(delivered), match.Number(dropped)
}
