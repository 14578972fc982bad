package acp

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/model/llm"
	"cell/internal/model/provider"
	"cell/internal/state/config"
)

// terminalAuth is the key in _meta by which clients asked for a terminal method before
// the protocol had a capability for it. The ACP registry's validator still does.
const terminalAuth = "terminal-auth"

// loginCommand is the whole command line, which those clients need.
type loginCommand struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Label   string   `json:"label"`
}

// authMethods offers `cell --login` to a client that can run it in a terminal.
func authMethods(client sdk.ClientCapabilities) []sdk.AuthMethod {
	method := &sdk.AuthMethodTerminalInline{
		Type: "terminal", Id: "login", Name: "Set up cell", Args: []string{"--login"},
		Description: new("Choose a model service and give its API key, in a terminal"),
	}
	byMeta := string(client.Meta[terminalAuth]) == "true"
	if !client.Auth.Terminal && !byMeta {
		return []sdk.AuthMethod{}
	}
	binary, err := os.Executable()
	if byMeta && err == nil {
		encoded, _ := json.Marshal(loginCommand{Command: binary, Args: method.Args, Label: method.Name})
		method.Meta = sdk.Meta{terminalAuth: encoded}
	}
	return []sdk.AuthMethod{{Terminal: method}}
}

// needsLogin reports whether err is one that `cell --login` mends: no provider, or a refused key.
func needsLogin(err error) bool {
	refusal, ok := errors.AsType[*llm.Error](err)
	return errors.Is(err, provider.ErrNone) || ok && refusal.Status == http.StatusUnauthorized
}

// failureOrLogin is [failure], but makes a client offer the login if that would help.
func (s *server) failureOrLogin(err error) error {
	if needsLogin(err) && s.canLogIn.Load() {
		return sdk.NewRequestError(authRequired, err.Error(), nil)
	}
	return failure(err)
}

// takeUpLogin gives an open session the key, or the first provider, that a login in
// another process may have saved.
func (s *server) takeUpLogin(c *conversation) error {
	saved, err := s.Config()
	if err != nil {
		return err
	}
	c.app.Settings.Use(func(cfg *config.Config) {
		p := cfg.Current()
		if p == nil {
			cfg.Providers = saved.Providers
			cfg.CurrentProvider, cfg.CurrentModel = saved.CurrentProvider, saved.CurrentModel
			return
		}
		same := saved.Provider(p.Name)
		if same != nil && provider.Base(*same) == provider.Base(*p) {
			p.Key = same.Key
		}
	})
	c.listModels()
	return nil
}
