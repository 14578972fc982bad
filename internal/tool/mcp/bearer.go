package mcp

import (
	"net/http"
	"strings"

	"cell/internal/tool/mcp/oauth"
)

// unauthorised is a server's demand for a sign-in, or for one with more scopes.
type unauthorised struct {
	reason    string
	challenge oauth.Challenge
}

func (u *unauthorised) Error() string { return u.reason }

// bearer sends requests with an account's token.
type bearer struct {
	account *oauth.Account
	base    http.RoundTripper
}

// RoundTrip tries once more with a refreshed token if the server rejects one.
func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	token, err := b.account.Token(ctx, "")
	if err != nil {
		return nil, err
	}
	response, err := b.send(request, token)
	if err == nil && response.StatusCode == http.StatusUnauthorized && token != "" {
		response.Body.Close()
		var fresh string
		fresh, err = b.account.Token(ctx, token)
		if err == nil && fresh != "" && fresh != token {
			response, err = b.send(request, fresh)
		}
	}
	if err != nil {
		return nil, err
	}

	challenge := oauth.Challenge(response.Header.Values("WWW-Authenticate"))
	scopes, missing := challenge.MissingScopes()
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		response.Body.Close()
		return nil, &unauthorised{"needs a sign-in (401 Unauthorized)", challenge}
	case response.StatusCode == http.StatusForbidden && missing:
		response.Body.Close()
		if err := b.account.Lacks(ctx, scopes); err != nil {
			return nil, err
		}
		return nil, &unauthorised{"needs a sign-in with more permissions (403 Forbidden)", challenge}
	}
	return response, nil
}

func (b bearer) send(request *http.Request, token string) (_ *http.Response, err error) {
	request = request.Clone(request.Context())
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if request.GetBody != nil { // an earlier try has read the body
		request.Body, err = request.GetBody()
		if err != nil {
			return nil, err
		}
	}
	return b.base.RoundTrip(request)
}

// hasAuthorization reports whether a server's settings bring their own credentials.
func hasAuthorization(headers map[string]string) bool {
	for name := range headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return false
}
