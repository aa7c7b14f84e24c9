package target

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A name is a certificate's subject or issuer, in the certificate's own order.
type name []attribute

type attribute struct{ oid, value string }

// attributeNames has OpenSSL's names for each attribute, the usual one first.
var attributeNames = map[string][]string{
	"2.5.4.3":                    {"CN", "commonName"},
	"2.5.4.4":                    {"SN", "surname"},
	"2.5.4.5":                    {"serialNumber"},
	"2.5.4.6":                    {"C", "countryName"},
	"2.5.4.7":                    {"L", "localityName"},
	"2.5.4.8":                    {"ST", "stateOrProvinceName"},
	"2.5.4.9":                    {"street", "streetAddress"},
	"2.5.4.10":                   {"O", "organizationName"},
	"2.5.4.11":                   {"OU", "organizationalUnitName"},
	"2.5.4.12":                   {"title"},
	"2.5.4.13":                   {"description"},
	"2.5.4.15":                   {"businessCategory"},
	"2.5.4.17":                   {"postalCode"},
	"2.5.4.41":                   {"name"},
	"2.5.4.42":                   {"GN", "givenName"},
	"2.5.4.46":                   {"dnQualifier"},
	"1.2.840.113549.1.9.1":       {"emailAddress"},
	"0.9.2342.19200300.100.1.1":  {"UID", "userId"},
	"0.9.2342.19200300.100.1.25": {"DC", "domainComponent"},
}

const (
	subjectPart = `(?s)(?:\\.|[^,])+`
	dottedOID   = `^\d+(\.\d+)+$`
)

var (
	escapeSubject   = strings.NewReplacer(`\`, `\\`, `,`, `\,`)
	unescapeSubject = strings.NewReplacer(`\\`, `\`, `\,`, `,`)
)

// parseSubject reads a host-subject. Only the empty string gives an empty name.
func parseSubject(s string) (name, error) {
	var n name
	for _, part := range regexp.MustCompile(subjectPart).FindAllString(strings.TrimSpace(s), -1) {
		key, value, _ := strings.Cut(part, "=")
		oid := oidOf(strings.TrimSpace(key))
		if oid == "" || strings.TrimSpace(value) == "" {
			return nil, fmt.Errorf(`host-subject has %q where it needs an attribute such as CN=name; a comma inside a value is written \,`, part)
		}
		n = append(n, attribute{oid, unescapeSubject.Replace(value)})
	}
	if n == nil && s != "" {
		return nil, fmt.Errorf("host-subject %q has no attribute: write it as O=Example,CN=name", s)
	}
	return n, nil
}

func oidOf(key string) string {
	for oid, names := range attributeNames {
		if slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, key) }) {
			return oid
		}
	}
	return regexp.MustCompile(dottedOID).FindString(key)
}

// nameOf reads a DER name. pkix.Name would reorder its attributes.
func nameOf(der []byte) name {
	var sequence pkix.RDNSequence
	if _, err := asn1.Unmarshal(der, &sequence); err != nil {
		return nil // equal to no host-subject
	}
	var n name
	for _, set := range sequence {
		for _, a := range set {
			n = append(n, attribute{a.Type.String(), fmt.Sprint(a.Value)})
		}
	}
	return n
}

// equal ignores case and extra spaces in values, as X.500 does.
func (n name) equal(other name) bool {
	return slices.EqualFunc(n, other, func(a, b attribute) bool {
		return a.oid == b.oid && slices.EqualFunc(strings.Fields(a.value), strings.Fields(b.value), strings.EqualFold)
	})
}

// String writes the name as a host-subject.
func (n name) String() string {
	parts := make([]string, len(n))
	for i, a := range n {
		key := a.oid
		if names, ok := attributeNames[a.oid]; ok {
			key = names[0]
		}
		parts[i] = key + "=" + escapeSubject.Replace(a.value)
	}
	return strings.Join(parts, ",")
}
