package conformance

import "strings"

// laterReplies is replies, but spares the first connection that matches: on that one the
// suite waits for the guest.
func laterReplies(expr, with string) mutation {
	return func(m *mutant) {
		var first *pipe
		onReply(expr, func(p *pipe, line string) string {
			if first == nil {
				first = p
			}
			if p == first {
				return line
			}
			return replace(expr, with)(p, line)
		})(m)
	}
}

const helloResult = `"ok":true,"result":{"server_name":"x","protocol_version":"1.0","supported_methods":[],"supported_events":[]}`

var _ = []bool{
	faulty("server-lines", "pretty-prints", laterReplies(`"spice_connected"`, "\n\"spice_connected\"")),
	faulty("server-lines", "writes Latin-1", laterReplies(`"spice_connected"`, "\"caf\xe9\":1,\"spice_connected\"")),
	faulty("server-lines", "joins two objects", laterReplies(`^.*"spice_connected".*$`, "$0$0")),
	faulty("server-schema", "quotes a number", laterReplies(`"width":(\d+)`, `"width":"$1"`)),
	faulty("server-schema", "leaves out ok", laterReplies(`"ok":true,(.*"spice_connected")`, `$1`)),
	faulty("line-framing/split", "takes a read for a line", requests(`"status", `, "\"sta\ntus\", ")),
	faulty("line-framing/joined", "handles one line of each read", hangs("reply b"), onRequest(`"id": "b"`, drop)),
	faulty("line-framing/empty-lines", "refuses an empty line", requests(`^$`, "?")),
	faulty("line-crlf", "chokes on CR", requests("\r$", "?")),
	faulty("line-not-request", "closes", onReply(`^\{"ok":false.*bad_params`, hangUp)),
	faulty("line-not-request", "has another code", replies(`^(\{"ok":false.*)bad_params`, "${1}internal_error")),
	faulty("line-readable-id", "leaves the id out", replies(`^\{"id":"a",`, "{")),
	faulty("line-utf8", "closes", onReply(`^\{"ok":false.*bad_params`, hangUp)),
	faulty("line-limit", "closes without a word", onReply(`bad_params`, drop)),

	faulty("schema/id/past-float", "refuses a large id", onRequest(`9007199254740993`, func(p *pipe, _ string) string {
		p.toClient(`{` + refusal("bad_params") + `}`)
		return ""
	})),
	faulty("schema/id/digits", "refuses a string id", requests(`"id": "007"`, `"id": null`)),
	faulty("id-range", "has another code", replies(`^(\{"ok":false.*)bad_params`, "${1}internal_error")),
	faulty("one-reply", "answers twice", onReply(`^\{"id":"a"`, twice)),
	faulty("one-reply", "changes the id", replies(`^\{"id":"c"`, `{"id":"C"`)),
	faulty("request-order", "lets a request overtake", swaps(`"id":"a"`, `"id":"b"`)),
	faulty("unknown-method", "has another code", replies(`unknown_method`, `not_implemented`)),
	faulty("unknown-method", "ignores case", requests(`STATUS`, `status`)),
	faulty("params-object", "takes anything for no params", requests(`"params": .*`, `"params": {"events": []}}`)),
	faulty("params-absent", "requires an object", requests(`"status"(,"params":null)?\}`, `"status","params":1}`)),
	faulty("schema/send_key/state/enum-down", "lacks a state", requests(`"down"`, `"dawn"`)),
	faulty("schema/paste/char_delay_ms/maximum", "has a signed delay", requests(`4294967295`, `-1`)),
	faulty("schema/paste/example-1", "is not implemented", answers(`"paste"`, refusal("not_implemented"))),
	faulty("schema/send_key/scancode/above-maximum", "wraps the scancode", requests(`65536`, `28`)),
	faulty("schema/send_key/scancode/wrong-scalar", "takes a string for a number", requests(`"28"`, `28`)),
	faulty("schema/send_key/state/missing", "has a default state", requests(`"scancode":28\}`, `"scancode":28,"state":"up"}`)),
	faulty("schema/send_key/state/not-in-enum", "has one code for all", replies(`bad_state`, `bad_params`)),
	faulty("schema/screenshot/format/null", "refuses null", requests(`"format":null`, `"format":0`)),
	faulty("schema/send_key/state/upper-case-key", "ignores the case of keys", onRequest(`STATE`, func(_ *pipe, line string) string { return strings.ToLower(line) })),
	faulty("unknown-fields", "refuses them in the envelope", answers(`"jsonrpc"`, refusal("bad_params"))),
	faulty("schema/paste/unknown-field", "refuses them in params", answers(`from_a_later_version`, refusal("bad_params"))),
	faulty("error-names-field", "names no rule", replies(`"message":".*surface_id.*"`, `"message":"bad surface_id"`)),
	faulty("schema/paste/text/named-in-error", "names no field", replies(`"message":".*"`, `"message":"invalid type"`)),

	faulty("hello-result/succeeds", "claims 2.0", replies(`"protocol_version":"1\.`, `"protocol_version":"2.`)),
	faulty("hello-result/lists", "lacks a verb", replies(`"paste",`, ``)),
	faulty("hello-result/lists", "lacks an event", replies(`"dropped",`, ``)),
	faulty("hello-first", "needs no hello", func(m *mutant) {
		m.opened = append(m.opened, func(p *pipe) { p.inject("hello", `{"client_name":"","protocol_version":"1.0"}`) })
	}),
	faulty("hello-first/recovers", "closes", onReply(`no_hello_yet`, hangUp)),
	faulty("version-form", "takes a bare major", requests(`"protocol_version":"1"`, `"protocol_version":"1.0"`)),
	faulty("version-major", "takes any major", requests(`"protocol_version":"[02]\.`, `"protocol_version":"1.`)),
	faulty("version-major", "stays open", hangs("closed"), answers(`"protocol_version":"[02]\.`, refusal("protocol_version_mismatch"))),
	faulty("version-message", "names neither", replies(`"message":".*"`, `"message":"wrong version"`)),
	faulty("version-minor", "refuses a later minor", requests(`1\.999`, `2.0`)),
	faulty("version-minor", "echoes the client's", answers(`1\.999`, strings.Replace(helloResult, "1.0", "1.999", 1))),
	faulty("hello-again", "forgets the subscriptions", precedes(`"again"`, "unsubscribe", `{"events":["agent_connected"]}`)),
}
