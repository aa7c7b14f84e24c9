package conformance

var _ = []bool{
	faulty("stats-traffic", "counts no bytes", hangs("until"), replies(`"bytes_in":\d+`, `"bytes_in":0`)),
	faulty("stats-streams", "forgets a destroyed stream", replies(`"streams_recently_destroyed":\[[^\]]*\]`, `"streams_recently_destroyed":[]`)),
	faulty("stats-streams", "counts no open stream", replies(`"streams_active":1`, `"streams_active":0`)),
}
