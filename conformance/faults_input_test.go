package conformance

import "time"

const sentResult = `"ok":true,"result":{"frame":1,"chars_sent":2}`

var _ = []bool{
	faulty("press-chord/whole", "presses the keys one by one", requests(`ctrl-alt-f2`, `ctrl alt f2`)),
	faulty("press-chord/modifier-held", "lets go of a held modifier", precedes(`"press"`, "release_all", `{}`)),
	faulty("press-names/each-family", "takes Down for the keypad's", requests(`ArrowDown`, `kp_down`)),
	faulty("press-names/characters", "ignores the layout", requests(`"fr"`, `"us"`)),
	faulty("press-unknown", "presses up to the unknown name", precedes(`entr`, "press", `{"keys":"a"}`)),
	faulty("press-unknown", "suggests nothing", replies(`; the nearest.*"\}`, `"}`)),
	faulty("type-layout", "has one layout for all", requests(`"(fr|de)"`, `"es"`)),
	faulty("type-checked-whole", "types up to the character", precedes(`café`, "type_text", `{"text":"caf"}`)),
	faulty("input-replies-when-sent/slow-text", "replies at once", hasty, answers(`"type_text"`, sentResult)),
	faulty("input-replies-when-sent/later-request", "holds up the next request", hangs("call subscribe"), delays(`"subscribe"`, time.Minute)),
	faulty("input-cancelled", "claims to have finished", replies(`"ok":false,"error":\{"code":"cancelled".*`, sentResult+`}`)),
	faulty("release-all", "does nothing", hangs("reply a"), answers(`"release_all"`, sentResult)),

	faulty("pointer-position", "swaps the axes", requests(`"x":(\d+),"y":(\d+)`, `"x":$2,"y":$1`)),
	faulty("pointer-relative", "drops the click in silence", answers(`"x":10`, sentResult)),
	faulty("pointer-off-screen", "clamps the position", requests(`"x":640`, `"x":639`)),
	faulty("pointer-click", "clicks before it moves", precedes(`"count":2`, "click", `{"button":"right"}`)),
	faulty("pointer-drag", "cuts the corner", hangs("guest pointer-log"), requests(`\{"x":90,"y":10\},`, ``)),
	faulty("pointer-scroll", "turns the other way", requests(`"clicks":2`, `"clicks":-2`)),
	faulty("leave-releases-buttons", "forgets the button", hangs("guest pointer"), onRequest(`"mouse_button"`, func(p *pipe, line string) string {
		p.lingers.Store(true)
		return line
	})),
	faulty("input-rtt", "reports seconds", replies(`"rtt_ms":(\d+)[.\d]*`, `"rtt_ms":0.$1`)),
	faulty("input-rtt", "reports twice", onReply(`"event":"input_rtt"`, twice)),
}
