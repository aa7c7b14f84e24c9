package play

import "github.com/spicectl/spicectl/pkg/session/guest"

// The steps that break a session without closing it.
var (
	// The VM "moves" to where it is, so that a server which follows it reaches nothing else.
	_ = define("guest migrates", func(s *stage) { s.guest().SwitchHost(s.link().Port) })
	_ = define("guest drops-display", func(s *stage) { s.channel(guest.DisplayChannel(0)).Close() })
)
