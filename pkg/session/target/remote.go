package target

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	fetchTimeout = 30 * time.Second
	maxRedirects = 10
)

// remote is a console file that is fetched afresh for each connection.
type remote struct {
	url  Secret // its path or query is often a token
	site string
	o    *overrides
}

func newRemote(raw string, o *overrides) (Source, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" {
		return nil, errors.New("the console file's URL does not parse: write https://HOST/PATH, with special characters percent-encoded")
	}
	return &remote{NewSecret(raw), printable(u.Scheme + "://" + u.Host), o}, nil
}

func (r *remote) String() string   { return "the console file from " + r.site }
func (r *remote) Accepted()        {}
func (r *remote) Reopenable() bool { return r.o.reopenable() }

func (r *remote) Identity(key []byte) (Identity, error) {
	t, err := r.o.apply(Target{})
	if err != nil {
		return Identity{}, err
	}
	return Identity{Place: digest(key, append(t.fingerprint(), r.url.Reveal())...)}, nil
}

func (r *remote) Resolve(ctx context.Context) (*Target, error) {
	text, err := r.fetch(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot fetch %v: %w", r, err)
	}
	t, err := r.o.open(r, text)
	if err == nil && t.UnixPath != "" {
		return nil, permanent("%v names a Unix socket, which a web server may not choose: save the file and pass its path if you trust it", r)
	}
	return t, err
}

func (r *remote) fetch(ctx context.Context) (string, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: maxFile}
	if r.o.ca != nil {
		certs, err := r.o.certificates()
		if err != nil {
			return "", err
		}
		roots, err := x509.SystemCertPool()
		if err != nil {
			return "", err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: addCerts(roots, certs)}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url.Reveal(), nil)
	if err != nil {
		return "", fetchError(err)
	}
	// oVirt's API chooses between XML and the file by this.
	request.Header.Set("Accept", "application/x-virt-viewer, */*;q=0.1")
	client := http.Client{Transport: transport, Timeout: fetchTimeout, CheckRedirect: checkRedirect}
	response, err := client.Do(request)
	if err != nil {
		return "", fetchError(err)
	}
	defer response.Body.Close()

	answer := fmt.Sprintf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch response.StatusCode {
	case http.StatusOK:
		return readText(response.Body)
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusGone:
		return "", permanent("%s; the link may have expired or may need a login, so get a new one", answer)
	case http.StatusNotFound:
		return "", fmt.Errorf("%s; check the URL, or get a new one if it may have expired", answer)
	}
	return "", fmt.Errorf("%s; check that the VM is running, and try again", answer)
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	next.Header.Del("Referer") // it would hand the token to the next site
	if via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return permanent("it redirects from HTTPS to plain HTTP, which would expose the ticket; correct the server's redirect")
	}
	if len(via) > maxRedirects {
		return permanent("it redirects more than %d times; it may need a login, so download the file in a browser", maxRedirects)
	}
	return nil
}

// fetchError drops the URL that net/http puts in its errors, and adds the next step.
func fetchError(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	switch {
	case Permanent(err):
		return err
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return permanent("%s; name the site's CA with --ca-file", printable(err.Error()))
	case strings.Contains(err.Error(), `"`): // net/http quotes the server's text, which may repeat the URL
		return errors.New("the answer is not valid HTTP; check the URL")
	}
	return fmt.Errorf("%w; check the URL and the network", err)
}
