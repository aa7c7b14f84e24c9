package conformance

import (
	"bytes"
	"encoding/binary"
	"time"
)

// unpacedKeys answers each send_key itself, and writes a press of Left to the guest at once.
func unpacedKeys(m *mutant) {
	const inputs, keyDown, keyUp = 3, 101, 102
	tap := tapSpice(m)
	onRequest(`"send_key"`, func(_ *pipe, line string) string {
		tap.send(inputs, keyDown, binary.LittleEndian.AppendUint32(nil, 0x4BE0))
		tap.send(inputs, keyUp, binary.LittleEndian.AppendUint32(nil, 0xCBE0))
		return line
	})(m)
	answers(`"send_key"`, emptyResult)(m)
}

// unpacedPaste answers a paste itself, and writes all its letters to the guest at once.
func unpacedPaste(m *mutant) {
	const inputs, scancodes = 3, 104
	tap := tapSpice(m)
	onRequest(`"paste"`, func(_ *pipe, line string) string {
		tap.send(inputs, scancodes, bytes.Repeat([]byte{0x1E, 0x9E}, 300))
		return line
	})(m)
	answers(`"paste"`, emptyResult)(m)
}

func pasteDelay(ms string) mutation {
	return requests(`"method":"paste","params":\{("char_delay_ms":\d+,)?`, `"method":"paste","params":{"char_delay_ms":`+ms+`,`)
}

var _ = []bool{
	faulty("key-states", "presses for down", requests(`"down"`, `"press"`)),
	faulty("key-break-bit", "flips the break bit", requests(`158,"state":"up"`, `30,"state":"down"`)),
	faulty("key-extended", "drops the prefix", requests(`57419`, `75`)),
	faulty("key-extended-short", "drops the high byte", requests(`331`, `75`)),
	faulty("key-refused", "presses before it checks", precedes(`sideways`, "send_key", `{"scancode":30,"state":"press"}`)),
	faulty("key-early", "loses an early key", hangs("guest keys"), answers(`"send_key"`, emptyResult)),
	faulty("key-no-screen", "needs a surface", answers(`"send_key"`, refusal("no_such_surface"))),
	faulty("input-order", "lets the second overtake", swaps(`"id":"a"`, `"id":"b"`)),
	faulty("input-pace/keys", "sends keys as they come", hasty, unpacedKeys),
	faulty("input-pace/paste", "types too fast", pasteDelay("1"), hasty),
	faulty("input-queue-full", "has another code", hangs("until"), replies(`queue_full`, `internal_error`)),

	faulty("paste-types", "has a German layout", requests(`("text":"[^:]*):`, `$1>`)),
	faulty("paste-line-ends", "sends two Enters for CRLF", requests(`\\r\\n`, `\n\n`)),
	faulty("paste-no-agent", "needs the agent", answers(`"paste"`, refusal("agent_not_connected"))),
	faulty("paste-replies-early", "replies when it is done", hangs("call paste"), delays(`"paste"`, time.Minute)),
	faulty("paste-completed", "miscounts", replies(`"chars_sent":(\d+)`, `"chars_sent":${1}0`)),
	faulty("paste-completed/string-id", "turns the id into a number", replies(`"request_id":"7"`, `"request_id":7`)),
	faulty("paste-completed/integer-id", "rounds the id", replies(`"request_id":9007199254740993`, `"request_id":9007199254740992`)),
	faulty("paste-failed", "skips the character", requests(`•`, ``)),
	faulty("paste-checked-whole", "types up to the character", precedes(`•`, "paste", `{"text":"rm x"}`)),
	faulty("paste-one-outcome", "reports twice", onReply(`"event":"paste_completed"`, twice)),
	faulty("paste-one-outcome/overlapping", "ignores a paste during another", hangs("event paste_completed"), answers(`"id":"c"`, emptyResult)),
	faulty("paste-limit", "cuts the text", requests(`a"\}\}$`, `"}}`)),
	faulty("paste-modifiers", "types with the modifier on", requests(`aB1`, `Ab1`)),
	faulty("paste-delay", "ignores the delay", pasteDelay("1"), hasty),
	faulty("paste-delay-after-release", "holds the key", hangs("guest keys"), requests(`"paste","params":.*`, `"send_key","params":{"scancode":30,"state":"down"}}`)),
	faulty("paste-delay-floor", "has no floor", hasty, unpacedPaste),
}
