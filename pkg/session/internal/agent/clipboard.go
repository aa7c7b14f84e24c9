package agent

import (
	"bytes"
	"strings"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// MaxClipboard is the most bytes of text that cross in either direction.
const MaxClipboard = 16 << 20

// maxOwed bounds the guest's unanswered pastes, and its copies that we have yet to fetch.
// An honest agent waits for each answer before it asks again.
const maxOwed = 64

// theClipboard is the selection that Ctrl+C fills. X11's other two are left alone.
const theClipboard = 0

type clipboard struct {
	text  string
	known bool // text has been set or copied
	ours  bool // it was set here, and the guest has not copied since
}

// request is a paste in the guest.
type request struct {
	selection uint8
	format    uint32
}

// Clipboard returns the text that was last set or copied, if there is one.
func (a *Agent) Clipboard() (text string, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.clip.text, a.clip.known
}

// SetClipboard offers text to the guest, which fetches it when something pastes. Unless it is
// nil, offered is closed once the agent has dealt with the offer. It may never be.
func (a *Agent) SetClipboard(text string) (offered <-chan struct{}) {
	a.change(func() {
		if p := a.peer; p != nil {
			// Empty text is not offered. It only withdraws an offer that we made.
			p.offer, p.fetches = text != "" || a.clip.ours, 0
			if text != "" && (p.caps == nil || p.caps.Has(wire.AgentCapClipboardByDemand)) {
				if p.offered == nil {
					p.offered = make(chan struct{})
				}
				offered = p.offered
			}
		}
		a.clip = clipboard{text: text, known: true, ours: true}
	})
	return offered
}

func (p *peer) readSelection(r *wire.Reader) uint8 {
	if !p.caps.Has(wire.AgentCapSelection) {
		return theClipboard
	}
	return uint8(r.U32())
}

func (p *peer) selection(s uint8) wire.Body {
	if !p.caps.Has(wire.AgentCapSelection) {
		return nil
	}
	return wire.Body{}.U32(uint32(s))
}

// grabbed hears of a copy in the guest, and fetches it at once if it is text.
func (a *Agent) grabbed(r *wire.Reader) {
	p := a.peer
	selection, text := p.readSelection(r), false
	for r.Len() > 0 {
		text = r.U32() == wire.AgentFormatText || text
	}
	// An offer that is still waiting to be sent will replace this copy in the guest.
	if r.Err() != nil || selection != theClipboard || p.offer && a.clip.text != "" {
		return
	}
	a.clip.ours, p.offer = false, false
	if text {
		p.fetches = min(p.fetches+1, maxOwed)
	}
}

func (a *Agent) requested(r *wire.Reader) {
	p := a.peer
	q := request{p.readSelection(r), r.U32()}
	if len(p.requests) == maxOwed {
		r.Fail(wire.Unsupported("more than %d pastes at once", maxOwed))
	}
	if r.Err() == nil {
		p.requests = append(p.requests, q)
	}
}

// fetched takes the text of a copy, of which dropped bytes were not kept.
func (a *Agent) fetched(r *wire.Reader, dropped int) (copied *int, err error) {
	p := a.peer
	selection, format := p.readSelection(r), r.U32()
	if format == wire.AgentFormatNone && p.offered != nil && !p.offer && !p.confirm {
		close(p.offered)
		p.offered = nil
	}
	if r.Err() != nil || selection != theClipboard || format != wire.AgentFormatText || a.clip.ours {
		return nil, r.Err()
	}
	text := strings.ToValidUTF8(string(bytes.TrimSuffix(r.Bytes(r.Len()), []byte{0})), "\uFFFD")
	size := len(text) + dropped
	if dropped > 0 || size > MaxClipboard {
		a.clip = clipboard{} // the text before it must not pass for this copy
		return nil, wire.Unsupported("a copy of more than %d bytes; the clipboard now reads as null", MaxClipboard)
	}
	a.clip = clipboard{text: text, known: true}
	return &size, nil
}

func (a *Agent) nextForClipboard() (kind uint32, head wire.Body, text string, ok bool) {
	switch p := a.peer; {
	case !p.caps.Has(wire.AgentCapClipboardByDemand):
	case p.offer && a.clip.text == "":
		p.offer = false
		return wire.AgentClipboardRelease, p.selection(theClipboard), "", true
	case p.offer:
		p.offer, p.confirm = false, p.offered != nil
		return wire.AgentClipboardGrab, p.selection(theClipboard).U32(wire.AgentFormatText), "", true
	case p.confirm:
		// Nothing acknowledges an offer. But the agent works in order, and answers even a
		// request for nothing.
		p.confirm = false
		return wire.AgentClipboardRequest, p.selection(theClipboard).U32(wire.AgentFormatNone), "", true
	case p.fetches > 0:
		p.fetches--
		return wire.AgentClipboardRequest, p.selection(theClipboard).U32(wire.AgentFormatText), "", true
	case len(p.requests) > 0:
		q := p.requests[0]
		p.requests = p.requests[1:]
		// Every request gets an answer, or the program that is pasting would hang.
		if q != (request{theClipboard, wire.AgentFormatText}) || !a.clip.known {
			return wire.AgentClipboard, p.selection(q.selection).U32(wire.AgentFormatNone), "", true
		}
		return wire.AgentClipboard, p.selection(theClipboard).U32(wire.AgentFormatText), a.clip.text, true
	}
	return 0, nil, "", false
}
