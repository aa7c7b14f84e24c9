package conformance

import (
	"fmt"
	"time"
)

const drawnEvent = `"event":"surface_drawn"`

// blocksOnClient stops reading from the guest once it has events that the client may not read.
func blocksOnClient(m *mutant) {
	tap, blocked := tapSpice(m), false
	onRequest(`"surface_drawn"`, func(_ *pipe, line string) string {
		if !blocked {
			blocked = true
			tap.stalled.Lock()
			m.tasks.Go(func() {
				<-m.ctx.Done()
				tap.stalled.Unlock()
			})
		}
		return line
	})(m)
}

func probesAlways(m *mutant) {
	const main, attachChannels = 1, 104
	tap := tapSpice(m)
	var probe func()
	probe = func() {
		tap.send(main, attachChannels, nil)
		m.later(200*time.Millisecond, probe)
	}
	nthHello(1, func(_ *pipe, line string) string {
		probe()
		return line
	})(m)
}

func dropsEveryTenth(m *mutant) {
	draws := 0
	onReply(drawnEvent, func(_ *pipe, line string) string {
		if draws++; draws%10 == 0 {
			return `{"event":"dropped","data":{"count":1}}`
		}
		return line
	})(m)
}

var _ = []bool{
	faulty("events-subscribed", "sends events unasked", precedes(`"status"`, "subscribe", `{"events":["agent_connected"]}`)),
	faulty("subscribe-result", "echoes every name", replies(`"subscribed":\[`, `"subscribed":["no_such_event",`)),
	faulty("subscribe-adds", "subscribes twice", onReply(`"event":"agent_connected"`, twice)),
	faulty("subscribe-adds", "replaces the subscriptions", hangs("event"), precedes(`"paste_failed"`, "unsubscribe", `{"events":["agent_connected"]}`)),
	faulty("unsubscribe-result", "echoes every known name", replies(`"unsubscribed":\[\]`, `"unsubscribed":["paste_failed"]`)),
	faulty("unsubscribe-stops", "goes on sending", requests(`"unsubscribe","params":.*`, `"unsubscribe","params":{"events":[]}}`)),
	faulty("subscriptions-end", "keeps them", precedes(`"unsubscribe"`, "subscribe", `{"events":["agent_connected"]}`)),

	faulty("agent-transitions/comes-and-goes", "always says true", replies(`\{"connected":false`, `{"connected":true`)),
	faulty("agent-transitions/already-there", "sends the state on subscribing",
		replies(`^.*"subscribed".*$`, "$0\n"+`{"event":"agent_connected","data":{"connected":true}}`)),
	faulty("latency-samples", "sends none", hangs("event"), onReply(`"event":"latency"`, drop)),
	faulty("latency-samples", "counts in milliseconds", replies(`("wallclock_us":\d+)\d{3}`, `$1`)),
	faulty("latency-round-trip/slow-link", "makes the time up", replies(`"sample_ms":[\d.]+`, `"sample_ms":0.4`)),
	faulty("latency-round-trip/slow-link", "samples too often", hasty, onReply(`"event":"latency"`, twice)),
	faulty("latency-round-trip/no-subscriber", "probes for nobody", probesAlways),
	faulty("drawn-each", "announces each draw twice", onReply(drawnEvent, twice)),
	faulty("drawn-rect", "gives a size", replies(`10,20,40,60`, `10,20,30,40`)),
	faulty("event-clock", "stamps the line", onReply(drawnEvent, func(p *pipe, line string) string {
		return replace(`"wallclock_us":\d+`, fmt.Sprint(`"wallclock_us":`, time.Now().UnixMicro()))(p, line)
	})),

	faulty("overflow-never-stalls", "waits for the client", hangs("guest synced"), blocksOnClient),
	faulty("overflow-counted", "overcounts", replies(`"count":(\d+)`, `"count":1$1`)),
	faulty("overflow-counted", "drops in silence", hangs("tally"), onReply(`"event":"dropped"`, drop)),
	faulty("overflow-unasked", "needs a subscription", hangs("event"), onReply(`"event":"dropped"`, drop)),
	faulty("overflow-oldest", "drops the newest", hangs("event"), onReply(`"event":"agent_connected"`, drop)),
	faulty("overflow-reported-soon", "reports only when all is quiet", onReply(`"event":"dropped"`, drop)),
	faulty("overflow-only-when-blocked", "drops in a burst", dropsEveryTenth),
	faulty("overflow-keeps-replies", "queues replies with events", hangs("reply"), onReply(`"id":"between"`, drop)),
	faulty("overflow-keeps-outcomes", "drops the outcome", hangs("event"), onReply(`"event":"paste_completed"`, drop)),
}
