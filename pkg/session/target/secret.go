package target

// Secret holds a password so that fmt, slog and JSON cannot print it. The zero
// value is the empty password.
type Secret struct {
	// A function, because fmt prints unexported fields without asking their
	// String method, and follows pointers under some verbs.
	reveal func() string
}

// NewSecret wraps a password.
func NewSecret(password string) Secret { return Secret{func() string { return password }} }

// Reveal returns the password.
func (s Secret) Reveal() string {
	if s.reveal == nil {
		return ""
	}
	return s.reveal()
}

// String returns a placeholder.
func (Secret) String() string { return "(secret)" }
