package agent

import (
	"slices"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// maxMessage is the longest body that is kept: a full clipboard after its selection and
// format, and the NUL that some agents end it with.
const maxMessage = MaxClipboard + 9

// assembled is one whole agent message.
type assembled struct {
	Type uint32
	Size int    // as sent
	Body []byte // shorter than Size, and only the start, if that is past the limit
}

// stream joins the bodies of AGENT_DATA messages into agent messages.
// The zero value is ready for use.
type stream struct {
	header  []byte
	current assembled
	missing int
}

// feed takes the next chunk, and calls deliver with each message that it completes.
// After an error the stream cannot be followed any further.
func (s *stream) feed(chunk []byte, deliver func(assembled)) error {
	for len(chunk) > 0 {
		if need := wire.AgentHeaderSize - len(s.header); need > 0 {
			n := min(need, len(chunk))
			s.header, chunk = append(s.header, chunk[:n]...), chunk[n:]
			if n < need {
				return nil
			}
			if err := s.begin(); err != nil {
				return err
			}
		}
		n := min(s.missing, len(chunk))
		s.keep(chunk[:n])
		chunk = chunk[n:]
		if s.missing -= n; s.missing == 0 {
			m := s.current
			s.header, s.current = s.header[:0], assembled{}
			deliver(m)
		}
	}
	return nil
}

// startsMessage reports whether a chunk begins with a header. A server passes on no split one.
func startsMessage(chunk []byte) bool {
	return len(chunk) >= wire.AgentHeaderSize && wire.NewReader(chunk).U32() == wire.AgentProtocol
}

func (s *stream) begin() error {
	r := wire.NewReader(s.header)
	protocol, kind, _, size := r.U32(), r.U32(), r.U64(), int(r.U32())
	if protocol != wire.AgentProtocol {
		return wire.Malformed("agent protocol %d", protocol)
	}
	s.current, s.missing = assembled{Type: kind, Size: size}, size
	return nil
}

// keep adds to the body. Its room doubles with what has come, whatever size was promised.
func (s *stream) keep(p []byte) {
	m := &s.current
	if m.Size > maxMessage {
		p = p[:min(len(p), wire.AgentChunkSize-len(m.Body))]
	}
	if len(p) > cap(m.Body)-len(m.Body) {
		m.Body = slices.Grow(m.Body, min(s.missing, len(p)+len(m.Body)))
	}
	m.Body = append(m.Body, p...)
}
