package guest

import (
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// ackWindow is flow control as spice-server keeps it. That includes the unsigned count, with
// which an early acknowledgement stops the channel for good.
type ackWindow struct {
	size, outstanding  uint32
	generation, synced uint32
}

func (w *ackWindow) count(m Message) {
	if m.Type == wire.MsgSetAck {
		r := wire.NewReader(m.Body)
		w.generation, w.size, w.outstanding = r.U32(), r.U32(), 0
	}
	w.outstanding++
}

func (w *ackWindow) acknowledge() {
	if w.synced == w.generation {
		w.outstanding -= w.size
	}
}

func (w *ackWindow) full() bool { return w.size > 0 && w.outstanding > 2*w.size }
