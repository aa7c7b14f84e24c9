package link

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// The failures that a caller may need to tell apart.
var (
	ErrTicket   = errors.New("the server refused the password")
	ErrNotSPICE = errors.New("this is not a SPICE server")
	ErrHangUp   = errors.New("the server closed the connection")
	ErrSilent   = errors.New("the server has said nothing")

	ErrNoSession    = errors.New("the server no longer knows this session: another viewer may have taken the console")
	ErrLongPassword = fmt.Errorf("the password is too long: SPICE carries at most %d bytes", maxPassword)
	ErrNeedTLS      = errors.New("the server offers it only over TLS")
	ErrNeedPlain    = errors.New("the server offers it only without TLS")
)

// notSPICE names the protocols that are mistaken for SPICE, by their first bytes.
func notSPICE(greeting []byte) error {
	for prefix, name := range map[string]string{
		"RFB": "VNC", "HTTP": "HTTP", "SSH-": "SSH", `{"QM`: "QMP", "\x15\x03": "TLS, so give it as the TLS port",
	} {
		if bytes.HasPrefix(greeting, []byte(prefix)) {
			return fmt.Errorf("%w: it speaks %s", ErrNotSPICE, name)
		}
	}
	return fmt.Errorf("%w: it began with %+q", ErrNotSPICE, greeting[:len(wire.LinkMagic)])
}

func refusal(result wire.LinkResult) error {
	switch result {
	case wire.LinkOK:
		return nil
	case wire.LinkNeedSecured:
		return ErrNeedTLS
	case wire.LinkNeedUnsecured:
		return ErrNeedPlain
	case wire.LinkPermissionDenied:
		return ErrTicket
	case wire.LinkBadConnectionID:
		return ErrNoSession
	}
	return fmt.Errorf("the server refused the link: %v", result)
}

// socketError gives one name to the several ways in which a socket reports that its peer left.
func socketError(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w in the middle of a message", ErrHangUp)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrClosedPipe), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return ErrHangUp
	}
	return err
}
