package conformance

const copiedEvent = `"event":"clipboard_changed"`

// outlivesMigration takes a migration for no reason to end.
func outlivesMigration(m *mutant) { m.args = append(m.args, "--reconnect") }

var _ = []bool{
	faulty("clipboard-offered", "sends Latin letters only", hangs("guest clipboard"), requests(`[üñ]`, `?`)),
	faulty("clipboard-held", "needs an agent", answers(`"clipboard_set"`, refusal("agent_not_connected"))),
	faulty("clipboard-held", "keeps the first text", hangs("guest clipboard"), answers(`"second"`, emptyResult)),
	faulty("clipboard-last/set", "takes empty text for none", replies(`"text":""`, `"text":null`)),
	faulty("clipboard-last/copied", "starts with empty text", replies(`"text":null`, `"text":""`)),
	faulty("clipboard-changed", "counts characters", replies(`"bytes":4`, `"bytes":3`)),
	faulty("clipboard-changed", "announces each copy twice", onReply(copiedEvent, twice)),
	faulty("clipboard-no-echo", "announces its own text", onRequest(`"clipboard_set"`, func(p *pipe, line string) string {
		p.toClient(`{` + copiedEvent + `,"data":{"bytes":4}}`)
		return line
	})),
	faulty("clipboard-limit", "counts characters", succeeds("bad_params")),

	faulty("resize-rounded", "returns the size as given", replies(`"width":(640|8)\b`, `"width":647`)),
	faulty("resize-held", "keeps the first size", answers(`"width":480`, `"ok":true,"result":{"width":480,"height":320}`)),

	faulty("session-state-last", "closes without a word", onReply(`"event":"session_state"`, drop)),
	faulty("session-state-up", "announces it twice", onReply(`"event":"session_state"`, twice)),
	faulty("session-migrated", "keeps running", hangs("closed"), outlivesMigration),
	faulty("status-details/frame", "never counts", hangs("until"), replies(`"frame":\d+`, `"frame":1`)),
	faulty("status-details/mouse-mode", "keeps the first mode", hangs("until"), replies(`"relative"`, `"absolute"`)),
	faulty("status-details/locks", "keeps the first lights", hangs("until"), replies(`"caps":true`, `"caps":false`)),
	faulty("status-details/channels", "hides a failure", hangs("until"), replies(`"failed"`, `"connected"`)),
}
