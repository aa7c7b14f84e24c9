package target

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// parseCA reads PEM certificates. Unlike AppendCertsFromPEM it skips no broken one.
func parseCA(text string) ([]*x509.Certificate, error) {
	var certs []*x509.Certificate
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d does not parse: %w", len(certs)+1, err)
		}
		certs = append(certs, cert)
	}
	if len(certs) == 0 || len(certs) != strings.Count(text, "-----BEGIN CERTIFICATE-----") {
		return nil, errors.New("it is not whole PEM certificates, each from -----BEGIN CERTIFICATE----- to -----END CERTIFICATE-----")
	}
	return certs, nil
}

func addCerts(pool *x509.CertPool, certs []*x509.Certificate) *x509.CertPool {
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool
}

// handshake starts TLS on conn, and closes conn if that fails.
func (t *Target) handshake(ctx context.Context, conn net.Conn) (net.Conn, error) {
	config := &tls.Config{
		// The standard check knows neither host-subject nor common names; verify does all of it.
		InsecureSkipVerify: true,
		VerifyConnection:   func(s tls.ConnectionState) error { return t.verify(s.PeerCertificates) },
	}
	if !t.hostIsTicket() {
		config.ServerName = t.Host
	}
	secured := tls.Client(conn, config)
	err := secured.HandshakeContext(ctx)
	if err == nil {
		return secured, nil
	}
	conn.Close()
	if Permanent(err) {
		return nil, fmt.Errorf("refusing %v: %w", t, err)
	}
	return nil, fmt.Errorf("TLS with %v failed: %w; check that this is the console's tls-port and not its plain port", t, err)
}

// verify checks the server's chain, and then that it is the server that was meant.
func (t *Target) verify(chain []*x509.Certificate) error {
	leaf := chain[0] // crypto/tls refuses an empty chain
	_, err := leaf.Verify(x509.VerifyOptions{Roots: t.CA, Intermediates: addCerts(x509.NewCertPool(), chain[1:])})
	switch {
	case err == nil:
	case !errors.As(err, new(x509.UnknownAuthorityError)):
		return permanent("its certificate is not valid (%s): renew it, or check this machine's clock", printable(err.Error()))
	case t.CA == nil:
		return permanent("its certificate, issued by %q, is not signed by an authority that this system trusts: name the CA with --ca-file",
			nameOf(leaf.RawIssuer))
	default:
		return permanent("its certificate, issued by %q, is not signed by the given CA (%s): get a new console file, or name the right CA with --ca-file",
			nameOf(leaf.RawIssuer), printable(err.Error()))
	}

	got := nameOf(leaf.RawSubject)
	if t.HostSubject != "" {
		want, err := parseSubject(t.HostSubject)
		if err != nil || !want.equal(got) {
			return permanent("its certificate's subject is %q, but host-subject is %q: get a new console file, or correct it with --host-subject",
				got, t.HostSubject)
		}
		return nil
	}
	if !namesHost(leaf, t.Host) {
		return permanent("its certificate is not for this host: connect by a name in the certificate, or pass --host-subject %q if that is the right server", got)
	}
	return nil
}

// namesHost checks the alternative names, or the common name where there are none.
func namesHost(cert *x509.Certificate, host string) bool {
	if len(cert.DNSNames)+len(cert.IPAddresses) > 0 {
		return cert.VerifyHostname(host) == nil
	}
	named := x509.Certificate{DNSNames: []string{cert.Subject.CommonName}}
	if addr, err := netip.ParseAddr(cert.Subject.CommonName); err == nil {
		named = x509.Certificate{IPAddresses: []net.IP{addr.AsSlice()}}
	}
	return named.VerifyHostname(host) == nil
}
