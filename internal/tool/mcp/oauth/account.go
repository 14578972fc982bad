// Package oauth signs a person in to an MCP server, and keeps the tokens fresh.
//
// [Account.Login] stores a grant in the vault. Every request then asks
// [Account.Token], which reads the vault anew, so a process sees at once what
// another has signed in to, refreshed or signed out of.
package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"cell/internal/state/vault"
	"cell/internal/sys/store"
	"cell/internal/sys/text"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	version = 1
	// requestLimit bounds each request to an authorisation server.
	requestLimit = 30 * time.Second
)

// Store is where grants are kept. The zero Store has none.
type Store struct {
	Vault *vault.Vault
	Locks string // a folder for one lock file an account
}

// Account is the sign-in to one server. It is found by the server's whole URL and
// not by its name, so that a server which takes over a name gets no token.
type Account struct {
	vault            *vault.Vault
	url, entry, lock string
}

// Account returns the account for a URL, and touches nothing.
func (s Store) Account(url string) *Account {
	// The vault's names are in the clear, and a URL may hold a secret.
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(url)))
	return &Account{vault: s.Vault, url: url, entry: "mcp:" + id, lock: filepath.Join(s.Locks, id)}
}

// grant is an account's entry in the vault.
type grant struct {
	Version      int       `json:"version"`
	AccessToken  string    `json:"access_token"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`

	// What a refresh needs.
	TokenURL     string `json:"token_url"`
	Resource     string `json:"resource"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret,omitempty"`
	// AuthStyle is 1 for a secret in the body, 2 for HTTP Basic and 0 to try both.
	AuthStyle oauth2.AuthStyle `json:"auth_style"`

	// Scopes were asked for at the sign-in, and Missing by the server since.
	Scopes  []string `json:"scopes,omitempty"`
	Missing []string `json:"missing_scopes,omitempty"`
}

func (g *grant) take(t *oauth2.Token) {
	g.AccessToken, g.RefreshToken, g.Expiry = t.AccessToken, t.RefreshToken, t.Expiry
}

func (g *grant) usable(rejected string) bool {
	token := oauth2.Token{AccessToken: g.AccessToken, Expiry: g.Expiry}
	return token.Valid() && g.AccessToken != rejected
}

// SignedIn reports whether there is a grant. It does not unlock the vault.
func (a *Account) SignedIn() bool { return a.vault != nil && a.vault.Has(a.entry) }

// Token returns an access token, or "" if only a new sign-in can give one. It
// refreshes a token that has expired, or that the server has just rejected.
func (a *Account) Token(ctx context.Context, rejected string) (token string, err error) {
	g, err := a.load()
	switch {
	case g == nil:
		return "", err
	case g.usable(rejected), g.RefreshToken == "":
		return g.AccessToken, nil
	}
	err = a.update(ctx, func(g *grant) error {
		var err error
		if !g.usable(rejected) && g.RefreshToken != "" { // or another process was first
			err = g.refresh(ctx)
		}
		token = g.AccessToken
		return err
	})
	return token, err
}

// refresh gets new tokens. If the grant has been withdrawn, it leaves none.
func (g *grant) refresh(ctx context.Context) error {
	// oauth2.Config cannot add the resource, which MCP requires, to a refresh.
	request := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{
			"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource},
		},
	}
	// To cancel half-way could use the old refresh token up and lose the new one.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: requestLimit})
	token, err := request.Token(ctx)
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		g.take(token)
	case !answered:
		return fmt.Errorf("its sign-in could not be refreshed: %w", err)
	case refusal.ErrorCode == "invalid_grant", refusal.Response.StatusCode == http.StatusBadRequest,
		refusal.Response.StatusCode == http.StatusUnauthorized:
		g.take(&oauth2.Token{})
	default: // the body is left out, since it may repeat the tokens
		return fmt.Errorf("its sign-in could not be refreshed: %s %s",
			refusal.Response.Status, text.Excerpt(refusal.ErrorCode, 40))
	}
	return nil
}

// Lacks records scopes that the server wants, for the next sign-in to ask for.
func (a *Account) Lacks(ctx context.Context, scopes []string) error {
	if !a.SignedIn() {
		return nil
	}
	return a.update(ctx, func(g *grant) error {
		g.Missing = union(g.Missing, scopes)
		return nil
	})
}

// Logout forgets the grant.
func (a *Account) Logout(ctx context.Context) error {
	return a.locked(ctx, func() error { return a.vault.Delete(a.entry) })
}

// update changes the grant, if there is one.
func (a *Account) update(ctx context.Context, change func(*grant) error) error {
	return a.locked(ctx, func() error {
		g, err := a.load()
		if g == nil {
			return err
		}
		if err := change(g); err != nil {
			return err
		}
		return a.save(g)
	})
}

// locked keeps other processes out, even for the length of a refresh: a refresh
// token may work only once, and a second use can withdraw the whole grant.
func (a *Account) locked(ctx context.Context, do func() error) error {
	lock, err := store.AcquireContext(ctx, a.lock)
	if err != nil {
		return fmt.Errorf("its sign-in could not be changed: %w", err)
	}
	defer lock.Release()
	return do()
}

// load returns nil if there is no grant.
func (a *Account) load() (*grant, error) {
	if !a.SignedIn() {
		return nil, nil
	}
	secret, found, err := a.vault.Get(a.entry)
	if !found {
		return nil, err
	}
	g := new(grant)
	err = json.Unmarshal([]byte(secret), g)
	if err := store.CheckVersion("its sign-in in the vault", g.Version, version); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, errors.New("its sign-in in the vault is damaged; /mcp logout removes it")
	}
	return g, nil
}

func (a *Account) save(g *grant) error {
	secret, err := json.Marshal(g)
	if err != nil {
		return err
	}
	return a.vault.Set(a.entry, string(secret))
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
