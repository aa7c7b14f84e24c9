package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Certificates is a fresh authority and a server certificate that it signed, in PEM.
type Certificates struct {
	CA, Cert, Key []byte
	Subject       string // the server's, as a console file's host-subject spells it
}

func newCertificates(commonName string, altNames ...string) (*Certificates, error) {
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caErr, err); err != nil {
		return nil, err
	}
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	ca := &x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"Lab"}, CommonName: "Lab CA"},
		NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"Lab"}, CommonName: commonName},
		NotBefore: from, NotAfter: until,
	}
	for _, name := range altNames {
		if ip := net.ParseIP(name); ip != nil {
			server.IPAddresses = append(server.IPAddresses, ip)
		} else {
			server.DNSNames = append(server.DNSNames, name)
		}
	}
	caDER, caErr := x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	certDER, certErr := x509.CreateCertificate(rand.Reader, server, ca, key.Public(), caKey)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(caErr, certErr, keyErr); err != nil {
		return nil, err
	}
	return &Certificates{
		CA:      pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: caDER}),
		Cert:    pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		Key:     pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
		Subject: "O=Lab,CN=" + commonName,
	}, nil
}

// Write saves the three files in dir, under the names that QEMU's x509-dir expects.
func (c *Certificates) Write(dir string) error {
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "ca-cert.pem"), c.CA, 0o600),
		os.WriteFile(filepath.Join(dir, "server-cert.pem"), c.Cert, 0o600),
		os.WriteFile(filepath.Join(dir, "server-key.pem"), c.Key, 0o600),
	)
}
