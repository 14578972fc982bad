package oauth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// Challenge is the WWW-Authenticate headers with which a server refused a request.
type Challenge []string

// MissingScopes returns the scopes that the server wants, if it refused for lack of some.
func (c Challenge) MissingScopes() (scopes []string, missing bool) {
	return strings.Fields(c.parameter("scope")), c.parameter("error") == "insufficient_scope"
}

func (c Challenge) parameter(name string) string {
	parsed, _ := oauthex.ParseWWWAuthenticate(c) // a malformed header has none
	for _, p := range parsed {
		if p.Scheme == "bearer" && p.Params[name] != "" {
			return p.Params[name]
		}
	}
	return ""
}

// resource returns the URL by which a server's metadata names it. The SDK accepts
// only an exact match, while servers add or drop a query, a slash or the path.
// Metadata that names any other URL stays refused. With an error that says so, or
// why it could not be read, comes the URL to try the well-known addresses with.
func (c Challenge) resource(ctx context.Context, server string, client *http.Client) (string, error) {
	u, err := url.Parse(server)
	if err != nil {
		return server, err
	}
	origin := u.Scheme + "://" + u.Host
	plain := origin + u.EscapedPath() // the rest may hold a secret
	metadata := c.parameter("resource_metadata")
	if metadata == "" {
		return plain, nil
	}
	bare := strings.TrimSuffix(plain, "/")
	for _, name := range slices.Compact([]string{plain, server, bare, bare + "/", origin, origin + "/"}) {
		_, err = oauthex.GetProtectedResourceMetadata(ctx, metadata, name, client)
		if err == nil {
			return name, nil
		}
		if _, unreachable := errors.AsType[*url.Error](err); unreachable {
			break
		}
	}
	return plain, err
}
