package control

import (
	"errors"
	"fmt"
)

// Code is the kind of a protocol error, for use with errors.Is. The set is open.
type Code string

func (c Code) Error() string { return string(c) }

// Error is a server's refusal of a request.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Errorf returns an [Error].
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

// Failures to reach a server, or to stay with it.
var (
	ErrSocketAbsent   = errors.New("no server is listening")
	ErrConnectTimeout = errors.New("the server did not answer in time")
	ErrClosed         = errors.New("the connection is closed")
)

// VersionError says that client and server cannot work together.
type VersionError struct {
	Client string // what the client speaks
	Server string // what the server speaks or needs, in its own words
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("version refused: the client speaks %s; the server: %s", e.Client, e.Server)
}

// Unwrap returns [ErrProtocolVersionMismatch].
func (e *VersionError) Unwrap() error { return ErrProtocolVersionMismatch }
