package server

import "golang.org/x/sys/unix"

// pollHangup is set once the peer has stopped writing, even with input still unread.
const pollHangup = unix.POLLRDHUP | unix.POLLHUP
