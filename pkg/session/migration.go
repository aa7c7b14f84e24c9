package session

import (
	"cmp"
	"fmt"

	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// migration remembers where the VM went, for as long as the source names the place it left.
// A source that names another place, as a fresh console file does, knows better.
type migration struct {
	from address
	to   *wire.SwitchHost
}

type address struct {
	host, path    string
	port, tlsPort int
}

func addressOf(t *target.Target) address { return address{t.Host, t.UnixPath, t.Port, t.TLSPort} }

func (m migration) apply(given *target.Target, allowPlaintext bool) (*target.Target, error) {
	if m.to == nil || addressOf(given) != m.from {
		return given, nil
	}
	t := *given
	t.Host, t.UnixPath, t.Port, t.TLSPort = m.to.Host, "", int(m.to.Port), int(m.to.TLSPort)
	t.HostSubject = cmp.Or(m.to.Subject, t.HostSubject)
	if given.Secure() && !t.Secure() && !allowPlaintext {
		return nil, fmt.Errorf("%w, where %w: --allow-plaintext permits that", ErrMigrated, link.ErrNeedPlain)
	}
	return &t, nil
}
