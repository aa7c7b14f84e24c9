package conformance

var _ = []bool{
	faulty("capture-region/part", "is one pixel out", requests(`"x":29`, `"x":30`)),
	faulty("capture-region/off-screen", "clips the region", requests(`"width":21`, `"width":20`)),
	faulty("capture-region/second-display", "has only one display", requests(`"channel_id":1`, `"channel_id":0`)),
	faulty("capture-scale", "minds only the width", requests(`"max_height":60,`, ``)),
	faulty("capture-jpeg", "calls a PNG a JPEG", requests(`"jpeg"`, `"png"`), replies(`"format":"png"`, `"format":"jpeg"`)),
	faulty("screen-after-input", "does not wait for input", hasty, swaps(`"type_text"`, `"capture"`)),
	faulty("surface-changed/mode-change", "calls a mode change a new surface", replies(`"resized"`, `"created"`)),
	faulty("surface-changed/sleep", "says nothing of a lost surface", replies(`"destroyed"`, `"resized"`)),

	faulty("wait-holds-nothing", "answers nothing during a wait", hangs("call subscribe"), onRequest(`"method":"subscribe"`, drop)),
	faulty("wait-cancelled", "calls it a timeout", replies(`"cancelled"`, `"timeout"`)),
	faulty("wait-real-change/repaint", "counts any draw", requests(`"since":\d+`, `"since":0`)),
	faulty("wait-real-change/ignored", "ignores nothing", requests(`"ignore"`, `"other"`)),
	faulty("wait-since", "forgets the input", requests(`"timeout_ms":0`, `"timeout_ms":0,"channel_id":9`), replies(`timed out`, `gave up`)),
	faulty("wait-since", "counts from the start", requests(`"timeout_ms":0`, `"timeout_ms":0,"since":0`)),
	faulty("wait-blink", "sees each blink", answers(`"wait_change"`, `"ok":true,"result":{"frame":9}`)),
	faulty("wait-outlasts-surface", "gives up without its surface", answers(`"method":"wait_`, refusal("no_such_surface"))),
	faulty("wait-still-reaction", "takes the old screen for the settled one", hasty, requests(`"react_ms":\d+`, `"react_ms":0`)),
	faulty("wait-image/appears", "gives the centre", replies(`"x":33`, `"x":43`)),
	faulty("wait-image/appears", "ignores the region", requests(`"region"`, `"other"`)),
	faulty("wait-image/best-candidate", "keeps the candidate to itself", replies(`timed out[^"]*`, `not there`)),
	faulty("wait-bad-params", "waits for a broken picture", replies(`"bad_params"`, `"timeout"`)),

	faulty("probe-first-change", "times the key's acknowledgement", replies(`"latency_ms":[\d.]+`, `"latency_ms":0.1`)),
	faulty("probe-no-change", "times a blink", answers(`"probe_latency"`, `"ok":true,"result":{"latency_ms":31,"frame":9}`)),
}
