package wire

import "fmt"

// ChannelType is what a channel carries.
type ChannelType uint8

// The channel types that we open.
const (
	ChannelMain ChannelType = 1 + iota
	ChannelDisplay
	ChannelInputs
	ChannelCursor
)

func (t ChannelType) String() string {
	names := [...]string{1: "main", "display", "inputs", "cursor", "playback", "record", "tunnel", "smartcard", "usbredir", "port", "webdav"}
	if t > 0 && int(t) < len(names) {
		return names[t]
	}
	return fmt.Sprintf("type %d", uint8(t))
}

// ChannelID names one channel of a server.
type ChannelID struct {
	Type ChannelType
	ID   uint8
}

// String gives "display channel", or "display channel 1" for any but the first.
func (c ChannelID) String() string {
	if c.ID == 0 {
		return fmt.Sprintf("%v channel", c.Type)
	}
	return fmt.Sprintf("%v channel %d", c.Type, c.ID)
}

// Capabilities that every channel may have. The second and third also name the
// mechanism that a client selects.
const (
	CapAuthSelection uint = iota
	CapAuthSpice
	CapAuthSASL
	CapMiniHeader
)

// CapSet is a set of capabilities as it is sent: a bit for each, in 32-bit words.
type CapSet []uint32

// NewCapSet returns the set of the given capabilities.
func NewCapSet(caps ...uint) CapSet {
	var set CapSet
	for _, c := range caps {
		for uint(len(set)) <= c/32 {
			set = append(set, 0)
		}
		set[c/32] |= 1 << (c % 32)
	}
	return set
}

// Has reports whether the capability is in the set.
func (s CapSet) Has(c uint) bool { return c/32 < uint(len(s)) && s[c/32]&(1<<(c%32)) != 0 }

// CapSet appends the words of a set.
func (b Body) CapSet(s CapSet) Body {
	for _, word := range s {
		b = b.U32(word)
	}
	return b
}

// CapSet reads a set of so many words.
func (r *Reader) CapSet(words uint32) CapSet {
	packed := NewReader(r.Bytes(4 * int(words)))
	var set CapSet
	for packed.Len() > 0 {
		set = append(set, packed.U32())
	}
	return set
}

// The fixed parts of the handshake.
const (
	LinkMagic      = "REDQ"
	LinkMajor      = 2
	LinkMinor      = 2
	LinkHeaderSize = 16
	LinkKeySize    = 162 // a 1024-bit RSA public key, as a DER SubjectPublicKeyInfo
	LinkTicketSize = 128 // the password and a NUL, under RSA-OAEP with SHA-1
)

// LinkResult is a server's answer to a link request, and later to its ticket.
type LinkResult uint32

// The answers.
const (
	LinkOK LinkResult = iota
	LinkError
	LinkInvalidMagic
	LinkInvalidData
	LinkVersionMismatch
	LinkNeedSecured
	LinkNeedUnsecured
	LinkPermissionDenied
	LinkBadConnectionID
	LinkChannelNotAvailable
)

func (r LinkResult) String() string {
	names := [...]string{
		"OK", "ERROR", "INVALID_MAGIC", "INVALID_DATA", "VERSION_MISMATCH", "NEED_SECURED",
		"NEED_UNSECURED", "PERMISSION_DENIED", "BAD_CONNECTION_ID", "CHANNEL_NOT_AVAILABLE",
	}
	if int(r) < len(names) {
		return names[r]
	}
	return fmt.Sprintf("error %d", uint32(r))
}

// LinkRequest is the first thing that a client sends on each channel.
type LinkRequest struct {
	Session      uint32 // 0 on the main channel, whose INIT gives the value for the others
	Channel      ChannelID
	Common, Caps CapSet
}

// Packet returns the request with its header.
func (l LinkRequest) Packet() []byte {
	return linkPacket(Body{}.U32(l.Session).U8(uint8(l.Channel.Type)).U8(l.Channel.ID), l.Common, l.Caps)
}

// ParseLinkRequest reads what follows a request's header.
func ParseLinkRequest(body []byte) (LinkRequest, error) {
	r := NewReader(body)
	l := LinkRequest{Session: r.U32(), Channel: ChannelID{ChannelType(r.U8()), r.U8()}}
	l.Common, l.Caps = r.linkCaps()
	return l, r.Err()
}

// LinkReply is the server's answer to a LinkRequest.
type LinkReply struct {
	Result       LinkResult
	Key          [LinkKeySize]byte
	Common, Caps CapSet
}

// Packet returns the reply with its header.
func (l LinkReply) Packet() []byte {
	return linkPacket(Body{}.U32(uint32(l.Result)).Bytes(l.Key[:]), l.Common, l.Caps)
}

// ParseLinkReply reads what follows a reply's header. A refusal has only its Result.
func ParseLinkReply(body []byte) (LinkReply, error) {
	r := NewReader(body)
	l := LinkReply{Result: LinkResult(r.U32())}
	if l.Result == LinkOK {
		copy(l.Key[:], r.Bytes(LinkKeySize))
		l.Common, l.Caps = r.linkCaps()
	}
	return l, r.Err()
}

func linkPacket(b Body, common, caps CapSet) []byte {
	b = b.U32(uint32(len(common))).U32(uint32(len(caps)))
	b = b.U32(uint32(len(b) + 4)).CapSet(common).CapSet(caps)
	return Body(LinkMagic).U32(LinkMajor).U32(LinkMinor).U32(uint32(len(b))).Bytes(b)
}

func (r *Reader) linkCaps() (common, caps CapSet) {
	commonWords, words := r.U32(), r.U32()
	r.Follow(r.U32())
	return r.CapSet(commonWords), r.CapSet(words)
}
