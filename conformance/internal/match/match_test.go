package match

import (
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, value, differs string }{
		{`{"a": 1}`, `{"a": 1.0, "b": 2}`, ""},
		{`{"a": {"b": 1}}`, `{"a": {"b": "1"}}`, `a.b is "1"; expected 1`},
		{`{"a": null}`, `{}`, "a is missing"},
		{`{"a": "$absent"}`, `{"a": null}`, "no such key"},
		{`{"a": "$absent", "b": "$any"}`, `{"b": []}`, ""},
		{`{}`, `[]`, "an object"},
		{`9007199254740993`, `9007199254740992`, "expected 9007199254740993"},
		{`[1, 2]`, `[1, 2, 3]`, "expected [1,2]"},
		{`[1, "$..."]`, `[1, 2, 3]`, ""},
		{`[1, "$..."]`, `[]`, "expected"},
		{`[]`, `null`, "expected []"},
		{`{"$has": {"a": 2}}`, `[{"a": 1}, {"a": 2}]`, ""},
		{`{"$has": 3}`, `[1]`, "a list with 3"},
		{`{"$or": [1, 2]}`, `3`, "one of"},
		{`["$=n", "$n", "$>n", "$>=n", "$<=n", "$<n"]`, `[5, 5, 6, 5, 5, 4]`, ""},
		{`["$=n", "$>n"]`, `[5, 5]`, "[1] is 5; expected > 5"},
		{`"$>=0"`, `"1"`, "expected >= 0"},
		{`"$~^a+$"`, `"aab"`, "text that matches"},
		{`"$repeat 3 ab"`, `"ababab"`, ""},
		{`"$$any"`, `"x"`, `expected "$any"`},
		{`"$typo"`, `"x"`, "has not saved $typo"},
	} {
		pattern, _, _ := Decode(c.pattern)
		value, _, _ := Decode(c.value)
		err := Vars{}.Match(pattern, value)
		if (err == nil) != (c.differs == "") || err != nil && !strings.Contains(err.Error(), c.differs) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
