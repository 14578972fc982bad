package provider

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"cell/internal/state/config"
)

// parseBase reads a base URL as people paste it. If it ended in the path of an
// endpoint, style is that endpoint's.
func parseBase(text string) (base, style string, err error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		if isLocal(hostname("http://" + text)) {
			text = "http://" + text
		} else {
			text = "https://" + text
		}
	}
	u, err := url.Parse(text)
	// An empty port is what an unset variable leaves of host:$PORT.
	if err != nil || u.Hostname() == "" || strings.HasSuffix(u.Host, ":") || u.Scheme != "http" && u.Scheme != "https" {
		return "", "", fmt.Errorf("bad base URL %q: use the form https://host/v1", Redact(text))
	}
	if u.Fragment != "" {
		return "", "", fmt.Errorf("the base URL for %s has a # part: leave that out", u.Host)
	}
	if err := checkQuery(u); err != nil {
		return "", "", err
	}
	base, query := cutQuery(u.Scheme + strings.TrimRight(text[len(u.Scheme):], "?#"))
	base = strings.TrimRight(base, "/")
	if location, _, found := strings.Cut(base, "/publishers/anthropic"); found && isVertexPath(location) {
		return location + query, config.Anthropic, nil
	}
	for _, endpoint := range [...]struct{ path, style string }{
		{"/chat/completions", config.OpenAIChat},
		{"/responses", config.OpenAIResponses},
		{"/messages", config.Anthropic},
		{"/models", ""},
	} {
		if strings.HasSuffix(strings.TrimRight(u.Path, "/"), endpoint.path) {
			return strings.TrimSuffix(base, endpoint.path) + query, endpoint.style, nil
		}
	}
	return base + query, "", nil
}

// cutQuery splits a base into its address and its query, which keeps its question mark.
func cutQuery(base string) (address, query string) {
	address, _, _ = strings.Cut(base, "?")
	return address, base[len(address):]
}

// checkQuery refuses a query that cannot be sent, and one with a key, since a base is
// stored and shown as plain text.
func checkQuery(u *url.URL) error {
	values, err := url.ParseQuery(u.RawQuery)
	if err != nil || strings.Contains(u.RawQuery, " ") {
		return fmt.Errorf("the base URL for %s has a bad query: use the form ?name=value&name=value", u.Host)
	}
	for name := range values {
		name = strings.ToLower(name)
		if strings.HasSuffix(name, "key") || strings.HasSuffix(name, "token") {
			return fmt.Errorf("the base URL for %s has a key in its query: leave that out, and use --key", u.Host)
		}
	}
	return nil
}

// forStyle drops the version from an Anthropic base, since that style adds it.
func forStyle(base, style string) string {
	if style == config.Anthropic {
		address, query := cutQuery(base)
		return strings.TrimSuffix(address, "/v1") + query
	}
	return base
}

// ParseProxy checks a proxy's URL. One with no scheme is an HTTP proxy.
func ParseProxy(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	if u, err := url.Parse(text); err == nil && u.Hostname() != "" {
		switch u.Scheme {
		case "http", "https", "socks5", "socks5h":
			return u, nil
		}
	}
	return nil, fmt.Errorf("bad proxy URL %q: use http://, https:// or socks5://, then [user:password@]host:port, "+
		"with marks in the password percent-encoded", Redact(text))
}

// Redact hides the password in a URL, even in one that does not parse. A user
// with no password is taken for a token, and hidden too.
func Redact(text string) string {
	at := strings.LastIndexByte(text, '@')
	if at < 0 {
		return text
	}
	start := 0
	i := strings.Index(text[:at], "://")
	if i >= 0 && !strings.Contains(text[:i], ":") {
		start = i + len("://")
	}
	start += strings.IndexByte(text[start:at], ':') + 1
	return text[:start] + "***" + text[at:]
}

func hostname(base string) string {
	u, err := url.Parse(base)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

// sameHost reports whether a key meant for one URL may go to another: the same
// name and port, and never from HTTPS to HTTP.
func sameHost(from, to string) bool {
	a, errA := url.Parse(from)
	b, errB := url.Parse(to)
	if errA != nil || errB != nil || !strings.EqualFold(a.Hostname(), b.Hostname()) {
		return false
	}
	if a.Scheme != b.Scheme {
		return b.Scheme == "https" && a.Port() == b.Port()
	}
	usual := "80"
	if a.Scheme == "https" {
		usual = "443"
	}
	return cmp.Or(a.Port(), usual) == cmp.Or(b.Port(), usual)
}

func isLoopback(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// isLocal reports whether a host is on the person's own machine or network.
func isLocal(host string) bool {
	if isLoopback(host) {
		return true
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsPrivate()
	}
	dot := strings.LastIndexByte(host, '.')
	return dot < 0 || host[dot:] == ".local" || host[dot:] == ".internal" || host[dot:] == ".lan"
}
