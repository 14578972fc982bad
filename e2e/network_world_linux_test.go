package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

func autoJails() []jailSetting { return alsoInAuto(fullJails())[2:] }

// upstream stands for the user's own proxy, with the whole internet behind it.
// It resolves no name: one handler answers for every host.
type upstream struct {
	*http.ServeMux
	certificate string // a file, good for registry.test

	mu    sync.Mutex
	hosts []string
}

// asked returns the hosts that the proxy was asked for.
func (u *upstream) asked() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(u.hosts)))
}

func (w jailWorld) upstream() *upstream {
	u := &upstream{ServeMux: http.NewServeMux()}
	secure := httptest.NewUnstartedServer(u)
	certificate := selfSigned(w.t, "registry.test")
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	secure.StartTLS()
	w.t.Cleanup(secure.Close)
	block := &pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}
	u.certificate = w.Write("~/registry.crt", string(pem.EncodeToMemory(block)))

	credentials := "Basic " + base64.StdEncoding.EncodeToString([]byte("user:dummy"))
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		u.mu.Lock()
		u.hosts = append(u.hosts, r.URL.Hostname())
		u.mu.Unlock()
		switch {
		case r.Header.Get("Proxy-Authorization") != credentials:
			out.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			tunnelTo(secure.Listener.Addr(), out)
		default:
			u.ServeHTTP(out, r)
		}
	}))
	w.t.Cleanup(proxy.Close)
	for _, name := range []string{"HTTP_PROXY", "https_proxy"} {
		w.Setenv(name, "http://user:dummy@"+proxy.Listener.Addr().String())
	}
	return u
}

func tunnelTo(address net.Addr, out http.ResponseWriter) {
	far, err := net.Dial("tcp", address.String())
	if err != nil {
		out.WriteHeader(http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, _, _ := http.NewResponseController(out).Hijack()
	defer near.Close()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(near, far) }()
	_, _ = io.Copy(far, near)
}

func selfSigned(t *testing.T, name string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}

func (u *upstream) serve(pattern, body string) {
	u.HandleFunc(pattern, func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(out, body)
	})
}

func portOf(address net.Addr) int { return address.(*net.TCPAddr).Port }
