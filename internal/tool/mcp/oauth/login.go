package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"cell/internal/state/config"
	"cell/internal/sys/text"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// loginLimit is how long a person has to sign in.
const loginLimit = 10 * time.Minute

// Login runs the authorisation code flow, and stores the grant. visit must send
// the person to the address, and return at once. The challenge may be empty.
func (a *Account) Login(ctx context.Context, settings config.MCPOAuth, c Challenge, visit func(address string)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loginLimit, fmt.Errorf("nobody signed in within %v", loginLimit))
	defer cancel()
	old, err := a.load()
	if err != nil {
		return err
	}
	back, err := listen(settings.CallbackPort)
	if err != nil {
		return err
	}
	defer back.listener.Close()

	g := &grant{Version: version}
	flow := clientFor(settings, back.url)
	flow.ScopeFilter = func(offered []string) []string { return chooseScopes(offered, settings, old) }
	flow.AuthorizationCodeFetcher = func(ctx context.Context, to *auth.AuthorizationArgs) (
		*auth.AuthorizationResult, error,
	) {
		address, err := url.Parse(to.URL)
		if err != nil || address.Scheme != "https" && address.Scheme != "http" {
			return nil, errors.New("its sign-in page is not a web address")
		}
		g.Resource = address.Query().Get("resource")
		visit(to.URL)
		return back.wait(ctx, address.Query().Get("state"))
	}
	flow.NewTokenSource = func(_ context.Context, c *oauth2.Config, t *oauth2.Token) (oauth2.TokenSource, error) {
		g.ClientID, g.ClientSecret, g.Scopes = c.ClientID, c.ClientSecret, c.Scopes
		g.TokenURL, g.AuthStyle = c.Endpoint.TokenURL, c.Endpoint.AuthStyle
		g.take(t)
		return oauth2.StaticTokenSource(t), nil
	}
	if err := a.authorise(ctx, flow, c); err != nil {
		return err
	}
	return a.locked(ctx, func() error { return a.save(g) })
}

// authorise runs the SDK's flow, which begins from a request and its refusal.
func (a *Account) authorise(ctx context.Context, flow *auth.AuthorizationCodeHandlerConfig, c Challenge) error {
	handler, err := auth.NewAuthorizationCodeHandler(flow)
	if err != nil {
		return err
	}
	resource, unusable := c.resource(ctx, a.url, flow.Client)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, resource, nil)
	if err != nil {
		return err
	}
	err = handler.Authorize(ctx, request, &http.Response{
		StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": c}, Body: http.NoBody,
	})
	if err == nil {
		return nil
	}
	message := text.Excerpt(err.Error(), 400) // it may hold a whole page
	switch {
	case unusable != nil:
		message = "its OAuth metadata cannot be used (" + text.Excerpt(unusable.Error(), 400) + "); without it: " + message
	case strings.Contains(message, "regist"): // the SDK exports no such errors
		message += `; if you have registered a client there, set "clientId" in the server's "oauth"`
	}
	return errors.New(message)
}

// clientFor says who cell is to the authorisation server. The SDK takes the
// first that applies: a metadata document, a given id, or a new registration.
func clientFor(settings config.MCPOAuth, redirect string) *auth.AuthorizationCodeHandlerConfig {
	flow := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		Client: &http.Client{Timeout: requestLimit},
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName: "cell", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
				GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
			},
		},
	}
	if settings.ClientMetadataURL != "" {
		flow.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: settings.ClientMetadataURL}
	}
	if settings.ClientID != "" {
		flow.PreregisteredClient = &oauthex.ClientCredentials{ClientID: settings.ClientID}
		if settings.ClientSecret != "" {
			flow.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: settings.ClientSecret}
		}
	}
	return flow
}

// chooseScopes keeps to the scopes in the settings, if there are any. If the last
// grant lacked some, it asks for those and the old ones besides what the server offers.
func chooseScopes(offered []string, settings config.MCPOAuth, old *grant) []string {
	switch {
	case settings.Scopes != "":
		return strings.Fields(settings.Scopes)
	case old != nil && len(old.Missing) > 0:
		return union(offered, old.Scopes, old.Missing)
	}
	return offered
}
