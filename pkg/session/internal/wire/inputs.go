package wire

// Messages of the inputs channel, from the server.
const (
	InputsInit         = 101 // lock lights, u16
	InputsKeyModifiers = 102 // lock lights, u16
	InputsMotionAck    = 111 // empty; one for every MotionAckBunch motions and positions
)

// Messages of the inputs channel, from the client.
const (
	InputsKeyDown       = 101 // u32: up to four scancode bytes, low byte first, ended by a zero
	InputsKeyUp         = 102 // as InputsKeyDown; the client sets the break bit
	InputsSetModifiers  = 103 // the lock lights wanted, u16
	InputsKeyScancode   = 104 // any number of scancode bytes; needs InputsCapKeyScancode
	InputsMouseMotion   = 111 // dx i32, dy i32, button mask u16
	InputsMousePosition = 112 // x u32, y u32, button mask u16, display u8
	InputsMousePress    = 113 // button u8, button mask u16
	InputsMouseRelease  = 114 // button u8, button mask u16
)

// InputsCapKeyScancode is the capability of a server that takes InputsKeyScancode.
const InputsCapKeyScancode = 0

// MotionAckBunch is the number of motions and positions that one InputsMotionAck answers.
const MotionAckBunch = 4

// The lock lights.
const (
	LockScroll = 1 << iota
	LockNum
	LockCaps
)

// Mouse buttons. Button n is bit n-1 of a button mask.
const (
	ButtonLeft = 1 + iota
	ButtonMiddle
	ButtonRight
	ButtonWheelUp
	ButtonWheelDown
	ButtonSide
	ButtonExtra
)
