package wire

import (
	"bytes"
	"fmt"
)

// Messages that a server sends on the main channel.
const (
	MsgMainMigrateBegin uint16 = 101 + iota
	MsgMainMigrateCancel
	MsgMainInit
	MsgMainChannelsList
	MsgMainMouseMode // supported u16, current u16
	MsgMainMultiMediaTime
	MsgMainAgentConnected
	MsgMainAgentDisconnected // LinkResult u32
	MsgMainAgentData
	MsgMainAgentToken // count u32
	MsgMainSwitchHost
	MsgMainMigrateEnd
	MsgMainName
	MsgMainUUID
	MsgMainAgentConnectedTokens // count u32
	MsgMainMigrateBeginSeamless
)

// Messages that a client sends on the main channel.
const (
	MsgcMainMigrateConnectError uint16 = 103 + iota
	MsgcMainAttachChannels
	MsgcMainMouseModeRequest // mode u16
	MsgcMainAgentStart       // tokens u32
	MsgcMainAgentData
	MsgcMainAgentToken // count u32
)

// CapMainAgentConnectedTokens has the server give a new count of tokens with each new agent.
const CapMainAgentConnectedTokens uint = 2

// The mouse modes, which are also the bits of a set of them.
const (
	MouseServer = 1 // relative motions
	MouseClient = 2 // absolute positions
)

// MainName returns the name of a message that a server sends on the main channel.
func MainName(kind uint16) string {
	names := [...]string{
		"MIGRATE_BEGIN", "MIGRATE_CANCEL", "INIT", "CHANNELS_LIST", "MOUSE_MODE", "MULTI_MEDIA_TIME",
		"AGENT_CONNECTED", "AGENT_DISCONNECTED", "AGENT_DATA", "AGENT_TOKEN", "MIGRATE_SWITCH_HOST",
		"MIGRATE_END", "NAME", "UUID", "AGENT_CONNECTED_TOKENS", "MIGRATE_BEGIN_SEAMLESS",
	}
	if i := int(kind - MsgMainMigrateBegin); i < len(names) {
		return names[i]
	}
	if name := CommonName(kind); name != "" {
		return name
	}
	return fmt.Sprintf("message %d", kind)
}

// MainInit is the first message of the main channel.
type MainInit struct {
	Session               uint32
	Displays              uint32
	MouseModes, MouseMode uint32
	Agent                 bool
	AgentTokens           uint32
}

// Body returns the message's body.
func (m MainInit) Body() Body {
	var agent uint32
	if m.Agent {
		agent = 1
	}
	return Body{}.U32(m.Session).U32(m.Displays).U32(m.MouseModes).U32(m.MouseMode).
		U32(agent).U32(m.AgentTokens).U32(0).U32(0)
}

// ParseMainInit reads INIT.
func ParseMainInit(body []byte) (MainInit, error) {
	r := NewReader(body)
	m := MainInit{r.U32(), r.U32(), r.U32(), r.U32(), r.U32() != 0, r.U32()}
	r.Bytes(8) // the multimedia clock and a hint of the video memory
	return m, r.Err()
}

// ChannelsList returns the body of CHANNELS_LIST.
func ChannelsList(channels ...ChannelID) Body {
	b := Body{}.U32(uint32(len(channels)))
	for _, c := range channels {
		b = b.U8(uint8(c.Type)).U8(c.ID)
	}
	return b
}

// ParseChannelsList reads CHANNELS_LIST.
func ParseChannelsList(body []byte) ([]ChannelID, error) {
	r := NewReader(body)
	pairs := r.Bytes(2 * int(r.U32()))
	channels := make([]ChannelID, len(pairs)/2)
	for i := range channels {
		channels[i] = ChannelID{ChannelType(pairs[2*i]), pairs[2*i+1]}
	}
	return channels, r.Err()
}

// SwitchHost says where a VM went in a live migration. A port of 0 is absent.
type SwitchHost struct {
	Port, TLSPort uint16
	Host, Subject string
}

// Body returns the message's body.
func (s SwitchHost) Body() Body {
	const fixed = 20
	b := Body{}.U16(s.Port).U16(s.TLSPort)
	var tail Body
	for _, text := range []string{s.Host, s.Subject} {
		if text == "" {
			b = b.U32(0).U32(0)
			continue
		}
		b = b.U32(uint32(len(text) + 1)).U32(uint32(fixed + len(tail)))
		tail = tail.Bytes([]byte(text)).U8(0)
	}
	return b.Bytes(tail)
}

// ParseSwitchHost reads MIGRATE_SWITCH_HOST.
func ParseSwitchHost(body []byte) (SwitchHost, error) {
	r := NewReader(body)
	port := func() uint16 {
		if p := r.U16(); p != 0xFFFF { // QEMU's -1, for a port that was not given
			return p
		}
		return 0
	}
	text := func() string {
		size, at := r.U32(), NewReader(body)
		at.Follow(r.U32())
		b, _, _ := bytes.Cut(at.Bytes(int(size)), []byte{0})
		if at.Err() != nil {
			r.Fail(at.Err())
		}
		return string(b)
	}
	s := SwitchHost{port(), port(), text(), text()}
	return s, r.Err()
}
