package play

import (
	"image"
	"strconv"
	"strings"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/match"
)

// more reports whether the step has another argument.
func (s *stage) more() bool { return s.args != "" }

// rest takes all that is left of the step, as written.
func (s *stage) rest() (text string) {
	text, s.args = s.args, ""
	return text
}

func (s *stage) word() string {
	if !s.more() {
		s.failf("the step lacks an argument")
	}
	word, rest, _ := strings.Cut(s.args, " ")
	s.args = strings.TrimSpace(rest)
	return word
}

// flag takes the next word if it is this one.
func (s *stage) flag(word string) bool {
	next, _, _ := strings.Cut(s.args, " ")
	return next == word && s.word() != ""
}

func (s *stage) number() int {
	n, err := strconv.Atoi(s.word())
	s.check(err)
	return n
}

func (s *stage) duration() time.Duration {
	d, err := time.ParseDuration(s.word())
	s.check(err)
	return d
}

// rect takes X Y WIDTH HEIGHT.
func (s *stage) rect() image.Rectangle {
	at := image.Pt(s.number(), s.number())
	return image.Rectangle{at, at.Add(image.Pt(s.number(), s.number()))}
}

// pattern takes a JSON value as written.
func (s *stage) pattern() any {
	value, rest, err := match.Decode(s.args)
	if err != nil {
		s.failf("the step's argument is not JSON: %w", err)
	}
	s.args = rest
	return value
}

// value takes a JSON value, and fills in its variables.
func (s *stage) value() any {
	value, err := s.vars.Expand(s.pattern())
	s.check(err)
	return value
}

func (s *stage) text() string {
	text, ok := s.value().(string)
	if !ok {
		s.failf("the step's argument is not a string")
	}
	return text
}
