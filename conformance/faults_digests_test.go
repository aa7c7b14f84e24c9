package conformance

const digestEvent = `"event":"digest_updated"`

var _ = []bool{
	faulty("digest-each-frame", "reports each scan", onReply(digestEvent, twice)),
	faulty("digest-each-frame", "ignores a counter that falls", hangs("event"), onReply(`"frame_counter":1,`, drop)),
	faulty("digest-records", "turns CR into LF", replies(`"unicode":"\\r"`, `"unicode":"\n"`)),
	faulty("digest-records", "swaps the scenes", replies(`"from":"awaiting"`, `"from":"booting"`)),
	faulty("digest-on-subscribing", "waits for a draw", hangs("event"), onReply(digestEvent, drop)),
	faulty("digest-half-painted", "reports an empty digest", replies(`^.*"subscribed".*$`,
		"$0\n{"+digestEvent+`,"data":{"frame_counter":0,"framebuffer_hash":0,"events":[],"wallclock_us":1790000000000000}}`)),
}
