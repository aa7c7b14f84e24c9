package client

import (
	"errors"
	"testing"

	"github.com/spicectl/spicectl/schema"
)

// The rule that each line breaks, after a status request and a subscription to latency.
var verdicts = map[string]string{
	`{"id":1,"ok":true,"result":{"spice_connected":true,"agent_connected":false,"surfaces":[],"more":1}}`: "",
	`{"id":1,"ok":false,"error":{"code":"a_code_of_its_own","message":""}}`:                               "",
	`{"event":"latency","data":{"sample_ms":1,"wallclock_us":1}}`:                                         "",
	`{"event":"dropped","data":{"count":1}}`:                                                              "",
	``:                                                                                                    RuleLines,
	`[]`:                                                                                                  RuleLines,
	`{"id":1,"ok":true,"result":{}}`:                                                                      RuleSchema,
	`{"id":1,"id":1,"ok":false,"error":{"code":"x","message":""}}`: RuleSchema,
	`{"event":"latency","data":{"sample_ms":-1,"wallclock_us":1}}`: RuleSchema,
	`{"event":7,"data":{}}`:            RuleSchema,
	`{"id":"1","ok":true,"result":{}}`: RuleOneReply,
	`{"event":"weather","data":{}}`:    RuleSubscribed,
}

func FuzzJudge(f *testing.F) {
	contract, err := NewContract(schema.FS)
	if err != nil {
		f.Fatal(err)
	}
	for line := range verdicts {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		j := newJudge(contract)
		j.sent(`{"id":1,"method":"status"}` + "\n" + `{"id":2,"method":"subscribe","params":{"events":["latency"]}}` + "\n")
		_, err := j.received([]byte(line))
		violation, broke := errors.AsType[*Violation](err)
		want, known := verdicts[line]
		if err != nil && !broke || known && (broke != (want != "") || broke && violation.Rule != want) {
			t.Errorf("%q: got %#v, want a breach of %q", line, err, want)
		}
	})
}
