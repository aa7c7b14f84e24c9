package wire

import "fmt"

// The guest agent's messages are a stream of their own, cut into AGENT_DATA messages that
// cost a token each.
const (
	AgentProtocol   = 1
	AgentHeaderSize = 20 // protocol u32, type u32, opaque u64, size u32
	AgentChunkSize  = 2048
)

// The agent's messages. With AgentCapSelection, each clipboard message starts with a
// selection u8 and three bytes of padding.
const (
	AgentMonitorsConfig   uint32 = 2 // count u32, flags u32, then height, width, depth, x, y for each
	AgentReply            uint32 = 3 // type u32, result u32 (1 is success)
	AgentClipboard        uint32 = 4 // format u32, data
	AgentAnnounce         uint32 = 6 // request u32, capabilities
	AgentClipboardGrab    uint32 = 7 // formats u32
	AgentClipboardRequest uint32 = 8 // format u32
	AgentClipboardRelease uint32 = 9 // nothing more
)

// The agent's capabilities.
const (
	AgentCapMouseState        uint = 0
	AgentCapMonitorsConfig    uint = 1
	AgentCapReply             uint = 2
	AgentCapClipboardByDemand uint = 5
	AgentCapSelection         uint = 6
)

// The clipboard formats that we use.
const (
	AgentFormatNone uint32 = 0
	AgentFormatText uint32 = 1 // UTF-8
)

// AgentMonitorsUsePosition is the flag that makes a monitor's x and y count.
const AgentMonitorsUsePosition = 1

// AgentHeader starts an agent message whose body has size bytes.
func AgentHeader(kind uint32, size int) Body {
	return Body{}.U32(AgentProtocol).U32(kind).U64(0).U32(uint32(size))
}

// AgentName returns the name of an agent message.
func AgentName(kind uint32) string {
	names := [...]string{
		2: "MONITORS_CONFIG", "REPLY", "CLIPBOARD", "DISPLAY_CONFIG", "ANNOUNCE_CAPABILITIES",
		"CLIPBOARD_GRAB", "CLIPBOARD_REQUEST", "CLIPBOARD_RELEASE",
	}
	if kind >= AgentMonitorsConfig && int(kind) < len(names) {
		return names[kind]
	}
	return fmt.Sprintf("message %d", kind)
}
