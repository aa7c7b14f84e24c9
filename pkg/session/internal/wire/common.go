package wire

// Messages that a server may send on any channel.
const (
	MsgMigrate uint16 = 1 + iota
	MsgMigrateData
	MsgSetAck          // generation u32, window u32
	MsgPing            // id u32, timestamp u64, padding
	MsgWaitForChannels // count u8, then type u8, id u8, serial u64 for each
	MsgDisconnecting   // timestamp u64, LinkResult u32
	MsgNotify          // timestamp u64, severity u32, visibility u32, what u32, length u32, text
	MsgList            // count u16, offsets u32; at each offset type u16, size u32, body
)

// Messages that a client may send on any channel.
const (
	MsgcAckSync uint16 = 1 + iota // generation u32
	MsgcAck
	MsgcPong // the id and timestamp of the ping
)

// PingSize is the part of a ping that its pong repeats.
const PingSize = 12

// The sizes of the two message headers. The full one is serial u64, type u16, size u32 and
// the offset of a list as in MsgList, or 0. The mini one is type and size alone.
const (
	FullHeaderSize = 18
	MiniHeaderSize = 6
)

// CommonName returns the name of a message that a server may send on any channel, or "".
func CommonName(kind uint16) string {
	names := [...]string{1: "MIGRATE", "MIGRATE_DATA", "SET_ACK", "PING", "WAIT_FOR_CHANNELS", "DISCONNECTING", "NOTIFY", "LIST"}
	if int(kind) < len(names) {
		return names[kind]
	}
	return ""
}
