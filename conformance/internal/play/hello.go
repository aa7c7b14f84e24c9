package play

import (
	"fmt"
	"slices"
)

// Hello is what a server says of itself.
type Hello struct {
	Name, Version   string
	Methods, Events []string
}

// Greet starts the server if need be, and asks it what it has.
func Greet(set Setting) (hello Hello, err error) {
	s := newStage(set)
	defer s.hangUp()
	err = s.try(func(s *stage) {
		if s.Host != nil {
			s.check(s.Host.Start())
			s.check(s.Host.Listening())
		}
		s.dial()
		hello = s.hello()
		s.finish()
	})
	return hello, err
}

// Reaches reports whether the server claims a version. The empty one is spicectl's own
// additions, which no version includes.
func (h Hello) Reaches(version string) bool {
	parse := func(text string) []int {
		parts := make([]int, 2)
		_, _ = fmt.Sscanf(text, "%d.%d", &parts[0], &parts[1]) // the schemas vouch for the form
		return parts
	}
	return version != "" && slices.Compare(parse(h.Version), parse(version)) >= 0
}

func (s *stage) hello() Hello {
	result := s.result("hello", map[string]any{"client_name": "spicectl-conformance", "protocol_version": "1.0"})
	names := func(key string) (list []string) {
		for _, name := range result[key].([]any) {
			list = append(list, name.(string))
		}
		return list
	}
	return Hello{
		Name: result["server_name"].(string), Version: result["protocol_version"].(string),
		Methods: names("supported_methods"), Events: names("supported_events"),
	}
}

func (s *stage) listsComplete() {
	s.dial()
	hello := s.hello()
	for _, v := range s.Contract.Verbs {
		if hello.Reaches(v.Since) && !slices.Contains(hello.Methods, v.Name) {
			s.failf("supported_methods lacks %s, a verb of %s", v.Name, v.Since)
		}
	}
	for _, e := range s.Contract.Events {
		if hello.Reaches(e.Since) && !e.Optional && !slices.Contains(hello.Events, e.Name) {
			s.failf("supported_events lacks %s, an event of %s", e.Name, e.Since)
		}
	}
}
